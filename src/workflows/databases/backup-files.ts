import { posix } from "node:path";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { runRead } from "../../engine/queries/run-read.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo, readCall, writeCall } from "../../provider-api/call.ts";
import type { OutputRef } from "../../provider-api/sequence.ts";
import { LATER } from "../operation.ts";
import { type Database, mainDatabaseOf } from "./container.ts";

/** A file on a database's server. */
export interface Backup {
  file: string;
  /** The database in it, `all` for a dump of all, and missing for a file that Coolify does not list. */
  holds?: string;
  madeAt?: string;
  /** For a backup that an earlier step makes: fills `file`, which is a placeholder until then. */
  takes?: OutputRef;
}

/** The files of one run, and the step that makes them if they are not there yet. */
export interface Backups {
  steps: StepRequest[];
  files: [Backup, ...Backup[]];
}

export interface BackupChoice {
  backup?: string;
  file?: string;
  name?: string;
}

const listed = z.array(
  z.object({
    uuid: z.string(),
    schedule: z.string(),
    created_at: z.string(),
    database_name: z.string().optional(),
    filename: z.string(),
    on_server: z.boolean(),
    in_s3: z.boolean(),
  }),
);
type Listed = z.infer<typeof listed>[number];

/** The chosen backup, or else the files of the newest run: a schedule makes one for each database that it names. */
export async function chooseBackups(
  scope: CallScope,
  database: Database,
  { backup, file, name }: BackupChoice,
): Promise<Backups> {
  if (backup && file) throw new Problem("invalid_arguments", 'Give either "backup" or "file".');
  if (file) return { steps: [], files: [{ file }] };
  if (database.engine === "redis") throw needsFile(database);
  if (isFresh(backup)) return freshBackups(scope, database, name);

  const listing = callTo("coolify.list_database_dumps", { uuid: database.id });
  const all = listed.parse(await runRead(scope, database.handle, listing));
  const fitting = all.filter(
    (row) => (!backup || isNamed(row, backup)) && (!name || [name, "all"].includes(row.database_name ?? "")),
  );
  const [newest] = fitting;
  if (!newest) throw all.length > 0 ? noMatch(database) : noBackup(database);
  const others = restOfRun(newest, fitting);
  return { steps: [], files: [toBackup(newest), ...others.map(toBackup)] };
}

export function isFresh(backup = ""): boolean {
  return /^(now|new|fresh)$/i.test(backup);
}

const schedules = z.array(
  z.object({
    uuid: z.string(),
    enabled: z.coerce.boolean(),
    dump_all: z.coerce.boolean().optional(),
    disable_local_backup: z.coerce.boolean().optional(),
    databases_to_backup: z.string().nullish(),
  }),
);

/** Runs a schedule that leaves its files on the server, an enabled one if there is any. */
async function freshBackups(
  scope: CallScope,
  database: Database,
  name: string | undefined,
): Promise<Backups> {
  const { handle, id: uuid } = database;
  const all = schedules.parse(
    await runRead(scope, handle, callTo("coolify.list_database_backups", { uuid })),
  );
  const usable = all.filter((each) => !each.disable_local_backup);
  for (const schedule of usable.toSorted((a, b) => Number(b.enabled) - Number(a.enabled))) {
    const named = schedule.databases_to_backup?.match(/[^,\s]+/g) ?? [mainDatabaseOf(database)];
    const held = schedule.dump_all ? ["all"] : named;
    const [first, ...others] = held
      .filter((holds) => !name || holds === name || holds === "all")
      .map((holds): Backup => {
        const data = `file_${holds}`;
        return {
          file: `/data/coolify/backups/${LATER}`,
          holds,
          takes: { from: "backup", data, into: ["file"] },
        };
      });
    if (!first) continue;
    const run = callTo("coolify.backup_database", { uuid, scheduled_backup_uuid: schedule.uuid });
    return { steps: [{ name: "backup", handle, ...run, within: true }], files: [first, ...others] };
  }
  const wanted = { uuid: database.ref, frequency: "daily", ...(name && { databases_to_backup: name }) };
  throw new Problem(
    "not_found",
    `Coolify backs up only through a schedule, and ${database.name} has none that keeps a dump${name ? ` of ${name}` : ""} on its server. Add one first.`,
    { next: [writeCall(callTo("coolify.create_database_backup", wanted))] },
  );
}

function isNamed({ uuid, filename, created_at }: Listed, text: string): boolean {
  const isThen =
    /^\d{4}-\d\d-\d\d/.test(text) && created_at.startsWith(text.replace(" ", "T").replace(/Z$/, ""));
  return isThen || [uuid, filename, posix.basename(filename)].includes(text);
}

/** Coolify does not record runs. One goes back until a database repeats. */
function restOfRun(newest: Listed, rows: Listed[]): Listed[] {
  const own = rows.filter(({ schedule }) => schedule === newest.schedule);
  const names = own.map(({ database_name }) => database_name);
  if (newest.database_name === "all") return [];
  const end = names.findIndex((name, index) => name === "all" || names.indexOf(name) < index);
  return own.slice(1, end < 0 ? undefined : end).filter(({ on_server, in_s3 }) => on_server || in_s3);
}

function toBackup({ filename, database_name, created_at, on_server, in_s3 }: Listed): Backup {
  const madeAt = `${created_at.slice(0, 16).replace("T", " ")} UTC`;
  if (on_server) return { file: filename, holds: database_name, madeAt };
  throw new Problem(
    "unsupported",
    in_s3
      ? `The backup of ${madeAt} is only in S3, and Coolify's API cannot fetch it. Copy ${posix.basename(filename)} to the server, and pass its path as "file".`
      : `The backup of ${madeAt} has been deleted. Choose another with "backup".`,
  );
}

function needsFile({ name }: Database): Problem {
  return new Problem(
    "invalid_arguments",
    `Coolify makes no dumps of Redis, and does not list the backups of a volume. Pass "file": the path on the server of ${name} ` +
      "of an RDB file, or of a volume's archive (.tar.gz) in /data/coolify/backups/volumes.",
  );
}

function noMatch({ name, ref }: Database): Problem {
  return new Problem("not_found", `No successful backup of ${name} fits "backup" and "name".`, {
    next: [readCall(callTo("coolify.list_database_dumps", { uuid: ref }))],
  });
}

function noBackup({ name, ref: uuid }: Database): Problem {
  return new Problem(
    "not_found",
    `Coolify lists no successful backup of ${name}. Schedule and run one, or pass the path of a dump on its server as "file".`,
    {
      next: [
        writeCall(callTo("coolify.create_database_backup", { uuid, frequency: "daily" })),
        writeCall(callTo("coolify.backup_database", { uuid })),
      ],
    },
  );
}
