import type { ProviderEntry } from "../../../src/provider-api/provider.ts";

export const exampleproxy: ProviderEntry = {
  name: "exampleproxy",
  apiPath: "/v1",
  needsCredential: true,
  acceptsSocket: false,
  guide: { title: "Example proxy", example: "https://proxy.example.com", token: "API token" },
  tools: ["expose"],
  fromEnvironment: () => [],
  load: async () => (await import("./provider.ts")).provider,
};
