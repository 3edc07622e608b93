import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { splitTimestamps } from "../../../provider-kit/log-lines.ts";
import { checkedId } from "../api/ids.ts";
import { listOf, text } from "../api/shapes.ts";
import { stateOf } from "../api/status.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { engineOf, serverOf, type Workload, workloadPath } from "../api/workloads.ts";
import { requestLog } from "./route.ts";

/** Enough to tell one engine's log from another's. */
const MIN_LINES = 100;

const REDIS_LINE = /^\d+:(\d+:)?[MCSX] \d+ \w{3} \d{4} /m;
const MYSQL_LINE = /\[(Note|Warning|ERROR|System)\] /;

/** A line that each engine's default log format has. Redis and KeyDB share one, as do MySQL and MariaDB. */
const LOG_LINES: Record<string, RegExp> = {
  postgresql: /\b(LOG|ERROR|FATAL|STATEMENT): {1,2}\S/,
  redis: REDIS_LINE,
  keydb: REDIS_LINE,
  dragonfly: /^[IWEF]\d{8} [\d:.]+ /m,
  mysql: MYSQL_LINE,
  mariadb: MYSQL_LINE,
  mongodb: /^\{"t":\{"\$date":/m,
  clickhouse: /\bclickhouse-server\b/,
};

function looksLikeLogOf(engine: string, log: string): boolean {
  return splitTimestamps(log).some(({ text }) => LOG_LINES[engine]?.test(text));
}

const serverResources = listOf(
  z.object({ id: z.number(), uuid: z.string(), name: z.string(), type: z.string(), status: text }),
);

/**
 * The databases whose log the route may return instead. Before 4.4 it finds a container by the database's row number,
 * and each engine has its own table.
 */
async function databasesSharingLog(context: Context, database: Workload) {
  const server = serverOf(database);
  if (!server || isAtLeast(await readVersion(context), "4.4.0")) return [];
  const params = { uuid: checkedId("server", server.uuid) };
  const rows = await context.http.json(
    { method: "GET", path: "/servers/{uuid}/resources", params },
    serverResources,
  );
  const own = rows.find(({ uuid }) => uuid === database.uuid);
  return rows.filter((row) => row !== own && row.id === own?.id && row.type.startsWith("standalone-"));
}

/** Reads a database's log. Throws `ambiguous` if the reply might be the log of another database. */
export async function readDatabaseLog(
  context: Context,
  row: Workload,
  lines: number,
  timestamps = false,
): Promise<string> {
  const route = workloadPath("database", row.uuid, "/logs");
  const others = await databasesSharingLog(context, row);
  if (others.length === 0) return requestLog(context, route, lines, timestamps);
  const log = await undefinedOn(
    requestLog(context, route, Math.max(lines, MIN_LINES), timestamps),
    "conflict",
  );
  if (log !== undefined && !others.some((other) => looksLikeLogOf(engineOf(other), log))) {
    const runsAlone = stateOf(row) !== "exited" && others.every((other) => stateOf(other) === "exited");
    if (runsAlone || looksLikeLogOf(engineOf(row), log)) return log;
  }
  if (stateOf(row) === "exited") throw new ProviderProblem("conflict", "The database is not running.");
  const names = others.map(({ name }) => `"${name}"`).join(" and ");
  throw new ProviderProblem(
    "ambiguous",
    `Coolify before 4.4 confuses the container of "${row.name}" with that of ${names}, so the log may be another database's. ` +
      `Run docker logs ${row.uuid} on its server, or upgrade Coolify.`,
  );
}
