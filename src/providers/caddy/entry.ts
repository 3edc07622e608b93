import type { ProviderEntry } from "../../provider-api/provider.ts";

export const caddy: ProviderEntry = {
  name: "caddy",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: true,
  guide: {
    title: "Caddy's admin API",
    example: "http://127.0.0.1:2019 or unix//run/caddy/admin.sock",
    variables: "CADDY_ADMIN_URL",
  },
  tools: ["expose"],
  fromEnvironment: ({ CADDY_ADMIN_URL: url }) =>
    url ? [{ name: "caddy", url, urlVariable: "CADDY_ADMIN_URL" }] : [],
  load: async () => (await import("./provider.ts")).provider,
};
