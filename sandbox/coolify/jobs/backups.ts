import { type BackupSchedule, beginExecution, endExecution } from "../model/backup.ts";
import type { Database } from "../model/database.ts";
import { isRunning, type Resource } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";
import type { VolumeBackup } from "../model/storage.ts";
import type { World } from "../model/world.ts";

/** The execution appears only once the job starts, and never for a stopped database. */
export function runBackup(world: World, database: Database, schedule: BackupSchedule): void {
  const { state, jobs } = world;
  jobs.after(state.stepMs, () => {
    if (!isRunning(database.status)) return;
    const execution = beginExecution(world, schedule, jobs.now);
    const failure = isFunctional(database.sim.server)
      ? (schedule.sim.failure ?? database.sim.backupFailure)
      : "Server is not functional.";
    jobs.after(state.stepMs, () => {
      endExecution(execution, failure, jobs.now);
      if (failure === null) applyRetention(schedule);
    });
  });
}

/** A lowered limit costs the old dumps at the next good run, not at once. */
function applyRetention(schedule: BackupSchedule): void {
  const kept = schedule.database_backup_retention_amount_locally;
  if (kept === 0 || schedule.save_s3) return;
  const surplus = schedule.executions.filter(({ status }) => status === "success").slice(kept);
  schedule.executions = schedule.executions.filter((execution) => !surplus.includes(execution));
}

export function runVolumeBackup({ state, jobs }: World, resource: Resource, backup: VolumeBackup): void {
  jobs.after(state.stepMs, () => {
    const run: VolumeBackup["sim"]["runs"][number] = { status: "running" };
    backup.sim.runs.unshift(run);
    jobs.after(state.stepMs, () => {
      run.status = isFunctional(resource.sim.server) ? "success" : "failed";
    });
  });
}
