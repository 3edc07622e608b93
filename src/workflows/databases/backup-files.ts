import { posix } from "node:path";
import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import { runRead } from "../../engine/queries/run-read.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import { callTo, readCall, writeCall } from "../../provider-api/call.ts";
import type { Database } from "./container.ts";

/** A file on a database's server. */
export interface Backup {
  file: string;
  /** The database in it, `all` for a dump of all, and missing for a file that Coolify does not list. */
  holds?: string;
  madeAt?: string;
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
): Promise<[Backup, ...Backup[]]> {
  if (backup && file) throw new Problem("invalid_arguments", 'Give either "backup" or "file".');
  if (file) return [{ file }];
  if (database.engine === "redis") throw needsFile(database);

  const listing = callTo("coolify.list_database_dumps", { uuid: database.id });
  const all = listed.parse(await runRead(scope, database.handle, listing));
  const fitting = all.filter(
    (row) => (!backup || isNamed(row, backup)) && (!name || [name, "all"].includes(row.database_name ?? "")),
  );
  const [newest] = fitting;
  if (!newest) throw all.length > 0 ? noMatch(database) : noBackup(database);
  const others = restOfRun(newest, fitting);
  return [toBackup(newest), ...others.map(toBackup)];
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
