const json = (value: unknown) => JSON.stringify(value, null, 2);
const bearer = (reference: string) => ({ Authorization: `Bearer ${reference}` });
const braced = (name: string) => `\${${name}}`;

/** For each client, its file and its entry. Each reads the key from STACKHAND_KEY, in that client's own notation. */
export function snippetsFor(url: string): Record<string, [file: string, entry: string]> {
  const headers = bearer(braced("STACKHAND_KEY"));
  const fromEnv = bearer(braced("env:STACKHAND_KEY"));
  return {
    "Claude Code": [".mcp.json", json({ mcpServers: { stackhand: { type: "http", url, headers } } })],
    Codex: [
      "~/.codex/config.toml",
      `[mcp_servers.stackhand]\nurl = ${json(url)}\nbearer_token_env_var = "STACKHAND_KEY"`,
    ],
    Cursor: ["~/.cursor/mcp.json", json({ mcpServers: { stackhand: { url, headers: fromEnv } } })],
    "VS Code": [
      ".vscode/mcp.json",
      json({ servers: { stackhand: { type: "http", url, headers: fromEnv } } }),
    ],
    Gemini: ["~/.gemini/settings.json", json({ mcpServers: { stackhand: { httpUrl: url, headers } } })],
    opencode: [
      "opencode.json",
      json({
        mcp: { stackhand: { type: "remote", url, oauth: false, headers: bearer("{env:STACKHAND_KEY}") } },
      }),
    ],
  };
}
