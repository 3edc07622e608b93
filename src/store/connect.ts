import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { sql } from "kysely";
import type pg from "pg";
import { Problem } from "../core/problem.ts";
import { type Guard, guardFor } from "./guard.ts";
import { migrate } from "./migrations.ts";
import type { Database, SqlDialect } from "./tables.ts";

export interface StoreSettings {
  dataDir: string;
  secret?: string;
  /** PostgreSQL's address. Without it the store is a SQLite file in `dataDir`. */
  databaseUrl?: string;
}

/** An open database, migrated to the newest format. */
export interface Connected {
  db: Database;
  dialect: SqlDialect;
  guard: Guard;
  pool: pg.Pool | undefined;
}

export function journalPath(dataDir: string): string {
  return join(dataDir, "journal.db");
}

/** `noTimeout` is for statements that copy or rewrite whole tables. */
export function connect(
  { dataDir, databaseUrl }: StoreSettings,
  { noTimeout = false } = {},
): Promise<Connected> {
  const path = journalPath(dataDir);
  const dialect = databaseUrl ? "postgres" : "sqlite";
  const guard = databaseUrl
    ? guardFor("The PostgreSQL database", "Check that it runs, and STACKHAND_DATABASE_URL.")
    : guardFor(
        `The journal at ${path}`,
        "Check the folder's permissions and free space, or set STACKHAND_DATA_DIR.",
      );

  return guard(async () => {
    if (!databaseUrl) await mkdir(dataDir, { recursive: true, mode: 0o700 });
    const { db, pool } = databaseUrl
      ? (await import("./postgres.ts")).openPostgres(databaseUrl, { noTimeout })
      : { db: await (await import("./sqlite.ts")).openSqlite(path), pool: undefined };
    try {
      if (pool) await requireUnicode(db);
      await migrate(db, dialect);
    } catch (error) {
      await db.destroy();
      throw error;
    }
    return { db, dialect, guard, pool };
  });
}

/** Opens the database for one maintenance command, with no statement timeout. */
export async function withDatabase<Value>(
  settings: StoreSettings,
  work: (connected: Connected) => Promise<Value>,
): Promise<Value> {
  const connected = await connect(settings, { noTimeout: true });
  try {
    return await connected.guard(() => work(connected));
  } finally {
    await connected.db.destroy();
  }
}

/** In another encoding, one unsupported character could keep a change, or the whole audit log, from being stored. */
async function requireUnicode(db: Database): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  // SQL_ASCII stores any bytes as they come.
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  throw new Problem(
    "store_unavailable",
    `The PostgreSQL database has the encoding ${encoding}. Point STACKHAND_DATABASE_URL at one made with: createdb --encoding UTF8 --template template0`,
  );
}
