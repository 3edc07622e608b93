import { cpSync } from "node:fs";
import { expect } from "vitest";
import { openStack } from "../support/stack.ts";
import { DOCKER_SOCKET } from "./addresses.ts";
import { curl, docker, run, writeConfig } from "./programs.ts";
import { DOCKER_TCP } from "./servers/engine.ts";
import { REGISTRY_DATA } from "./servers/registry.ts";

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
export async function askEngine(path, method = "GET", json = undefined) {
  const request = { method, headers: { "content-type": "application/json" }, body: JSON.stringify(json) };
  const reply = await fetch(DOCKER_TCP.replace("tcp:", "http:") + path, request);
  const text = await reply.text();
  expect(reply.ok, text).toBe(true);
  return text && JSON.parse(text);
}
export const inspect = (name) => askEngine(`/containers/${name}/json`);

export const runDetached = (name, ...args) =>
  docker("run", "--detach", "--stop-timeout=1", "--name", name, ...args);

/** Writes a compose file, and returns a function that runs `docker compose` on it. */
export function composeProject(name, services, others = {}) {
  const file = writeConfig(`/data/${name}/compose.yaml`, { services, ...others });
  return (...args) => run("docker", ["compose", "--file", file, ...args]);
}

/** Points a tag of the registry's site at another tag's image, as a push from another machine would. */
export function release(tag, version) {
  const tags = `${REGISTRY_DATA}/docker/registry/v2/repositories/site/_manifests/tags`;
  cpSync(`${tags}/${version}`, `${tags}/${tag}`, { recursive: true });
}

/** The site's answer at a container's address or on the host's network, such as `site 2.0`. */
export async function askSite(name, port = 3000) {
  const [{ IPAddress }] = Object.values((await inspect(name)).NetworkSettings.Networks);
  return curl("--retry", "3", "--retry-connrefused", `http://${IPAddress || "127.0.0.1"}:${port}/`);
}
