import { addCloudInitScript, addCloudToken } from "./model/cloud.ts";
import { addFile } from "./model/mounts.ts";
import { addPrivateKey } from "./model/private-key.ts";
import { addS3Storage } from "./model/s3.ts";
import { addSharedVariable } from "./model/shared-env.ts";
import { addVolume } from "./model/storage.ts";
import { addTask, beginTask, endTask } from "./model/task.ts";
import { newMember } from "./model/team.ts";
import type { World } from "./model/world.ts";

const HOUR = 3_600_000;

/** What the demo data has around its resources. Run last, so that it shifts none of their ids. */
export function seedUpkeep(world: World): void {
  const { state, jobs, random } = world;
  seedApplicationExtras(world);

  addS3Storage(world, {
    name: "offsite",
    description: "Copies of the nightly dumps",
    bucket: "example-backups",
  });
  addPrivateKey(world, { name: "provisioning", description: "For new servers" });
  addCloudToken(world, { name: "hetzner-main" });
  addCloudInitScript(world, { name: "base-packages", script: "#cloud-config\npackages:\n  - fail2ban" });
  addSharedVariable(world, { key: "SUPPORT_EMAIL", value: "help@example.com" });
  addSharedVariable(world, {
    key: "ERROR_TRACKER_KEY",
    value: random.hex(32),
    type: "project",
    owner: state.projects[0],
  });
  state.members.push(newMember(1, "Sam Okafor", "sam@example.com", jobs.now));
  Object.assign(state.notifications.slack, {
    slack_enabled: true,
    slack_webhook_url: `https://hooks.example.com/services/${random.secret(24)}`,
  });
}

function seedApplicationExtras(world: World): void {
  const named = (name: string) => world.state.applications.find((row) => row.name === name);
  const [shop, worker, docs] = ["shop", "worker", "docs"].map(named);
  if (!shop || !worker || !docs) throw new Error("Seed the demo's applications first.");

  addVolume(world, shop, { name: `${shop.uuid}-uploads`, mount_path: "/app/uploads" });
  addFile(world, docs, {
    mount_path: "/usr/share/nginx/html/robots.txt",
    content: "User-agent: *\nAllow: /",
  });

  const result = { output: "Removed 18 expired baskets" };
  const task = addTask(world, worker, {
    name: "expire-baskets",
    command: "node dist/expire-baskets.js",
    frequency: "0 3 * * *",
    result,
  });
  for (const hoursAgo of [31, 7]) {
    const at = world.jobs.now - hoursAgo * HOUR;
    endTask(beginTask(world, task, at), result, at + 2000);
  }
}
