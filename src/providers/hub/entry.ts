import type { ProviderEntry } from "../../catalog/provider.ts";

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
  // Clients strip variables named like secrets, so a missing key fails the first call rather than start-up.
  fromEnvironment: ({ HUB_MCP_URL: url }) =>
    url
      ? [
          {
            name: "hub",
            url,
            urlVariable: "HUB_MCP_URL",
            credential: { from: "env", name: "HUB_MCP_API_KEY" },
          },
        ]
      : [],
  load: async () => (await import("./provider.ts")).provider,
};
