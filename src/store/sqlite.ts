import { appendFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import Sqlite from "libsql";
import { codeOf } from "../core/problem.ts";
import type { Database, Tables } from "./tables.ts";

const BUSY_TIMEOUT_MS = 10_000;

export async function openSqlite(path: string): Promise<Database> {
  await createPrivately(path);
  const sqlite = new Sqlite(path);
  sqlite.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  await switchToWal(sqlite);
  // The intent to write must be on disk before the request leaves.
  sqlite.exec("pragma synchronous = full");

  const prepare = (text: string): SqliteStatement => {
    const statement = sqlite.prepare<[readonly unknown[]]>(text);
    return {
      // libsql has no `reader`, by which Kysely tells a query from a command.
      reader: statement.columns().length > 0,
      all: (values) => statement.all(values),
      run: (values) => statement.run(values),
      iterate: (values) => statement.iterate(values),
    };
  };
  return new Kysely<Tables>({
    dialect: new SqliteDialect({ database: { prepare, close: () => sqlite.close() } }),
  });
}

/** Creates the file with mode 0600. Never opens an existing one: closing it would drop this process's SQLite locks. */
async function createPrivately(path: string): Promise<void> {
  try {
    await appendFile(path, "", { flag: "ax", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** The switch ignores the busy timeout, so processes that create the file together must retry. */
async function switchToWal(sqlite: Sqlite.Database): Promise<void> {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      sqlite.exec("pragma journal_mode = wal");
      return;
    } catch (error) {
      if (codeOf(error) !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
      await sleep(10 + Math.random() * 40);
    }
  }
}
