import type { ProviderEntry } from "../../provider-api/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const coolify: ProviderEntry = {
  name: "coolify",
  apiPath: "/api/v1",
  needsCredential: true,
  acceptsSocket: false,
  guide: {
    title: "Coolify",
    example: "https://coolify.example.com",
    token: "API token (from Keys & Tokens; API access must be on in the settings)",
    variables: "COOLIFY_URL and COOLIFY_TOKEN",
  },
  tools: ["logs", "control", "deploy", "set_env", "expose"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
