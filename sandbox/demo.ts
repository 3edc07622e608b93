import { startCaddyUi } from "./caddyui/index.ts";
import { seedDemo as seedProxy } from "./caddyui/seed.ts";
import { startCoolify } from "./coolify/index.ts";
import { seedShopData } from "./demo-data.ts";
import { startDockerOnCoolify } from "./docker/coolify-host.ts";
import { type DockerSimulator, startDocker } from "./docker/index.ts";
import { isServiceRunning, seedDemo as seedContainers } from "./docker/seed.ts";
import { startHetzner } from "./hetzner/index.ts";
import { seedDemo as seedProject, seedTools } from "./hetzner/seed.ts";
import { startHub } from "./hub/index.ts";
import { seedDemo as seedAppliance } from "./hub/seed.ts";
import { startRobot } from "./robot/index.ts";
import { seedDemo as seedAccount } from "./robot/seed.ts";

/** Every simulator with its share of one small infrastructure, and the settings that reach them. */
export async function startDemo({ dockerOnServers = true } = {}) {
  const [coolify, hetzner, robot, caddyui, hub, docker] = await Promise.all([
    startCoolify({ stepMs: 150 }),
    startHetzner({ actionMs: 300 }),
    startRobot(),
    startCaddyUi(),
    startHub({ stepMs: 100 }),
    startDocker({ name: "tools" }),
  ]);
  const [dockerWeb1, dockerWeb2] = await Promise.all([
    startDockerOnCoolify(coolify, coolify.server("web-1")),
    startDockerOnCoolify(coolify, coolify.server("web-2")),
  ]);
  seedShopData(coolify);
  seedProject(hetzner);
  seedTools(hetzner);
  // A move waits for the TTL, which the demo shortens like its other waits.
  hetzner.zone("example.com").ttl = 5;
  seedAccount(robot);
  seedAppliance(hub);
  seedContainers(docker);
  await seedProxy(caddyui);
  // CaddyUI reports a site as down while its container does not run.
  for (const { forward_host, sim } of caddyui.state.proxyHosts) {
    const { app } = sim;
    const isUp = () => isServiceRunning(docker, forward_host);
    Object.defineProperty(sim, "app", { get: () => (isUp() ? app : { app_status: "down", app_code: 502 }) });
  }

  const settleMs = 300;
  const simulators = { coolify, hetzner, robot, caddyui, hub, docker, dockerWeb1, dockerWeb2 };
  // With a host name in place of an address, as through a tunnel, the engine's own name identifies its machine.
  const connectTo = ({ dockerHost }: DockerSimulator) => ({
    provider: "docker",
    url: dockerHost.replace("127.0.0.1", "localhost"),
    settleMs,
  });
  return {
    simulators,
    connections: {
      apps: { provider: "coolify", url: coolify.url, tokenEnv: "DEMO_COOLIFY", settleMs },
      prod: {
        provider: "hetzner",
        url: hetzner.cloudUrl,
        accountUrl: hetzner.accountUrl,
        tokenEnv: "DEMO_HETZNER",
        settleMs,
      },
      metal: { provider: "robot", url: robot.url, user: robot.user, tokenEnv: "DEMO_ROBOT", settleMs },
      edge: { provider: "caddyui", url: caddyui.url, tokenEnv: "DEMO_CADDYUI", settleMs },
      home: { provider: "hub", url: hub.url, tokenEnv: "DEMO_HUB", settleMs },
      box: connectTo(docker),
      ...(dockerOnServers && { "docker-1": connectTo(dockerWeb1), "docker-2": connectTo(dockerWeb2) }),
    },
    env: {
      DEMO_COOLIFY: coolify.token,
      DEMO_HETZNER: hetzner.token,
      DEMO_ROBOT: robot.password,
      DEMO_CADDYUI: caddyui.token,
      DEMO_HUB: hub.token,
    },
    /**
     * Turns off the machine of the content sites. Coolify cannot reach it until it runs again. Unlike a real one, its
     * Docker connection still answers, since a silent connection would get every write by name refused.
     */
    cutPower() {
      hetzner.server("web-2").status = "off";
      const { settings } = coolify.server("web-2");
      const get = () => hetzner.server("web-2").status === "running";
      Object.defineProperty(settings, "is_reachable", { get, enumerable: true });
    },
    async close() {
      await Promise.all(Object.values(simulators).map((simulator) => simulator.close()));
    },
  };
}
