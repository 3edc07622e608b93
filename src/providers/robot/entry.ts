import type { ProviderEntry } from "../../catalog/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const robot: ProviderEntry = {
  name: "robot",
  apiPath: "",
  hosted: { url: "https://robot-ws.your-server.de", variable: "HETZNER_ROBOT_ENDPOINT" },
  needsCredential: true,
  needsUser: true,
  acceptsSocket: false,
  tools: ["control"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
