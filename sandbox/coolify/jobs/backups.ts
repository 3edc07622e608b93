import { type Job, resultOf, runJob, sleep } from "../../kit/job.ts";
import { type BackupExecution, type BackupSchedule, beginExecution, endExecution } from "../model/backup.ts";
import { credentialsOf, type Database, databaseName } from "../model/database.ts";
import { isRunning, type Resource } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";
import type { VolumeBackup } from "../model/storage.ts";
import type { World } from "../model/world.ts";
import { startSeeded } from "./seeded.ts";

const DAY_MS = 86_400_000;

function databasesToDump({ sim }: Database, { dump_all, databases_to_backup }: BackupSchedule): string[] {
  const isMongo = sim.engine === "mongodb";
  if (dump_all && !isMongo && sim.engine !== "clickhouse") return ["all"];
  const names = databases_to_backup ?? (isMongo ? "all" : databaseName({ sim }));
  return names.split(isMongo ? "|" : ",").map((name) => name.trim());
}

/** Undefined for an engine whose dump is not simulated. */
function dumpCommand(database: Database, { dump_all }: BackupSchedule, name: string): string[] | undefined {
  const { engine, engineColumns } = database.sim;
  const user = `--username=${engineColumns.postgres_user}`;
  if (engine === "postgresql")
    return dump_all
      ? ["pg_dumpall", user]
      : ["pg_dump", "--format=custom", "--no-acl", "--no-owner", user, name];
  if (engine !== "mysql" && engine !== "mariadb") return undefined;
  const password = { ...engineColumns, ...credentialsOf(database) }[`${engine}_root_password`];
  const all = ["--all-databases", "--single-transaction", "--quick", "--lock-tables=false"];
  return [
    engine === "mysql" ? "mysqldump" : "mariadb-dump",
    "-uroot",
    `-p${password}`,
    ...(dump_all ? all : [name]),
  ];
}

function* saveDump(
  world: World,
  database: Database,
  schedule: BackupSchedule,
  { database_name, filename }: BackupExecution,
): Job<string | null> {
  const command = dumpCommand(database, schedule, database_name);
  if (!command || !filename) return null;
  const { code, output } = yield* resultOf(
    world.hostOf(database.sim.server).saveDump(database.uuid, command, filename),
  );
  return code === 0 ? null : output.trim();
}

/** The model's dump checks no login, so for PostgreSQL one is tried first. Other engines only have to run. */
function* dumpFailure(
  world: World,
  database: Database,
  schedule: BackupSchedule,
  name: string,
): Job<string | null> {
  const { server, engine, engineColumns, backupFailure } = database.sim;
  if (!isFunctional(server)) return "Server is not functional.";
  const target = (schedule.dump_all ? "postgres" : name).replaceAll("'", "");
  const command =
    engine === "postgresql" ? `psql -U ${engineColumns.postgres_user} -d '${target}' -c 'SELECT 1'` : "true";
  const { code, output } = yield* resultOf(world.hostOf(server).exec(database.uuid, command));
  return code === 0 ? (schedule.sim.failure ?? backupFailure) : output.trim();
}

/** Each named database gets an execution, one after the other. None does unless the stored status is `running`, nor during another run. */
export function runBackup(world: World, database: Database, schedule: BackupSchedule): void {
  const { state, jobs } = world;
  function* job(): Job {
    yield* sleep(state.stepMs);
    if (!isRunning(database.status) || schedule.sim.isRunning) return;
    schedule.sim.isRunning = true;
    startSeeded(world, database);
    for (const name of databasesToDump(database, schedule)) {
      const execution = beginExecution(world, schedule, jobs.now, name);
      const failure =
        (yield* dumpFailure(world, database, schedule, name)) ??
        (yield* saveDump(world, database, schedule, execution));
      yield* sleep(state.stepMs);
      endExecution(execution, failure, jobs.now);
      if (failure === null && schedule.save_s3) upload(world, schedule, execution);
    }
    delete schedule.sim.isRunning;
    if (schedule.executions[0]?.status === "success") applyRetention(schedule);
  }
  runJob(jobs, job());
}

/** Fails while the storage's `sim.failure` is set. The run is a `success` all the same. */
function upload({ state }: World, schedule: BackupSchedule, execution: BackupExecution): void {
  const storage = state.s3Storages.find(({ id }) => id === schedule.s3_storage_id);
  const failure = storage ? storage.sim.failure : "S3 storage configuration is missing or has been deleted.";
  if (storage) storage.is_usable = failure === null;
  else Object.assign(schedule, { save_s3: false, s3_storage_id: null });
  if (storage) execution.s3_uploaded = failure === null;
  if (failure !== null) execution.message = `Warning: S3 upload failed: ${failure}`;
}

/** A lowered limit costs the old dumps at the next good run, not at once. A row goes with its last copy. */
function applyRetention(schedule: BackupSchedule): void {
  const expire = (flag: "local_storage_deleted" | "s3_storage_deleted", place: "locally" | "s3") => {
    const stored = schedule.executions.filter((row) => row.status === "success" && !row[flag]);
    const amount = schedule[`database_backup_retention_amount_${place}`] || Infinity;
    const days = schedule[`database_backup_retention_days_${place}`] || Infinity;
    const bytes = schedule[`database_backup_retention_max_storage_${place}`] * 2 ** 30 || Infinity;
    const newest = Date.parse(stored[0]?.created_at ?? "");
    // The newest dump is not counted, and the one that crosses the limit is still kept.
    let used = 0;
    for (const [index, execution] of stored.entries()) {
      const isOld = newest - Date.parse(execution.created_at) > days * DAY_MS;
      if (index >= amount || isOld || used > bytes) execution[flag] = true;
      if (index > 0) used += execution.size;
    }
  };
  expire("local_storage_deleted", "locally");
  if (schedule.save_s3) expire("s3_storage_deleted", "s3");
  schedule.executions = schedule.executions.filter(
    (row) => !row.local_storage_deleted || (row.s3_uploaded !== null && !row.s3_storage_deleted),
  );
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
