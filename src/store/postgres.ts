import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import type { Database, Tables } from "./migrations.ts";

const TIMEOUT_MS = 5000;

export function openPostgres(connectionString: string): { db: Database; pool: pg.Pool } {
  const types = new pg.TypeOverrides();
  // Times and counts, all far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    connectionTimeoutMillis: TIMEOUT_MS,
    query_timeout: TIMEOUT_MS * 2,
    application_name: "stackhand",
  });
  // A connection that breaks is replaced, and the query that needed it reports the fault.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  return { db: new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) }), pool };
}
