import type { ProviderEntry } from "../../src/provider-api/provider.ts";

export const flags: ProviderEntry = {
  name: "flags",
  apiPath: "/v1",
  needsCredential: true,
  acceptsSocket: false,
  guide: { title: "Feature flags", example: "https://flags.example.com", token: "API token" },
  tools: ["control"],
  fromEnvironment: () => [],
  load: async () => (await import("./provider.ts")).provider,
};
