/** A workload of each kind in the simulator's demo data. */
export const OWNERS = { application: "worker", database: "shop-db", service: "analytics" };
export const BACKUP = { uuid: "shop-db", scheduled_backup_uuid: "0 4 * * *" };
export const CHILDREN = {
  application: { uuid: "analytics", app_uuid: "umami" },
  database: { uuid: "analytics", database_uuid: "postgresql" },
};

/** Gives each of `OWNERS` a tag, a volume, a file and a task, and adds a preview and a second server. */
export function seedWorkloadParts(sim) {
  for (const owner of [sim.application("worker"), sim.service("analytics")])
    owner.sim.exec = () => ({ output: "done", status: "success" });
  for (const [kind, name] of Object.entries(OWNERS)) {
    const owner = sim[kind](name);
    owner.sim.tags.push("blue");
    sim.addVolumeBackup(sim.addVolume(owner, { name: "kept", mount_path: "/kept" }));
    sim.addFile(owner, { mount_path: "/app.ini", content: "a=1" });
    if (kind !== "database")
      sim.addTask(owner, { name: "tidy", command: "true", frequency: "daily", container: "umami" });
  }
  const [schedule] = sim.database("shop-db").sim.backups;
  schedule.frequency = BACKUP.scheduled_backup_uuid;
  schedule.executions[0].filename = "latest.dmp";
  sim.application("shop").sim.pullRequests.push(7);
  const [destination] = sim.server("web-1").sim.destinations;
  sim.application("blog").sim.additional.push({ server: sim.server("web-1"), destination });
}
