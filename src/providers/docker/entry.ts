import type { ProviderEntry } from "../../provider-api/provider.ts";

export const docker: ProviderEntry = {
  name: "docker",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: true,
  runsContainers: true,
  guide: { title: "Docker", example: "unix:///var/run/docker.sock" },
  tools: ["logs", "control"],
  fromEnvironment: () => [],
  load: async () => (await import("./provider.ts")).provider,
};
