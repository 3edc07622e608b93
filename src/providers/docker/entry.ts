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
  // An engine has no token, and the error already names the key, certificate or socket.
  healthCheckFix: "Check that the Docker CLI reaches this engine, as the user that runs Stackhand.",
  tools: ["logs", "control"],
  fromEnvironment,
  load: async () => (await import("./provider.ts")).provider,
};
