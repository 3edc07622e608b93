import type { ProviderEntry } from "../../provider-api/provider.ts";

export const caddyui: ProviderEntry = {
  name: "caddyui",
  // Several of CaddyUI's routes are outside /api/v1.
  apiPath: "",
  needsCredential: true,
  acceptsSocket: false,
  guide: {
    title: "CaddyUI",
    example: "https://caddyui.example.com",
    token: "API token (from /api-tokens)",
    variables: "CADDYUI_URL and CADDYUI_TOKEN",
  },
  tools: ["control", "expose"],
  // Clients strip variables named like secrets, so a missing token fails the first call rather than start-up.
  fromEnvironment: ({ CADDYUI_URL: url }) =>
    url
      ? [
          {
            name: "caddyui",
            url,
            urlVariable: "CADDYUI_URL",
            credential: { from: "env", name: "CADDYUI_TOKEN" },
          },
        ]
      : [],
  load: async () => (await import("./provider.ts")).provider,
};
