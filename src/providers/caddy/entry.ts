import type { ProviderEntry } from "../../catalog/provider.ts";

export const caddy: ProviderEntry = {
  name: "caddy",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: true,
  tools: ["expose"],
  fromEnvironment: ({ CADDY_ADMIN_URL: url }) =>
    url ? [{ name: "caddy", url, urlVariable: "CADDY_ADMIN_URL" }] : [],
  load: async () => (await import("./provider.ts")).provider,
};
