import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { startDockerOnCoolify } from "../../sandbox/docker/coolify-host.ts";
import { DOCKER_SOCKET } from "../lab/addresses.ts";
import { startTestCoolify } from "./coolify.ts";
import { forwardedPorts } from "./loopback-guard.mjs";

/** Whether scenarios run on real programs. */
export const inLab = process.env.STACKHAND_LAB === "1";

/** `settleMs` is how long Stackhand wants a workload to stay up, and its timeouts are multiples of that. */
const TIMING = inLab
  ? { stepMs: 20, statusLagMs: 1_000, settleMs: 700, timeout: 45_000, interval: 200 }
  : { stepMs: 5, statusLagMs: 10, settleMs: 50, timeout: 10_000, interval: 20 };

/** Options for `expect.poll`. */
export const POLL = { timeout: TIMING.timeout, interval: TIMING.interval };

/**
 * A simulator with no resources for the length of one test. Stackhand connects to it with
 * `openStack({ apps: sim.connection })`, and its probes of `http://` domains reach the server's proxy.
 * `sim.dockerConnection` reaches the same server's containers.
 */
export async function startScenario(options = {}) {
  const { stepMs, statusLagMs, settleMs } = TIMING;
  const host = inLab ? (await import("../lab/docker-host.ts")).openDockerHost() : undefined;
  const sim = await startTestCoolify({ seedData: "empty", stepMs, statusLagMs, host, ...options });
  if (!inLab) await serveModelProxy(sim);
  return Object.assign(sim, {
    settleMs,
    dockerConnection: { provider: "docker", url: await serveDocker(sim), settleMs },
    connection: { provider: "coolify", url: sim.url, token: sim.token, settleMs },
  });
}

/** The address of the server's Docker engine. */
async function serveDocker(sim) {
  if (inLab) return `unix://${DOCKER_SOCKET}`;
  sim.docker = await startDockerOnCoolify(sim, sim.state.servers[0]);
  onTestFinished(() => sim.docker.close());
  return sim.docker.dockerHost;
}

/** Puts the model's proxy where Traefik listens in the lab. */
async function serveModelProxy(sim) {
  const server = createServer(async ({ headers, url }, response) => {
    const visit = await sim.visit(`http://${headers.host}${url}`, {}, sim.state.servers[0]);
    response.writeHead(visit.status, visit.headers).end(visit.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  forwardedPorts.set("127.0.0.1:80", server.address().port);
  onTestFinished(() => {
    forwardedPorts.delete("127.0.0.1:80");
    server.close().closeAllConnections();
  });
}
