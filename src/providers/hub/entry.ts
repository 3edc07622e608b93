import type { ProviderEntry } from "../../provider-api/provider.ts";

const KEY_VARIABLE = "HUB_MCP_API_KEY";

export const hub: ProviderEntry = {
  name: "hub",
  apiPath: "/api/mcp",
  needsCredential: true,
  acceptsSocket: false,
  guide: {
    title: "Companion Hub",
    example: "http://192.168.1.20:5002",
    token: "API key (from Settings > Security)",
    variables: "HUB_MCP_URL and HUB_MCP_API_KEY",
  },
  tools: ["logs", "control", "set_env"],
  fromEnvironment(env, taken) {
    // Clients strip variables named like secrets, so a missing key fails the first call rather than start-up. Other
    // programs use HUB_URL too, so it only counts together with a key that the config file does not use.
    const hasFreeKey = env[KEY_VARIABLE] !== undefined && !taken.includes(KEY_VARIABLE);
    const urlVariable = env.HUB_MCP_URL || !hasFreeKey ? "HUB_MCP_URL" : "HUB_URL";
    const url = env[urlVariable];
    return url ? [{ name: "hub", url, urlVariable, credential: { from: "env", name: KEY_VARIABLE } }] : [];
  },
  load: async () => (await import("./provider.ts")).provider,
};
