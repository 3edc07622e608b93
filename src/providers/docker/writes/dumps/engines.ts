import { randomBytes } from "node:crypto";
import * as z from "zod";
import { RESTORABLE_ENGINES } from "../../../../provider-kit/backups.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { COMMON } from "./scripts/common.ts";
import { MYSQL } from "./scripts/mysql.ts";
import { POSTGRESQL } from "./scripts/postgresql.ts";
import { REDIS } from "./scripts/redis.ts";

export const engineArgument = z.enum(RESTORABLE_ENGINES);
export type EngineName = z.infer<typeof engineArgument>;

type Variables = Record<string, string | undefined>;

/** How to work with the official image of a database. Passwords go in variables, which no process list shows. */
interface Engine {
  /** Defines the shell functions `drill` and `restore`. */
  script: string;
  /** Of the dump that a restore keeps. */
  extension: string;
  /** The database that the image made at its first start. */
  mainDatabase(live: ContainerDetail): string | undefined;
  /** For a client of the live server. */
  login(live: ContainerDetail): Variables;
  /** For a new server and its client. These hold none of the live server's secrets. */
  scratch(live: ContainerDetail): Variables;
}

const postgresUser = ({ variables }: ContainerDetail) => variables.POSTGRES_USER || "postgres";

const mysql: Engine = {
  script: MYSQL,
  extension: "sql",
  mainDatabase: ({ variables }) => variables.MARIADB_DATABASE || variables.MYSQL_DATABASE,
  login: ({ variables }) => ({ MYSQL_PWD: variables.MARIADB_ROOT_PASSWORD || variables.MYSQL_ROOT_PASSWORD }),
  scratch() {
    const password = randomBytes(16).toString("hex");
    return { MYSQL_ROOT_PASSWORD: password, MYSQL_PWD: password, MYSQL_INITDB_SKIP_TZINFO: "1" };
  },
};

export const ENGINES: Record<EngineName, Engine> = {
  postgresql: {
    script: POSTGRESQL,
    extension: "dmp",
    mainDatabase: (live) => live.variables.POSTGRES_DB || postgresUser(live),
    login: (live) => ({ PGUSER: postgresUser(live), PGPASSWORD: live.variables.POSTGRES_PASSWORD }),
    scratch: (live) => ({
      PGUSER: postgresUser(live),
      POSTGRES_USER: postgresUser(live),
      POSTGRES_DB: "postgres",
      POSTGRES_HOST_AUTH_METHOD: "trust",
      POSTGRES_INITDB_ARGS: `${live.variables.POSTGRES_INITDB_ARGS ?? ""} --no-sync`,
    }),
  },
  mysql,
  mariadb: mysql,
  redis: {
    script: REDIS,
    extension: "rdb",
    mainDatabase: () => undefined,
    login({ command, variables }) {
      const flag = command.lastIndexOf("--requirepass");
      return { REDISCLI_AUTH: flag < 0 ? variables.REDIS_PASSWORD : command[flag + 1] };
    },
    scratch: () => ({}),
  },
};

export function scriptOf(engine: EngineName, job: "drill" | "restore"): string {
  return [COMMON, ENGINES[engine].script, job, "report_counts"].join("\n");
}
