import type { ProviderEntry } from "../../catalog/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const coolify: ProviderEntry = {
  name: "coolify",
  apiPath: "/api/v1",
  needsCredential: true,
  acceptsSocket: false,
  tools: ["logs", "control", "deploy", "set_env", "expose"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
