import { pathVariable } from "../../config/paths.ts";
import type { Environment, EnvironmentConnection } from "../../config/types.ts";

/** `DOCKER_HOST` is not read: it is set for other programs, and would hand over a host unasked. */
export function fromEnvironment(env: Environment): EnvironmentConnection[] {
  const url = env.STACKHAND_DOCKER_HOST;
  if (!url) return [];
  const certPath = pathVariable(env, "STACKHAND_DOCKER_CERT_PATH");
  return [{ name: "docker", url, urlVariable: "STACKHAND_DOCKER_HOST", certPath }];
}
