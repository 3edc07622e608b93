import { startCoolify } from "../../../../sandbox/coolify/index.ts";
import { actions } from "./coolify/actions.ts";
import { records } from "./coolify/records.ts";
import { FIRST, PUSHED, SECOND } from "./coolify/shared.ts";
import { workloads } from "./coolify/workloads.ts";

export async function start(options) {
  const sim = await startCoolify({ seedData: "empty", stepMs: 5, ...options });
  sim.server("localhost").ip = "203.0.113.10";
  const images = [SECOND, FIRST].map((tag) => ({ tag, created_at: "2026-12-01 10:00:00 +0000 UTC" }));
  const shop = sim.addApplication({
    name: "shop",
    description: "The shop",
    fqdn: "https://shop.example.com",
    tags: ["front"],
    env: { PORT: "3000", LOG_LEVEL: "info" },
    sim: { headCommit: PUSHED, currentImage: SECOND, images },
  });
  sim.addTask(shop, { name: "expire", command: "echo expired", frequency: "0 3 * * *" });
  sim.addVolume(shop, { name: `${shop.uuid}-uploads`, mount_path: "/app/uploads" });
  sim.addBackup(sim.addDatabase({ name: "db" }));
  sim.addService({ name: "wiki", tags: ["front"] });
  return {
    sim,
    hosts: { "coolify.test": { server: sim, authorization: `Bearer ${sim.token}` } },
    connections: { apps: { provider: "coolify", url: "http://coolify.test", token: sim.token } },
  };
}

export const cases = { ...records, ...actions, ...workloads };
