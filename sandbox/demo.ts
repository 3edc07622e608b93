import { startCoolify } from "./coolify/index.ts";
import { seedEstate as seedProject } from "./hetzner/estate.ts";
import { startHetzner } from "./hetzner/index.ts";
import { seedEstate as seedAccount } from "./robot/estate.ts";
import { startRobot } from "./robot/index.ts";

/** Every simulator with its share of one small estate, and the settings that reach them. */
export async function startDemo() {
  const [coolify, hetzner, robot] = await Promise.all([
    startCoolify({ stepMs: 150 }),
    startHetzner({ actionMs: 300 }),
    startRobot(),
  ]);
  seedProject(hetzner);
  seedAccount(robot);

  const settleMs = 300;
  return {
    simulators: { coolify, hetzner, robot },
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
    },
    env: { DEMO_COOLIFY: coolify.token, DEMO_HETZNER: hetzner.token, DEMO_ROBOT: robot.password },
    async close() {
      await Promise.all([coolify.close(), hetzner.close(), robot.close()]);
    },
  };
}
