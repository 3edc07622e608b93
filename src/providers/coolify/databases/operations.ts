import { create } from "../families/create.ts";
import { present } from "../families/definition.ts";
import { update } from "../families/update.ts";
import {
  assessPlacement,
  awaitFirstStart,
  firstStart,
  placed,
  placementArguments,
  resolvePlacement,
} from "../workloads/placement.ts";
import { databases, publicPort } from "./fields.ts";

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

const updateDatabase = update(databases, {
  id: "update_database",
  route: "PATCH /databases/{uuid}",
  summary: "Change a database's settings: public port, image, limits, configuration, logins",
  keywords: "edit configure rename db expose private reachable internet upgrade version memory cpu password",
  also: (row, args) => publicPort(args, row),
  assess(_, row, args, changed) {
    const movesPort = row.is_public && args.is_public !== false && changed.includes("public_port");
    return {
      dangers: present([movesPort && "It opens another port to the database."]),
      warnings: present([
        movesPort &&
          "The old port stays in use until is_public is turned off and on, or the database restarts.",
      ]),
    };
  },
  afterwards: "A change of is_public counts at once, the rest after a restart.",
});

export const databaseOperations = [...creates, updateDatabase];
