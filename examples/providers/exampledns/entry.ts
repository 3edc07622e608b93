import type { ProviderEntry } from "../../../src/provider-api/provider.ts";

export const exampledns: ProviderEntry = {
  name: "exampledns",
  apiPath: "/v1",
  needsCredential: true,
  acceptsSocket: false,
  guide: { title: "Example DNS", example: "https://dns.example.com", token: "API token" },
  tools: [],
  fromEnvironment: () => [],
  load: async () => (await import("./provider.ts")).provider,
};
