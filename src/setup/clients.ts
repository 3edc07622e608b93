import type { Format } from "./formats/format.ts";
import { json } from "./formats/json.ts";
import { toml } from "./formats/toml.ts";
import { yaml } from "./formats/yaml.ts";

/** The folders that clients keep their settings under, on one platform. */
export interface Folders {
  home: string;
  /** `~/.config`, or what `XDG_CONFIG_HOME` names. */
  xdg: string;
  /** Where desktop applications keep theirs. */
  apps: string;
  platform: NodeJS.Platform;
  /** The folder that a client's own variable names, if it is set. */
  movedBy(variable: string): string | undefined;
}

export interface Client {
  id: string;
  aliases?: string[];
  title: string;
  format: Format;
  /** The member that holds its servers. */
  key: string;
  /** The folder of the user's file. That it exists shows that the client is in use. */
  folder(folders: Folders): string;
  /** On Windows, how its package is named. A package keeps its own copy of `%APPDATA%`, which it reads first. */
  packagePrefix?: string;
  /** Starts servers only in a folder that its user has trusted. */
  needsTrust?: boolean;
  /** In place of the folder, where that shows nothing. */
  marker?(folders: Folders): string;
  /** Of several names, the first that exists is used, else the first. */
  userFiles: string[];
  projectFiles?: string[];
  /** `typed` adds `type: "stdio"` to `command`, `args` and `env`; `argv` is opencode's own. */
  shape: "plain" | "typed" | "argv";
  /** Known to pass its own variables on to a server. */
  passesEnvironment?: boolean;
  /** How an entry names a variable instead of holding its value. */
  reference?: string;
}

const MCP_JSON = {
  format: json,
  key: "mcpServers",
  userFiles: ["mcp.json"],
  shape: "plain",
} satisfies Partial<Client>;

export const clients: Client[] = [
  {
    ...MCP_JSON,
    id: "claude-code",
    title: "Claude Code",
    folder: ({ home, movedBy }) => movedBy("CLAUDE_CONFIG_DIR") ?? home,
    marker: ({ home, movedBy }) => movedBy("CLAUDE_CONFIG_DIR") ?? `${home}/.claude`,
    userFiles: [".claude.json"],
    projectFiles: [".mcp.json"],
    needsTrust: true,
    shape: "typed",
    passesEnvironment: true,
    reference: `\${NAME}`,
  },
  {
    ...MCP_JSON,
    id: "claude-desktop",
    title: "Claude Desktop",
    folder: ({ apps }) => `${apps}/Claude`,
    packagePrefix: "Claude_",
    userFiles: ["claude_desktop_config.json"],
  },
  {
    id: "codex",
    title: "Codex",
    format: toml,
    key: "mcp_servers",
    folder: ({ home, movedBy }) => movedBy("CODEX_HOME") ?? `${home}/.codex`,
    userFiles: ["config.toml"],
    projectFiles: [".codex/config.toml"],
    shape: "plain",
    reference: "env_vars or bearer_token_env_var",
  },
  {
    ...MCP_JSON,
    id: "cursor",
    title: "Cursor",
    folder: ({ home }) => `${home}/.cursor`,
    projectFiles: [".cursor/mcp.json"],
    reference: `\${env:NAME}`,
  },
  {
    ...MCP_JSON,
    id: "vscode",
    aliases: ["vs-code"],
    title: "VS Code",
    key: "servers",
    folder: ({ apps }) => `${apps}/Code/User`,
    projectFiles: [".vscode/mcp.json"],
    shape: "typed",
    reference: `\${input:ID}`,
  },
  {
    id: "zed",
    title: "Zed",
    format: json,
    key: "context_servers",
    folder({ platform, apps, home }) {
      if (platform === "win32") return `${apps}/Zed`;
      return platform === "darwin" ? `${home}/.config/zed` : `${apps}/zed`;
    },
    userFiles: ["settings.json"],
    projectFiles: [".zed/settings.json"],
    shape: "plain",
  },
  {
    id: "opencode",
    title: "opencode",
    format: json,
    key: "mcp",
    folder: ({ xdg }) => `${xdg}/opencode`,
    userFiles: ["opencode.json", "opencode.jsonc"],
    projectFiles: ["opencode.json", "opencode.jsonc"],
    shape: "argv",
    passesEnvironment: true,
    reference: "{env:NAME}",
  },
  {
    ...MCP_JSON,
    id: "gemini",
    aliases: ["gemini-cli"],
    title: "Gemini CLI",
    folder: ({ home, movedBy }) => `${movedBy("GEMINI_CLI_HOME") ?? home}/.gemini`,
    needsTrust: true,
    userFiles: ["settings.json"],
    projectFiles: [".gemini/settings.json"],
    reference: `\${NAME}`,
  },
  {
    ...MCP_JSON,
    id: "kimi-code",
    aliases: ["kimi"],
    title: "Kimi Code",
    folder: ({ home, movedBy }) => movedBy("KIMI_CODE_HOME") ?? `${home}/.kimi-code`,
    projectFiles: [".kimi-code/mcp.json"],
    passesEnvironment: true,
  },
  {
    ...MCP_JSON,
    id: "kimi-cli",
    aliases: ["kimi"],
    title: "Kimi CLI",
    folder: ({ home }) => `${home}/.kimi`,
  },
  {
    ...MCP_JSON,
    id: "minimax",
    aliases: ["minimax-code"],
    title: "MiniMax Code",
    folder: ({ home }) => `${home}/.minimax`,
    shape: "typed",
  },
  {
    id: "hermes",
    title: "Hermes Agent",
    format: yaml,
    key: "mcp_servers",
    folder: ({ home, movedBy }) => movedBy("HERMES_HOME") ?? `${home}/.hermes`,
    userFiles: ["config.yaml"],
    shape: "plain",
    reference: `\${NAME}`,
  },
];
