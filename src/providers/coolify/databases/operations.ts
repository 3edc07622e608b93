import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { findVariable, readVariables } from "../api/variables.ts";
import { engineOf } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { update } from "../builders/update.ts";
import type { ExtraRequest } from "../builders/update-requests.ts";
import {
  assessPlacement,
  awaitFirstStart,
  describeFirstStart,
  placementArguments,
  placementHooks,
  resolvePlacement,
} from "../workloads/placement.ts";
import { assessAppendOnlyLog, clearedConfigurations } from "./configuration.ts";
import { dangersOfPortChange, databases, publicPort, requireUsablePassword } from "./fields.ts";
import { databaseTiming, unusedPostgresTiming } from "./timing.ts";

const ENGINES = [
  ["postgresql", "PostgreSQL", "postgres pg sql"],
  ["mysql", "MySQL", "sql"],
  ["mariadb", "MariaDB", "sql"],
  ["mongodb", "MongoDB", "mongo nosql documents"],
  ["redis", "Redis", "cache queue key value"],
  ["keydb", "KeyDB", "cache key value"],
  ["dragonfly", "Dragonfly", "cache key value"],
  ["clickhouse", "ClickHouse", "analytics olap"],
] as const;

const creates = ENGINES.map(([engine, product, keywords]) =>
  create(databases, {
    ...placementHooks("database"),
    id: `create_${engine}_database`,
    route: `POST /databases/${engine}`,
    summary: `Create a ${product} database; a password that is left out is generated`,
    keywords: `new add provision db ${keywords}`,
    args: { set: placementArguments },
    timing: engine === "postgresql" ? unusedPostgresTiming : undefined,
    async resolve(context, args) {
      requireUsablePassword(args);
      return { ...publicPort(args), ...(await resolvePlacement(context, args)) };
    },
    assess: (_, args, similar) => assessPlacement("database", args, similar),
    awaitResult: awaitFirstStart("database"),
    outcome(context, row, args) {
      const { message, next } = describeFirstStart(context, "database", row, args);
      const reference = `{{${context.ref("database", String(row.uuid))}#internal_db_url}}`;
      const use = row.internal_db_url
        ? "To connect an application, give set_env the url_reference as a value."
        : "Its url_reference works only with a token that has the read:sensitive ability.";
      return { message: `${message} ${use}`, next, data: { host: row.uuid, url_reference: reference } };
    },
  }),
);

/** The prefix of an engine's own fields. */
const prefixOf = (engine: string) =>
  `${engine.replace("postgresql", "postgres").replace("mongodb", "mongo")}_`;

/** One route updates all engines, and refuses the fields of any other. */
function requireOwnFields(row: JsonObject, args: JsonObject): void {
  const engine = engineOf(row);
  const foreign = ENGINES.flatMap(([other]) => (other === engine ? [] : prefixOf(other)));
  const stray = Object.keys(args).find((name) => foreign.some((prefix) => name.startsWith(prefix)));
  if (!stray) return;
  throw new Problem(
    "invalid_arguments",
    `"${row.name}" runs ${engine}, which has no ${stray}. Its own fields begin with ${prefixOf(engine)}.`,
  );
}

/** Redis is started with the variable `REDIS_PASSWORD`, which an update leaves alone before 4.5.0. */
async function redisPasswordRequests(
  context: Context,
  { uuid, redis_password: value }: ArgsOf<"update_database">,
): Promise<ExtraRequest[]> {
  if (value === undefined) return [];
  const key = "REDIS_PASSWORD";
  const variable = findVariable(await readVariables(context, "database", uuid), key, false);
  // Coolify resets the flags that are left out.
  const flags = {
    is_literal: Boolean(variable?.is_literal),
    is_shown_once: Boolean(variable?.is_shown_once),
  };
  return [{ route: "PATCH /databases/{uuid}/envs/bulk", args: { uuid, data: [{ key, value, ...flags }] } }];
}

const updateDatabase = update(databases, {
  id: "update_database",
  route: "PATCH /databases/{uuid}",
  summary: "Change a database's settings: public port, image, limits, configuration, logins",
  keywords: "edit configure rename db expose private reachable internet upgrade version memory cpu password",
  resolve(_, args) {
    requireUsablePassword(args);
    return clearedConfigurations(args);
  },
  also: (row, args) => publicPort(args, row),
  timing: databaseTiming,
  timingExpires: true,
  async steps(context, row, args) {
    requireOwnFields(row, args);
    return { after: await redisPasswordRequests(context, args) };
  },
  assess(_, row, args, changed) {
    const { dangers = [], losesData } = assessAppendOnlyLog(row, args, changed);
    return { losesData, dangers: [...dangersOfPortChange(row, args, changed), ...dangers] };
  },
});

export const databaseOperations = [...creates, updateDatabase];
