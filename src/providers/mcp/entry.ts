import type { ProviderEntry } from "../../provider-api/provider.ts";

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
