import type { ProviderEntry } from "../../provider-api/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const caddy: ProviderEntry = {
  name: "caddy",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: true,
  hasCaddyfile: true,
  guide: {
    title: "Caddy's admin API",
    example: "http://127.0.0.1:2019 or unix//run/caddy/admin.sock",
    variables: "CADDY_ADMIN_URL",
  },
  tools: ["expose", "control"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
