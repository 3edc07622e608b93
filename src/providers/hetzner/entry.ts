import type { ProviderEntry } from "../../provider-api/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const hetzner: ProviderEntry = {
  name: "hetzner",
  apiPath: "/v1",
  hosted: {
    url: "https://api.hetzner.cloud",
    variable: "HCLOUD_ENDPOINT",
    surfaces: { account: { url: "https://api.hetzner.com", variable: "HETZNER_ENDPOINT" } },
  },
  needsCredential: true,
  acceptsSocket: false,
  guide: {
    title: "Hetzner Cloud, DNS and Storage Boxes",
    token: "API token (from the project's Security page)",
    variables: "HETZNER_TOKEN",
  },
  tools: ["control"],
  fromEnvironment,
  load: async (connection) => (await import("./provider.ts")).providerFor(connection?.onlySurface),
};
