import type { ProviderEntry } from "../../catalog/provider.ts";

export const mcp: ProviderEntry = {
  name: "mcp",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: false,
  bridges: true,
  tools: [],
  fromEnvironment: () => [],
  load: async () => (await import("./provider.ts")).provider,
};
