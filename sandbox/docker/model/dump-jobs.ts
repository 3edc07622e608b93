import { posix } from "node:path";
import { type Dump, parseDump, StoredData, type Tables } from "../../coolify/host/dumps.ts";
import { findContainer } from "./containers.ts";
import type { Behaviour, Container, World } from "./world.ts";

// No script runs here, so this stands in for the containers that test and restore a backup: it does to the model's data
// what their scripts do, and prints the same lines. test/scenarios/backups.test.ts holds it to the real programs.

const RUN_MS = 20;

type Variables = Record<string, string | undefined>;
type Counts = Tables[string];

/** What a container does once it starts, if it is such a job. */
export function runDumpJob(world: World, job: Container): Behaviour | undefined {
  const kind = job.config.Labels?.["stackhand.helper"];
  if (kind !== "drill" && kind !== "restore") return undefined;
  const env: Variables = Object.fromEntries((job.config.Env ?? []).map((entry) => entry.split(/=(.*)/s)));
  const backup = readBackup(world, job, env);
  if (typeof backup === "string") return failure(backup);
  const counts = countRows(backup, env.SOURCE);
  if (!counts) return failure("absent");
  if (kind === "drill") return success(backup, counts);

  const live = findContainer(world, job.hostConfig.NetworkMode.replace("container:", ""));
  const volume = live?.status === "running" && live.mounts.find((mount) => mount.volume)?.volume;
  if (!volume) return failure("login");
  const data = new StoredData(world.files, volume);
  const kept = posix.join(sourceOf(job, "/kept"), posix.basename(env.KEPT ?? ""));
  world.files.write(kept, data.dump(backup.format, env.DATABASE));
  if (backup.format === "redis") data.setKeys(backup.keys);
  else data.setTables(env.DATABASE ?? "", counts);
  return success(backup, counts, ["data changed"]);
}

function sourceOf({ mounts }: Container, path: string): string {
  return mounts.find(({ target }) => target === path)?.source ?? "";
}

/** A volume's files are on the host too. */
export function readHostFile({ files, state }: World, path: string): string | undefined {
  const [, name, inside = ""] = /\/volumes\/([^/]+)\/_data\/(.+)/.exec(path) ?? [];
  const volume = state.volumes.find((each) => each.name === name);
  return volume?.files?.[inside]?.content?.toString() ?? files.read(path);
}

/** A string is the cause of a failure. */
function readBackup(world: World, job: Container, env: Variables): Dump | string {
  const text = readHostFile(world, sourceOf(job, "/backup"));
  const dump = text === undefined ? "no dump" : parseDump(text);
  if (dump === "truncated") return "incomplete";
  return dump !== "no dump" && dump.format === formatFor(env) ? dump : "format";
}

function formatFor({ PGUSER, MYSQL_PWD }: Variables): Dump["format"] {
  if (PGUSER) return "postgresql";
  return MYSQL_PWD ? "mysql" : "redis";
}

function countRows(dump: Dump, source: string | undefined): Counts | undefined {
  if (dump.format === "redis") return dump.keys.length > 0 ? { db0: dump.keys.length } : {};
  if (!dump.hasAll) return Object.values(dump.tables)[0];
  if (source) return dump.tables[source];
  return Object.fromEntries(
    Object.entries(dump.tables).flatMap(([database, counts]) =>
      Object.entries(counts).map(([table, rows]) => [`${database}/${table}`, rows]),
    ),
  );
}

function failure(cause: string): Behaviour {
  return { log: [`failed ${cause}`], exitCode: 1, exitsAfterMs: RUN_MS };
}

function success({ format }: Dump, counts: Counts, first: string[] = []): Behaviour {
  const largestFirst = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const log = [
    ...first,
    ...(format === "redis" ? ["expiring 0"] : []),
    ...largestFirst.slice(0, 20).map(([name, rows]) => `table ${rows} ${name}`),
    `total ${largestFirst.length} ${largestFirst.reduce((sum, [, rows]) => sum + rows, 0)}`,
  ];
  return { log, exitCode: 0, exitsAfterMs: RUN_MS };
}
