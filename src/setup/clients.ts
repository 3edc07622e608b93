import type { Format } from "./formats/format.ts";
import { json } from "./formats/json.ts";
import { toml } from "./formats/toml.ts";
import { yaml } from "./formats/yaml.ts";

/** The folders that clients keep their settings under, on one platform. */
export interface Folders {
  home: string;
  /** `~/.config`, or what `XDG_CONFIG_HOME` names. */
  xdg: string;
  /** The folder for desktop applications' settings. */
  apps: string;
  platform: NodeJS.Platform;
  /** The folder in a client's own variable, such as `CODEX_HOME`, if that is set. */
  folderFromVariable(variable: string): string | undefined;
}

export interface Client {
  id: string;
  aliases?: string[];
  title: string;
  format: Format;
  /** The top-level key under which the client lists its servers. */
  key: string;
  /** The folder of the user's file. If it exists, the client counts as installed. */
  folder(folders: Folders): string;
  /**
   * The prefix of the client's Windows package name. A package has a private `%APPDATA%`, which the client reads first.
   */
  packagePrefix?: string;
  /** Whether the client starts servers only in a folder that the user has trusted. */
  needsTrust?: boolean;
  /** The path that shows that the client is installed, for a client whose `folder` always exists. */
  marker?(folders: Folders): string;
  /** File names in order of preference. The first that exists is used, or else the first. */
  userFiles: string[];
  projectFiles?: string[];
  /** The entry's form. `plain` has `command`, `args` and `env`; `typed` adds `type: "stdio"`; `argv` is opencode's. */
  shape: "plain" | "typed" | "argv";
  /** Whether the client is known to pass its own environment on to a server. */
  passesEnvironment?: boolean;
  /** The client's syntax for referring to a variable in an entry. */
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
    folder: ({ home, folderFromVariable }) => folderFromVariable("CLAUDE_CONFIG_DIR") ?? home,
    marker: ({ home, folderFromVariable }) => folderFromVariable("CLAUDE_CONFIG_DIR") ?? `${home}/.claude`,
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
    folder: ({ home, folderFromVariable }) => folderFromVariable("CODEX_HOME") ?? `${home}/.codex`,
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
    folder: ({ home, folderFromVariable }) => `${folderFromVariable("GEMINI_CLI_HOME") ?? home}/.gemini`,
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
    folder: ({ home, folderFromVariable }) => folderFromVariable("KIMI_CODE_HOME") ?? `${home}/.kimi-code`,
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
    folder: ({ home, folderFromVariable }) => folderFromVariable("HERMES_HOME") ?? `${home}/.hermes`,
    userFiles: ["config.yaml"],
    shape: "plain",
    reference: `\${NAME}`,
  },
];
