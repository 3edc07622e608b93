import { counted } from "../../core/counted.ts";
import { callTo, type OperationArgs, readCall, writeCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import type { BackupSchedule, BackupState, ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Resource } from "../../provider-api/resource.ts";
import { DAY_MS, HOUR_MS, judgeBackups } from "../../provider-kit/backups.ts";
import { hasUploadFailed, readSchedules, type Schedule } from "./api/backups.ts";
import { ENGINES_WITHOUT_DUMP } from "./api/database-engines.ts";

const NAMED_PERIODS: Record<string, number> = {
  every_minute: HOUR_MS,
  hourly: HOUR_MS,
  daily: DAY_MS,
  weekly: 7 * DAY_MS,
  monthly: 31 * DAY_MS,
  yearly: 366 * DAY_MS,
};

/** An upper bound on the time between two runs, from the coarsest field that the cron expression restricts. */
export function periodOf(frequency: string): number {
  const named = NAMED_PERIODS[frequency.replace(/^@/, "")];
  if (named) return named;
  const [, hour, day, month, weekday] = frequency.trim().split(/\s+/);
  if (month !== "*") return 366 * DAY_MS;
  if (day !== "*") return 31 * DAY_MS;
  if (weekday !== "*") return 7 * DAY_MS;
  return hour === "*" ? HOUR_MS : DAY_MS;
}

function judgeSchedule(uuid: string, row: Schedule): BackupState {
  const args: OperationArgs["coolify.list_backup_executions"] = { uuid, scheduled_backup_uuid: row.uuid };
  const ended = row.executions
    .filter(({ status }) => status !== "running")
    .sort((a, b) => b.created_at.localeCompare(a.created_at));
  const [last] = ended;
  if (last && (last.status !== "success" || hasUploadFailed(last))) {
    const fix = readCall(callTo("coolify.list_backup_executions", args));
    const fault = last.status === "success" ? "was not uploaded to S3" : "failed";
    return { state: "failing", detail: `The last backup of the schedule "${row.frequency}" ${fault}.`, fix };
  }
  const times = ended.slice(0, 1).map(({ created_at }) => created_at);
  return judgeBackups(times, periodOf(row.frequency), writeCall(callTo("coolify.backup_database", args)));
}

function describeRetention(row: Schedule, place: "locally" | "s3"): string {
  const amount = row[`database_backup_retention_amount_${place}`];
  const days = row[`database_backup_retention_days_${place}`];
  const gib = row[`database_backup_retention_max_storage_${place}`];
  const limits = [amount && counted(amount, "backup"), days && counted(days, "day"), gib && `${gib} GiB`];
  return limits.filter(Boolean).join(", ") || "no limit";
}

/** Goes by where the backups are, since a schedule may have been changed or its uploads may fail. */
function describeSchedule(row: Schedule): BackupSchedule {
  const good = row.executions.filter(({ status }) => status === "success");
  const local = good.filter((each) => !each.local_storage_deleted);
  const uploaded = good.filter(
    (each) => (each.s3_uploaded ?? row.save_s3) && !hasUploadFailed(each) && !each.s3_storage_deleted,
  );
  const places = [
    local.length > 0 && `${local.length} on its server`,
    uploaded.length > 0 && `${uploaded.length} in S3`,
  ];
  const inS3 = row.save_s3 ? `; in S3 ${describeRetention(row, "s3")}` : "";
  return {
    id: row.uuid,
    frequency: row.enabled ? row.frequency : `${row.frequency} (disabled)`,
    retention: describeRetention(row, "locally") + inS3,
    kept: places.filter(Boolean).join(", ") || "none",
    isOffMachine: uploaded.length > 0,
    times: [...local, ...uploaded].map(({ created_at }) => created_at),
  };
}

async function readBackupState(context: Context, { kind, id, details }: Resource): Promise<BackupState> {
  const [engine, uuid] = [String(details.engine), context.ref(kind, id)];
  if (ENGINES_WITHOUT_DUMP.includes(engine)) {
    return { state: "unknown", detail: `Coolify cannot dump ${engine}, and does not list volume backups.` };
  }
  const schedules = await readSchedules(context, id, engine);
  const states = schedules.filter((row) => row.enabled).map((row) => judgeSchedule(uuid, row));
  const fix = writeCall(callTo("coolify.create_database_backup", { uuid, frequency: "daily" }));
  const worst: BackupState = states.find(({ state }) => state === "failing" || state === "stale") ??
    states.find(({ state }) => state === "ok") ??
    states[0] ?? { state: "none", detail: "The database has no enabled backup schedule.", fix };
  return { ...worst, schedules: schedules.map(describeSchedule) };
}

export const reportHooks: Record<string, ReportHooks> = {
  database: { backups: { operation: "coolify.list_database_backups", costly: true, read: readBackupState } },
  service: {
    backups: {
      operation: "coolify.list_services",
      read: async () => ({
        state: "unknown",
        detail: "Coolify's API does not list the backups of a service.",
      }),
    },
  },
};
