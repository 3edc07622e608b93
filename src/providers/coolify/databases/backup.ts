import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { hasUploadFailed, isAtRetentionLimit, readSchedules, type Schedule } from "../api/backups.ts";
import { checkedId, idArgument } from "../api/ids.ts";
import { acknowledgement } from "../api/shapes.ts";
import { isStale, stateOf, statusOf } from "../api/status.ts";
import { pendingJob } from "../api/watch.ts";
import { engineOf, readWorkload, routeOf, serverOf, type Workload, workloadPath } from "../api/workloads.ts";
import { dropEmpty } from "../builders/definition.ts";
import { extractErrorLines } from "../logs/excerpt.ts";
import { learnSecrets } from "../logs/secrets.ts";

const SCHEDULE = "/backups/{scheduled_backup_uuid}";

function atSchedule(uuid: string, schedule: string) {
  return workloadPath("database", uuid, SCHEDULE, {
    scheduled_backup_uuid: checkedId("backup schedule", schedule),
  });
}

async function chooseSchedule(context: Context, database: Workload, wanted: string | undefined) {
  const schedules = await readSchedules(context, database.uuid, engineOf(database));
  if (schedules.length === 0) {
    throw new Problem(
      "unsupported",
      `"${database.name}" has no backup schedule, and Coolify backs up only through one. ` +
        "Add one with coolify.create_database_backup; Redis, KeyDB and Dragonfly cannot have any.",
    );
  }
  const [match, ...others] = schedules.filter((one) =>
    wanted ? one.uuid === wanted || one.frequency === wanted : one.enabled || schedules.length === 1,
  );
  if (match && others.length === 0) return match;
  const choices = schedules.map((one) => `${one.uuid} (${one.frequency})`).join(", ");
  throw new Problem(
    wanted && !match ? "not_found" : "ambiguous",
    `Call coolify.backup_database with one of these as scheduled_backup_uuid: ${choices}.`,
  );
}

/** Coolify forgets where a database's dumps are once it is deleted, so the journal keeps that. */
function placesOf(database: Workload, executions: Schedule["executions"]): string {
  const places = executions.flatMap(({ filename, local_storage_deleted, s3_uploaded }) => {
    const hosts = dropEmpty([
      !local_storage_deleted && `on ${serverOf(database)?.name}`,
      s3_uploaded && "in S3",
    ]);
    return filename ? `${filename} ${hosts.join(" and ")}` : [];
  });
  return places.length > 0 ? `, as ${places.join(", ")}` : "";
}

/** For the later steps of a workflow. */
function filesOf(executions: Schedule["executions"]) {
  return Object.fromEntries(
    executions.map(({ database_name, filename }) => [`file_${database_name}`, filename]),
  );
}

export const backupDatabase = defineWrite({
  id: "coolify.backup_database",
  summary: "Run a database's backup schedule now, and wait for the result",
  keywords: "dump snapshot",
  method: "PATCH",
  path: routeOf("database", SCHEDULE),
  effect: "write",
  args: z.strictObject({
    uuid: idArgument("database"),
    scheduled_backup_uuid: z.string().optional().describe("Or its frequency. Needed only if it has several"),
  }),
  stored: {
    /** `schedule` is the schedule's uuid, and `earlier` has the uuids of its executions before the write. */
    state: z.object({ name: z.string(), schedule: z.string(), earlier: z.array(z.string()) }),
    receipt: acknowledgement,
  },
  async prepare(context, { uuid, scheduled_backup_uuid }) {
    const row = await readWorkload(context, "database", uuid);
    const schedule = await chooseSchedule(context, row, scheduled_backup_uuid);
    if (stateOf(row) !== "running" || isStale(row)) {
      throw new Problem(
        "conflict",
        `The status of "${row.name}" is ${statusOf(row)}. It must be running to be backed up.`,
      );
    }
    const earlier = schedule.executions.map((execution) => execution.uuid);
    return {
      title: `back up database ${row.name}`,
      target: context.ref("database", uuid),
      diff: [],
      dangers: isAtRetentionLimit(schedule)
        ? [
            "The schedule holds all that it may keep, so Coolify deletes its oldest backup. Raising its retention with coolify.update_database_backup avoids that.",
          ]
        : [],
      state: { name: row.name, schedule: schedule.uuid, earlier },
    };
  },
  send: ({ http }, { uuid }, { schedule }) =>
    http.json(
      { method: "PATCH", ...atSchedule(uuid, schedule), json: { backup_now: true } },
      acknowledgement,
    ),
  async check(context, sent) {
    const { name, schedule, earlier } = sent.state;
    const row = await readWorkload(context, "database", sent.args.uuid);
    const schedules = await readSchedules(context, row.uuid, engineOf(row));
    const all = schedules.find(({ uuid }) => uuid === schedule)?.executions ?? [];
    // A schedule that names several databases makes an execution for each.
    const fresh = all.filter((execution) => !earlier.includes(execution.uuid));
    if (fresh.length === 0) return pendingJob(context, sent, `No backup of "${name}" has begun.`);
    if (fresh.some(({ status }) => status === "running")) {
      return {
        status: "pending",
        message: `The backup of "${name}" is running.`,
        receipt: { message: "Begun." },
      };
    }
    const failed = fresh.find(({ status }) => status !== "success") ?? fresh.find(hasUploadFailed);
    if (!failed) {
      const bytes = fresh.reduce((sum, { size }) => sum + (size ?? 0), 0);
      return {
        status: "confirmed",
        message: `"${name}" is backed up${placesOf(row, fresh)}.`,
        data: { bytes, ...filesOf(fresh) },
      };
    }
    await learnSecrets(context, "database", row);
    const untrusted_log = extractErrorLines(context.redactor.output(failed.message ?? ""));
    const message =
      failed.status === "success"
        ? `The backup of "${name}" is only on its own server, because the upload to S3 failed. Check that S3 storage.`
        : `The backup of "${name}" failed.`;
    return { status: "failed", message, data: { untrusted_log } };
  },
});
