import type { ProviderEntry } from "../../provider-api/provider.ts";
import { fromEnvironment } from "./environment.ts";

export const docker: ProviderEntry = {
  name: "docker",
  apiPath: "",
  needsCredential: false,
  acceptsSocket: true,
  runsContainers: true,
  guide: {
    title: "Docker",
    example: "unix:///var/run/docker.sock or ssh://user@host",
    caution:
      "A Docker socket is root on its host, and only the capability and the allow and deny lists limit an agent there.",
    variables: "STACKHAND_DOCKER_HOST",
  },
  tools: ["logs", "control"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
