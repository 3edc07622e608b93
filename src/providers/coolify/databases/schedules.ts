import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readSchedules } from "../api/backups.ts";
import { ENGINES_WITHOUT_DUMP, isScheduleOf } from "../api/database-engines.ts";
import { engineOf } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { dropEmpty } from "../builders/definition.ts";
import { type FieldChange, sameRule } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, records } from "../builders/request.ts";
import { listRows, locateRow, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { frequencyArgument } from "../tasks/resource-type.ts";
import { resolveNames, withS3Uuids } from "../workloads/lookups.ts";
import { readOwner } from "../workloads/resource-type.ts";

const SCHEDULES = "/databases/{uuid}/backups";
const SCHEDULE = `${SCHEDULES}/{scheduled_backup_uuid}` as const;

const RETENTION = ["amount", "days", "max_storage"].flatMap((limit) =>
  ["locally", "s3"].map((place) => `database_backup_retention_${limit}_${place}`),
);

/** A limit of zero means no limit. */
function keepsFewer({ creating, before, after }: FieldChange) {
  const lower = Number(after) > 0 && (Number(before) === 0 || Number(after) < Number(before));
  return !creating && lower && "It keeps fewer backups, and the next run deletes the rest.";
}

const schedules: ResourceType = {
  noun: "backup schedule",
  kind: "database",
  param: "scheduled_backup_uuid",
  label: "frequency",
  async list(context, args) {
    const engine = engineOf(await readOwner(context, "database", args));
    const rows = await callRoute(context, { route: `GET ${SCHEDULES}` }, args, records);
    return withS3Uuids(
      context,
      rows.filter((row) => isScheduleOf(engine, row)),
    );
  },
  fields: {
    ...sameRule(RETENTION.join(" "), { danger: keepsFewer }),
    enabled: {
      danger: ({ creating, after }) => !creating && !after && "The database is no longer backed up.",
    },
    save_s3: {
      danger: ({ creating, after }) => !creating && !after && "Backups no longer leave the server.",
    },
    s3_storage_uuid: {
      danger: ({ creating }) => !creating && "It sends the database's dumps somewhere else.",
    },
    dump_all: {
      danger: ({ creating, after }) => !creating && !after && "Only the named databases are then backed up.",
    },
    databases_to_backup: {
      danger: ({ creating }) => !creating && "A database that is not named is no longer backed up.",
    },
  },
};

const executions: ResourceType = {
  noun: "backup",
  kind: "database",
  param: "execution_uuid",
  label: "filename",
  async list(context, args) {
    const reply = z.object({ executions: records });
    return (await callRoute(context, { route: `GET ${SCHEDULE}/executions` }, args, reply)).executions;
  },
};

function summarizeSchedule({ executions: runs, ...row }: JsonObject): JsonObject {
  const byAge = records
    .catch([])
    .parse(runs)
    .toSorted((one, other) => String(other.created_at).localeCompare(String(one.created_at)));
  return { ...row, backups: byAge.length, last_status: byAge[0]?.status, last_at: byAge[0]?.created_at };
}

async function listDumps(context: Context, args: JsonObject): Promise<JsonObject[]> {
  const database = await readOwner(context, "database", args);
  const all = await readSchedules(context, database.uuid, engineOf(database));
  return all
    .flatMap(({ uuid, executions }) => executions.map((run) => ({ ...run, schedule: uuid })))
    .filter(({ status, filename }) => status === "success" && filename)
    .sort((one, other) => other.created_at.localeCompare(one.created_at))
    .map((run) => ({
      ...run,
      on_server: !run.local_storage_deleted,
      in_s3: Boolean(run.s3_uploaded && !run.s3_storage_deleted),
    }));
}

const withScheduleId = async (context: Context, args: JsonObject) =>
  (await locateRow(context, schedules, args)).args;

const scheduleArgument = z.string().min(1).describe("Or its frequency");
const s3Argument = z.string().nullish().describe("Or its name");
const deleteS3 = z.boolean().optional().describe("Also delete the copies in S3");

export const scheduleOperations = [
  read({
    id: "list_database_backups",
    route: `GET ${SCHEDULES}`,
    summary: "List a database's backup schedules, with how the last backup went",
    keywords: "database_backups list_schedules dumps cron",
    fetch: async (context, args) => (await listRows(context, schedules, args)).map(summarizeSchedule),
    columns: [
      "uuid",
      "frequency",
      "enabled",
      "save_s3",
      "backups",
      "last_status",
      "last_at",
      "databases_to_backup",
      "dump_all",
      "disable_local_backup",
    ],
  }),
  read({
    id: "get_database_backup",
    route: `GET ${SCHEDULES}`,
    summary: "Get one backup schedule of a database, with its retention",
    keywords: "database_backups get_schedule keep",
    args: { set: { scheduled_backup_uuid: scheduleArgument } },
    fetch: async (context, args) => summarizeSchedule((await locateRow(context, schedules, args)).row),
  }),
  read({
    id: "list_backup_executions",
    route: `GET ${SCHEDULE}/executions`,
    resourceType: schedules,
    summary: "List the backups that a database's schedule made, newest first, with size and errors",
    keywords: "database_backups list_executions get_execution dumps files history failed restore",
    untrusted: true,
    async fetch(context, args) {
      await learnSecrets(context, "database", await readOwner(context, "database", args));
      return listRows(context, executions, args);
    },
    columns: ["uuid", "status", "created_at", "size", "filename", "message"],
  }),
  read({
    id: "list_database_dumps",
    route: `GET ${SCHEDULES}`,
    summary:
      "List the successful dumps of a database, of all its schedules and newest first, with where each is",
    keywords: "backups files available restore points",
    fetch: listDumps,
    columns: ["uuid", "created_at", "database_name", "size", "filename", "on_server", "in_s3", "schedule"],
  }),
  create(schedules, {
    id: "create_database_backup",
    route: `POST ${SCHEDULES}`,
    summary: "Schedule backups of a database, kept on its server or copied to S3",
    keywords: "database_backups nightly daily dump automatic cron offsite retention",
    undoneBy: "delete_database_backup",
    args: { omit: ["backup_now"], set: { frequency: frequencyArgument, s3_storage_uuid: s3Argument } },
    // Coolify defaults save_s3 to true, and the first backup then fails to upload because there is no storage.
    resolve: async (context, args) => ({
      ...(await resolveNames(context, args)),
      save_s3: args.save_s3 ?? Boolean(args.s3_storage_uuid),
    }),
    async assess(context, args) {
      const database = await readOwner(context, "database", args);
      if (ENGINES_WITHOUT_DUMP.includes(engineOf(database))) {
        throw new Problem(
          "unsupported",
          `Coolify cannot dump ${engineOf(database)}. Back up its volume with coolify.set_database_volume_backup.`,
        );
      }
      return {
        title: `back up database ${database.name} on the schedule "${args.frequency}"`,
        warnings: dropEmpty([args.save_s3 && "The S3 provider bills for what is stored."]),
      };
    },
    outcome: (_, row, { uuid }) => ({
      next: [writeCall(callTo("coolify.backup_database", { uuid, scheduled_backup_uuid: String(row.uuid) }))],
    }),
  }),
  update(schedules, {
    id: "update_database_backup",
    route: `PATCH ${SCHEDULE}`,
    summary: "Change when a database is backed up, where to, and how many backups are kept",
    keywords: "database_backups edit schedule retention pause disable enable s3 dump",
    args: {
      omit: ["backup_now"],
      set: { frequency: frequencyArgument.optional(), s3_storage_uuid: s3Argument },
    },
    resolve: resolveNames,
    // Coolify requires s3_storage_uuid whenever save_s3 is turned on.
    also: (row, args) => (args.save_s3 && !args.s3_storage_uuid ? pick(row, ["s3_storage_uuid"]) : {}),
    assess: (_, row, args) => ({
      irreversible:
        row.save_s3 && args.save_s3 === false && !row.s3_storage_uuid
          ? "Coolify does not show which S3 storage it copied to."
          : undefined,
    }),
  }),
  remove(schedules, {
    id: "delete_database_backup",
    route: `DELETE ${SCHEDULE}`,
    summary: "Delete a database's backup schedule, and with it all its backups on the server",
    keywords: "database_backups remove stop dumps",
    danger: "All backup files that this schedule left on the server are deleted.",
    losesData: true,
    args: { set: { delete_s3: deleteS3 } },
    resolve: (_, { delete_s3 = false }) => ({ delete_s3 }),
    assess: (_, __, args) => ({ dangers: dropEmpty([args.delete_s3 && "So are its copies in S3."]) }),
  }),
  remove(executions, {
    id: "delete_backup_execution",
    route: `DELETE ${SCHEDULE}/executions/{execution_uuid}`,
    summary: "Delete one backup of a database",
    keywords: "database_backups delete_execution remove old dump file",
    danger: "The backup file is deleted.",
    losesData: true,
    args: { set: { scheduled_backup_uuid: scheduleArgument, delete_s3: deleteS3 } },
    resolve: async (context, args) => ({ delete_s3: false, ...(await withScheduleId(context, args)) }),
  }),
];
