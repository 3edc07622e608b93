import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { ArgsOf, OperationName } from "../builders/definition.ts";
import { type FieldChange, type FieldRules, sameRule } from "../builders/fields.ts";
import { REPLACES_LOGIN, whyNotOnCommandLine } from "../variables/database-variables.ts";
import { placementFields } from "../workloads/placement.ts";
import { workloadType } from "../workloads/resource-type.ts";
import { configurationFields } from "./configuration.ts";

export type DatabaseArgs = ArgsOf<"update_database" | OperationName<`create_${string}_database`>>;
type PortArgs = Pick<DatabaseArgs, "is_public" | "public_port">;

/** The rules that standalone databases share with the databases inside a service. */
export const exposureFields: FieldRules = {
  is_public: { danger: "It opens the database's port to everyone who can reach the server." },
  image: {
    danger: ({ creating }) =>
      !creating &&
      "Another image gets the data, and another major version may not start on it or may ruin it.",
  },
};

const replacesLogin = ({ creating }: FieldChange) => !creating && REPLACES_LOGIN;

/** Coolify accepts some passwords with which the database cannot start. */
export function requireUsablePassword(args: DatabaseArgs): void {
  for (const name of ["redis_password", "keydb_password", "dragonfly_password"] as const) {
    const password = args[name];
    const why = typeof password === "string" && !args.as_given && whyNotOnCommandLine(password);
    if (why) throw new Problem("invalid_arguments", `${name} would not work. ${why}`);
  }
}

/** Redis keeps its password in a variable, so the record shows it only inside the URL. */
function readRedisPassword({ internal_db_url: url }: JsonObject): unknown {
  return typeof url === "string" ? decodeURIComponent(/([^:/]*)@/.exec(url)?.[1] ?? "") : undefined;
}

export const databases = workloadType("database", {
  ...placementFields,
  ...exposureFields,
  ...configurationFields,
  postgres_initdb_args: { danger: "These arguments are run by a shell in the container." },
  postgres_host_auth_method: {
    danger: ({ after }) =>
      String(after).trim() === "trust" && "It lets anyone who reaches the database in without a password.",
  },
  ...sameRule(
    `postgres_user postgres_password mysql_user mysql_password mysql_root_password mariadb_user mariadb_password
     mariadb_root_password mongo_initdb_root_username mongo_initdb_root_password keydb_password
     dragonfly_password clickhouse_admin_user clickhouse_admin_password`,
    { danger: replacesLogin },
  ),
  redis_password: { danger: replacesLogin, read: readRedisPassword },
});

export function dangersOfPortChange(row: JsonObject, args: PortArgs, changed: string[]) {
  const movesPort = row.is_public && args.is_public !== false && changed.includes("public_port");
  return movesPort ? ["It opens another port to the database."] : [];
}

/** Without a port in the same request, Coolify leaves a database private or starts no proxy, and says nothing. */
export function publicPort(args: PortArgs, row: JsonObject = {}) {
  if (!args.is_public) return {};
  const port = args.public_port === undefined ? row.public_port : args.public_port;
  if (port) return { public_port: Number(port) };
  throw new Problem("invalid_arguments", "is_public needs a public_port, from 1024 to 65535.");
}
