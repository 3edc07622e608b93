import { statusOf } from "../api/status.ts";
import { engineOf, type Workload } from "../api/workloads.ts";
import { namesIn } from "./compose-file.ts";
import type { Recipient } from "./recipient.ts";

/** The variables that Coolify makes from the fields of a database's record, by engine. */
const FROM_FIELDS: Record<string, Record<string, string>> = {
  postgresql: lowerCased("POSTGRES_USER POSTGRES_PASSWORD POSTGRES_DB"),
  mysql: lowerCased("MYSQL_ROOT_PASSWORD MYSQL_DATABASE MYSQL_USER MYSQL_PASSWORD"),
  mariadb: lowerCased("MARIADB_ROOT_PASSWORD MARIADB_DATABASE MARIADB_USER MARIADB_PASSWORD"),
  mongodb: lowerCased("MONGO_INITDB_ROOT_USERNAME MONGO_INITDB_ROOT_PASSWORD MONGO_INITDB_DATABASE"),
  clickhouse: {
    CLICKHOUSE_USER: "clickhouse_admin_user",
    CLICKHOUSE_PASSWORD: "clickhouse_admin_password",
    CLICKHOUSE_DB: "clickhouse_db",
  },
  keydb: { REDIS_PASSWORD: "keydb_password" },
  dragonfly: { REDIS_PASSWORD: "dragonfly_password" },
};

/** The variables that official images read only while their data directory is empty. */
const FIRST_START_ONLY: [image: RegExp, key: RegExp][] = [
  [/postgres(?!t)|postgis|pgvector|timescale/, /^POSTGRES_(USER|PASSWORD|DB|HOST_AUTH_METHOD|INITDB_\w+)$/],
  [/mysql|mariadb/, /^(MYSQL|MARIADB)_(USER|DATABASE|ROOT_HOST|\w*PASSWORD\w*|INITDB_\w+)$/],
  [/mongo(?!-express)/, /^MONGO_INITDB_\w+$/],
];

export const REPLACES_LOGIN =
  "It replaces the login in the database's URL, and clients that hold the old one may be locked out.";

function lowerCased(keys: string): Record<string, string> {
  return Object.fromEntries(keys.split(" ").map((key) => [key, key.toLowerCase()]));
}

function isFirstStartOnly(image: string, key: string): boolean {
  return FIRST_START_ONLY.some(([images, keys]) => images.test(image) && keys.test(key));
}

export function isRedisPassword(database: Workload, key: string): boolean {
  return key === "REDIS_PASSWORD" && engineOf(database) === "redis";
}

/** Why a standalone database would ignore this variable, and what to do instead. */
export function whyDatabaseIgnores(database: Workload, key: string, value: string): string | undefined {
  const engine = engineOf(database);
  const fields = Object.entries(FROM_FIELDS[engine] ?? {});
  const [own, field] = fields.find(([name]) => `${key}=${value}`.includes(name)) ?? [];
  if (own === key) {
    return `Coolify sets it from the database's ${field}, which its URLs and backups also use, and a database that has data keeps its first value. Use coolify.update_database.`;
  }
  if (own)
    return `Coolify leaves out its own ${own} when another variable's name or value contains that text. Remove the text.`;
  if (isFirstStartOnly(engine, key) && statusOf(database)?.startsWith("running")) {
    return "The image reads it only when it initialises its data. Change the setting inside the database, or set it on a new one before its first start.";
  }
  if (!isRedisPassword(database, key)) return undefined;
  if (String(database.redis_conf).includes("requirepass")) {
    return "Redis takes its password from requirepass in redis_conf. Change that with coolify.update_database.";
  }
  return whyNotOnCommandLine(value);
}

export function whyNotOnCommandLine(password: string): string | undefined {
  return /^$|[\s"'\\$`;&|<>()]|\{\{/.test(password)
    ? "Coolify puts it unquoted on the database's command line. Use letters, digits and symbols such as - _ . @, or {{generate}}."
    : undefined;
}

/** Why a new value of this variable may lock clients out of a database in this workload. */
export function loginDanger(recipient: Recipient, key: string, isNew: boolean): string | undefined {
  const isPassword = recipient.kind === "database" && isRedisPassword(recipient.workload, key);
  return isPassword ? REPLACES_LOGIN : firstStartDanger(recipient, key, isNew);
}

/** The danger of changing a variable that a database in this workload reads only at its first start. */
function firstStartDanger(
  { kind, workload, compose }: Recipient,
  key: string,
  isNew: boolean,
): string | undefined {
  const image = kind === "database" ? engineOf(workload) : (workload.docker_registry_image_name ?? "");
  const isRead = compose
    ? compose.containers.some(({ image, environment }) =>
        [key, ...environment.keys()].some(
          (name) =>
            isFirstStartOnly(image, name) && (name === key || namesIn(environment.get(name)).includes(key)),
        ),
      )
    : isFirstStartOnly(image, key);
  // Setting a first value is the normal way to set up a database that has never started.
  const isSetUp = isNew && kind !== "database" && !statusOf(workload)?.startsWith("running");
  return isRead && !isSetUp
    ? "A database reads it only when it initialises its data. One that has data keeps the old setting, and locks out whatever uses the new one: change it inside the database too."
    : undefined;
}
