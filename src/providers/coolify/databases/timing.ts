import * as z from "zod";
import { isLater } from "../api/shapes.ts";
import { stateOf } from "../api/status.ts";
import { findVariable, readVariables } from "../api/variables.ts";
import { workloadPath } from "../api/workloads.ts";
import { sameTiming, type TableFor, type Timing, type TimingInput } from "../builders/timing.ts";

/** Coolify creates a database's TCP proxy when the database is made public, and at each start. */
function proxyTiming({ row, stored }: TimingInput): Timing {
  if (!row.is_public) return { until: "is_public is on" };
  return stored.is_public ? "deployment" : "now";
}

/** Coolify passes a user or password as a variable, unless the database already has a variable of that name. */
async function unlessOverridden({ context, row, field }: TimingInput): Promise<Timing> {
  const name = field.replace("_admin", "").toUpperCase();
  const variables = await readVariables(context, "database", String(row.uuid));
  return findVariable(variables, name, false)
    ? { never: `The variable ${name} is used instead. Unset it first.` }
    : "deployment";
}

async function mayHaveStarted({ context, stored }: TimingInput): Promise<boolean> {
  const { status, started_at, created_at, last_online_at, uuid } = stored;
  // Until its status first changes, `last_online_at` is the column's default, which is older than the record.
  const wasNeverSeen = isLater(String(created_at), String(last_online_at));
  if (!wasNeverSeen || started_at || stateOf({ status: String(status) }) !== "exited") return true;
  // The status lags, so also try the log. It may be another database's, so a log only ever blocks the change.
  const log = context.http.json(
    { method: "GET", ...workloadPath("database", String(uuid), "/logs") },
    z.unknown(),
  );
  return log.then(Boolean, () => false);
}

/** The official images read these fields only if their data folder is empty. */
async function atFirstStart(subject: TimingInput): Promise<Timing> {
  if (!(await mayHaveStarted(subject))) return unlessOverridden(subject);
  return {
    never:
      "The database read it only at its first start, so its URL would stop working. Change it inside the database, then repeat this call with as_given to record that; or create a new database. For a password of PostgreSQL, MySQL or MariaDB, stack.rotate_database_password does both.",
  };
}

/** The password is an argument of the server's command, unless the configuration has its own. */
function unlessInConfiguration({ row, field }: TimingInput): Timing {
  const configuration = field.replace("_password", "_conf");
  return String(row[configuration]).includes("requirepass")
    ? {
        never: `The requirepass in ${configuration} is used instead. Take it out, in the same call if you like.`,
      }
    : "deployment";
}

export const unusedPostgresTiming = sameTiming(
  ({ field }) => ({
    never: `Coolify does not pass it to the container. Set the variable ${field.toUpperCase()} before the database's first start.`,
  }),
  "postgres_initdb_args",
  "postgres_host_auth_method",
);

export const databaseTiming: TableFor<"PATCH /databases/{uuid}"> = {
  ...sameTiming(proxyTiming, "public_port", "public_port_timeout"),
  ...unusedPostgresTiming,
  ...sameTiming("now", "name", "description", "is_public"),
  ...sameTiming("deployment", "image", "limits_memory", "limits_memory_swap", "limits_memory_swappiness"),
  ...sameTiming(
    "deployment",
    "limits_memory_reservation",
    "limits_cpus",
    "limits_cpuset",
    "limits_cpu_shares",
  ),
  ...sameTiming("deployment", "health_check_enabled", "health_check_interval", "health_check_timeout"),
  ...sameTiming("deployment", "health_check_retries", "health_check_start_period"),
  ...sameTiming(
    "deployment",
    "postgres_conf",
    "mysql_conf",
    "mariadb_conf",
    "mongo_conf",
    "redis_conf",
    "keydb_conf",
  ),

  ...sameTiming(atFirstStart, "postgres_user", "postgres_password", "postgres_db"),
  ...sameTiming(atFirstStart, "mysql_user", "mysql_password", "mysql_root_password", "mysql_database"),
  ...sameTiming(
    atFirstStart,
    "mariadb_user",
    "mariadb_password",
    "mariadb_root_password",
    "mariadb_database",
  ),
  ...sameTiming(
    atFirstStart,
    "mongo_initdb_root_username",
    "mongo_initdb_root_password",
    "mongo_initdb_database",
  ),
  // ClickHouse's image writes its user's settings at every start.
  ...sameTiming(unlessOverridden, "clickhouse_admin_user", "clickhouse_admin_password"),
  ...sameTiming(unlessInConfiguration, "redis_password", "keydb_password"),
  dragonfly_password: "deployment",
};
