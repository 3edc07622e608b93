import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { isScheduleOf } from "./database-engines.ts";
import { flag, listOf, text } from "./shapes.ts";
import { workloadPath } from "./workloads.ts";

const execution = z.object({
  uuid: z.string(),
  status: z.string(),
  created_at: z.string(),
  message: text,
  database_name: text,
  filename: text,
  size: z.coerce.number().nullish(),
  s3_uploaded: flag,
  local_storage_deleted: flag,
  s3_storage_deleted: flag,
});

/** A retention limit. Zero means no limit. */
const limit = z.coerce.number().catch(0);

const schedule = z.object({
  uuid: z.string(),
  enabled: flag,
  frequency: z.string(),
  database_type: text,
  save_s3: flag,
  dump_all: flag,
  database_backup_retention_amount_locally: limit,
  database_backup_retention_amount_s3: limit,
  database_backup_retention_days_locally: limit,
  database_backup_retention_days_s3: limit,
  database_backup_retention_max_storage_locally: limit,
  database_backup_retention_max_storage_s3: limit,
  executions: listOf(execution).default([]),
});
export type Schedule = z.infer<typeof schedule>;

/** Lists a database's backup schedules with their executions. Only this route includes `s3_uploaded`. */
export async function readSchedules({ http }: Context, uuid: string, engine: string): Promise<Schedule[]> {
  const listed = await http.json(
    { method: "GET", ...workloadPath("database", uuid, "/backups") },
    listOf(schedule),
  );
  return listed.filter((one) => isScheduleOf(engine, one));
}

/** Coolify reports a backup as `success` even if its upload failed. */
export function hasUploadFailed({ s3_uploaded, message }: z.infer<typeof execution>): boolean {
  return s3_uploaded === false || Boolean(message?.includes("Warning: S3 upload failed"));
}

const GIB = 2 ** 30;

/** Whether one more backup would exceed the schedule's limit on count or size. Its limit on age is not affected. */
export function isAtRetentionLimit(schedule: Schedule): boolean {
  const good = schedule.executions.filter(({ status }) => status === "success");
  const exceeds = (kept: typeof good, amount: number, gib: number) =>
    (amount > 0 && kept.length >= amount) ||
    (gib > 0 && kept.reduce((sum, { size }) => sum + (size ?? 0), 0) > gib * GIB);
  return (
    exceeds(
      good.filter((row) => !row.local_storage_deleted),
      schedule.database_backup_retention_amount_locally,
      schedule.database_backup_retention_max_storage_locally,
    ) ||
    exceeds(
      good.filter((row) => schedule.save_s3 && !row.s3_storage_deleted),
      schedule.database_backup_retention_amount_s3,
      schedule.database_backup_retention_max_storage_s3,
    )
  );
}
