import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import type { Database, Tables } from "./tables.ts";

const CONNECT_TIMEOUT_MS = 5000;
const ANSWER_TIMEOUT_MS = 10_000;

export function openPostgres(
  connectionString: string,
  { noTimeout = false } = {},
): { db: Database; pool: pg.Pool } {
  const types = new pg.TypeOverrides();
  // Times and counts, all far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    application_name: "stackhand",
    onConnect: prepareConnection,
  });
  // A connection that breaks is replaced, and the query that needed it reports the error.
  pool.on("error", () => {});
  if (!noTimeout) breakSilentConnections(pool);
  return { db: new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) }), pool };
}

async function prepareConnection(client: pg.ClientBase): Promise<void> {
  client.on("error", () => {});
  // Under a stricter default, the loser of a race would get an error instead of "no row changed".
  const setting = {
    text: "set default_transaction_isolation = 'read committed'",
    query_timeout: CONNECT_TIMEOUT_MS,
  };
  await client.query(setting);
}

/** pg's own `query_timeout` leaves the connection in the pool, where after a failover it would fail query after query. */
function breakSilentConnections(pool: pg.Pool): void {
  const deadlines = new WeakMap<pg.PoolClient, NodeJS.Timeout>();
  pool.on("acquire", (client) => {
    const giveUp = () =>
      client.connection.stream.destroy(new Error(`no answer in ${ANSWER_TIMEOUT_MS / 1000} s`));
    deadlines.set(client, setTimeout(giveUp, ANSWER_TIMEOUT_MS));
  });
  pool.on("release", (_, client) => clearTimeout(deadlines.get(client)));
}
