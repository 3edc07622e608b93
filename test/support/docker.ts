import { onTestFinished } from "vitest";
import { inspectContainer } from "../../sandbox/docker/http/container-views.ts";
import { startDocker } from "../../sandbox/docker/index.ts";

export const SITE = "registry.lab.test/site";

/** The simulated registry has the lab's site images, so that a scenario can pull them from either. */
function publishSite(sim) {
  for (const tag of ["crash", "unhealthy", "1.9", "2.0", "2.1", "latest"]) {
    const serves = { log: [`site ${tag} listening on port 3000`] };
    const behaviour = tag === "crash" ? { exitCode: 1, errorLog: ["site crashed"] } : serves;
    const image = sim.publish(`${SITE}:${tag}`, {
      command: ["site"],
      ports: [3000],
      env: { SITE_VERSION: tag },
      ...behaviour,
    });
    // Set afterwards, since the lab's image has no health check of its own.
    if (tag === "unhealthy") image.behaviour.health = "unhealthy";
  }
}

/** A simulated engine for the length of one test. Stackhand connects with `openStack({ box: sim.connection })`. */
export async function startTestDocker(options = {}) {
  const sim = await startDocker(options);
  onTestFinished(() => sim.close());
  publishSite(sim);
  return Object.assign(sim, {
    connection: { provider: "docker", url: sim.dockerHost, settleMs: 50 },
    writes: () => sim.requests.filter(({ mutating }) => mutating),
  });
}

export async function dockerSubject(secret) {
  const sim = await startTestDocker();
  const shop = sim.addContainer({
    name: "shop",
    env: { API_KEY: secret },
    labels: { "backup.password": secret },
    command: ["serve", "--password", secret],
    log: [`using ${secret}`],
  });
  const target = "up/container/shop";
  const readWhole = ["read_operation", { operation: "docker.get_container", args: { container: "shop" } }];
  return {
    sim,
    connection: { ...sim.connection, token: "fronting-proxy-Zq81xKp42mWd" },
    kind: "container",
    read: ["find", { kind: "container" }],
    write: ["control", { targets: [target], action: "stop" }],
    applied: async () => shop.status === "exited",
    showSecret: [["get", { target, view: "full" }], ["logs", { target }], readWhole],
    withId: (id) => ["get", { target: `up/container/${id}` }],
    readWhole,
    readsOnly: { route: "/containers/{name}/json" },
    hugeBody: (text) => ({ ...inspectContainer(shop), Driver: text }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addContainer({ name: `app-${index}` });
    },
  };
}
