import type { ProviderEntry } from "../../provider-api/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const robot: ProviderEntry = {
  name: "robot",
  apiPath: "",
  hosted: { url: "https://robot-ws.your-server.de", variable: "HETZNER_ROBOT_ENDPOINT" },
  needsCredential: true,
  needsUser: true,
  acceptsSocket: false,
  guide: {
    title: "Hetzner Robot (dedicated servers)",
    token: "Password of the webservice user",
    variables: "HETZNER_ROBOT_USER and HETZNER_ROBOT_PASSWORD",
  },
  tools: ["control"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
