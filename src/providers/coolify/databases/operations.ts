import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { engineOf } from "../api/workloads.ts";
import { create } from "../families/create.ts";
import { update } from "../families/update.ts";
import {
  assessPlacement,
  awaitFirstStart,
  firstStart,
  placed,
  placementArguments,
  resolvePlacement,
} from "../workloads/placement.ts";
import { assessPortMove, databases, publicPort } from "./fields.ts";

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
    ...placed("database"),
    id: `create_${engine}_database`,
    route: `POST /databases/${engine}`,
    summary: `Create a ${product} database; a password that is left out is generated`,
    keywords: `new add provision db ${keywords}`,
    args: { set: placementArguments },
    resolve: async (context, args) => ({ ...publicPort(args), ...(await resolvePlacement(context, args)) }),
    assess: (_, args, namesakes) => assessPlacement("database", args, namesakes),
    unsettled: awaitFirstStart,
    outcome(context, row, args) {
      const { message, next } = firstStart(context, "database", args);
      const reference = `{{${context.ref("database", String(row.uuid))}#internal_db_url}}`;
      const use = row.internal_db_url
        ? "To connect an application, give set_env the url_reference as a value."
        : "Its url_reference works only with a token that has the read:sensitive ability.";
      return { message: `${message} ${use}`, next, data: { host: row.uuid, url_reference: reference } };
    },
  }),
);

/** An engine's fields begin with its name, which two of them shorten. */
const prefixOf = (engine: string) =>
  `${engine.replace("postgresql", "postgres").replace("mongodb", "mongo")}_`;

/** One route updates all engines, and refuses the fields of any other. */
function requireOwnFields(row: Fields, args: Fields): void {
  const engine = engineOf(row);
  const foreign = ENGINES.flatMap(([other]) => (other === engine ? [] : prefixOf(other)));
  const stray = Object.keys(args).find((name) => foreign.some((prefix) => name.startsWith(prefix)));
  if (!stray) return;
  throw new Problem(
    "invalid_arguments",
    `"${row.name}" runs ${engine}, which has no ${stray}. Its own fields begin with ${prefixOf(engine)}.`,
  );
}

const updateDatabase = update(databases, {
  id: "update_database",
  route: "PATCH /databases/{uuid}",
  summary: "Change a database's settings: public port, image, limits, configuration, logins",
  keywords: "edit configure rename db expose private reachable internet upgrade version memory cpu password",
  also: (row, args) => publicPort(args, row),
  assess(_, row, args, changed) {
    requireOwnFields(row, args);
    return assessPortMove(row, args, changed);
  },
  afterwards: "A change of is_public counts at once, the rest after a restart.",
});

export const databaseOperations = [...creates, updateDatabase];
