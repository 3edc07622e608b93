import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { readSchedules } from "../api/backups.ts";
import { stateOf } from "../api/status.ts";
import { engineOf, type Workload } from "../api/workloads.ts";

/**
 * The steps that dump all that a database server holds. Coolify only backs up through a schedule, and an existing one may
 * name only some databases, so one is added that never runs by itself. A schedule that copies to S3 is run as well.
 */
export async function lastBackupCalls(context: Context, database: Workload): Promise<SequenceCall[]> {
  const { uuid, name } = database;
  const schedules = await readSchedules(context, uuid, engineOf(database));
  const offsite = schedules.find(({ enabled, save_s3 }) => enabled && save_s3);
  const isStopped = stateOf(database) === "exited";
  // A backup needs no undo and is safe to repeat, which `within` says.
  const backUp = (schedule: string): SequenceCall => ({
    ...callTo("coolify.backup_database", { uuid, scheduled_backup_uuid: schedule }),
    within: true,
  });
  const foreseen = { title: `back up database ${name}`, target: context.ref("database", uuid) };

  const calls: SequenceCall[] = isStopped ? [callTo("coolify.start_database", { uuid })] : [];
  if (offsite) calls.push({ ...backUp(offsite.uuid), ...(isStopped && { foreseen }) });
  if (offsite?.dump_all) return calls;
  const schedule = `last backup schedule of ${name} (${uuid})`;
  const settings = { uuid, frequency: "yearly", enabled: false, dump_all: true };
  return [
    ...calls,
    { ...callTo("coolify.create_database_backup", settings), name: schedule },
    {
      ...backUp(schedule),
      takes: [{ from: schedule, data: "scheduled_backup_uuid", into: ["scheduled_backup_uuid"] }],
      foreseen,
    },
  ];
}
