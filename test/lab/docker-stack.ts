import { expect } from "vitest";
import { openStack } from "../support/stack.ts";
import { DOCKER_SOCKET, REGISTRY } from "./addresses.ts";
import { curl, docker, run, writeConfig } from "./programs.ts";
import { LAB_CERTIFICATE } from "./servers/certificate.ts";
import { DOCKER_TCP } from "./servers/engine.ts";

/** Long enough for a container that crashes at start to do so. */
export const BOX = { provider: "docker", url: `unix://${DOCKER_SOCKET}`, settleMs: 700 };
/** The flags of `docker run` for a quick health check of the lab's site. */
export const HEALTH_CHECK = [
  ...["--health-cmd", "wget -q -O /dev/null http://127.0.0.1:3000/"],
  ...["--health-interval", "200ms", "--health-retries", "3"],
];

/** Stackhand on the lab's engine. `approve` makes a write that must be a plan, and applies it. */
export function openBox(settings = {}) {
  const stack = openStack({ box: { ...BOX, ...settings } }, { env: { STACKHAND_PROBES: "off" } });
  return {
    ...stack,
    control: (action, ...targets) => stack.call("control", { action, targets }),
    async approve(operation, args) {
      const plan = await stack.write(`docker.${operation}`, args);
      expect(plan.outcome, plan.message).toBe("planned");
      return stack.apply(plan);
    },
  };
}

/** Quicker than starting `docker`. */
export const askEngine = async (path) => (await fetch(DOCKER_TCP.replace("tcp:", "http:") + path)).json();
export const inspect = (name) => askEngine(`/containers/${name}/json`);

export const runDetached = (name, ...args) =>
  docker("run", "--detach", "--stop-timeout=1", "--name", name, ...args);

/** Writes a compose file, and returns a function that runs `docker compose` on it. */
export function composeProject(name, services) {
  const file = writeConfig(`/data/${name}/compose.yaml`, { services });
  return (...args) => run("docker", ["compose", "--file", file, ...args]);
}

/** Points a tag of the registry's site at another tag's image, as a push from another machine would. */
export async function release(tag, version) {
  const type = "application/vnd.docker.distribution.manifest.v2+json";
  const request = (name, ...args) =>
    curl("--cacert", LAB_CERTIFICATE, ...args, `https://${REGISTRY}/v2/site/manifests/${name}`);
  const manifest = await request(version, "--header", `Accept: ${type}`);
  await request(tag, "--request", "PUT", "--header", `Content-Type: ${type}`, "--data-binary", manifest);
}

/** The site's answer at a container's address, such as `site 2.0`. */
export async function askSite(name) {
  const [{ IPAddress }] = Object.values((await inspect(name)).NetworkSettings.Networks);
  return curl("--retry", "3", "--retry-connrefused", `http://${IPAddress}:3000/`);
}
