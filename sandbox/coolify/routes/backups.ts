import { flag, given, requireJsonBody, validate } from "../http/input.ts";
import { byUuid, findDatabase } from "../http/lookup.ts";
import { without } from "../http/present.ts";
import { ok } from "../http/replies.ts";
import { type Call, type Route, read, write } from "../http/route.ts";
import {
  type BackupSchedule,
  beginExecution,
  endExecution,
  WRITABLE_BACKUP_COLUMNS,
} from "../model/backup.ts";
import type { Database } from "../model/database.ts";
import { isRunning } from "../model/resource.ts";
import { isFunctional } from "../model/server.ts";

const FREQUENCY = /^(every_minute|@?(hourly|daily|weekly|monthly|yearly)|\S+( \S+){4})$/;

function findSchedule(call: Call): BackupSchedule {
  return byUuid(
    findDatabase(call).sim.backups,
    call.params.scheduled_backup_uuid,
    "Backup configuration not found.",
  );
}

/** The execution appears only once the job starts, and never for a stopped database. */
function runBackup(call: Call, database: Database, schedule: BackupSchedule): void {
  const { state, jobs } = call;
  jobs.after(state.stepMs, () => {
    if (!isRunning(database.status)) return;
    const execution = beginExecution(call, schedule, jobs.now);
    const failure = isFunctional(database.sim.server) ? schedule.sim.failure : "Server is not functional.";
    jobs.after(state.stepMs, () => endExecution(execution, failure, jobs.now));
  });
}

function update(call: Call) {
  requireJsonBody(call.request);
  validate(call.input, {
    fields: { ...WRITABLE_BACKUP_COLUMNS, s3_storage_uuid: null, backup_now: false },
    checks: { frequency: (value) => (FREQUENCY.test(value) ? undefined : "is not a valid cron expression") },
  });
  const schedule = Object.assign(findSchedule(call), given(call.input, WRITABLE_BACKUP_COLUMNS));
  if (flag(call.input.backup_now)) runBackup(call, findDatabase(call), schedule);
  return ok({ message: "Database backup configuration updated" });
}

function executions(call: Call) {
  const rows = findSchedule(call).executions.map(({ uuid, filename, size, created_at, message, status }) => ({
    uuid,
    filename,
    size,
    created_at,
    message,
    status,
  }));
  return ok({ executions: rows });
}

export const backupRoutes: Route[] = [
  read("/databases/{uuid}/backups", (call) =>
    ok(findDatabase(call).sim.backups.map((row) => without(row, ["sim"]))),
  ),
  write("PATCH", "/databases/{uuid}/backups/{scheduled_backup_uuid}", update),
  read("/databases/{uuid}/backups/{scheduled_backup_uuid}/executions", executions),
];
