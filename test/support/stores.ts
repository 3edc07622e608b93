import { join } from "node:path";
import { describe, onTestFinished } from "vitest";
import { openPostgres } from "../../src/store/postgres.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { Store } from "../../src/store/store.ts";
import { hasPostgres, usePostgres } from "./postgres.ts";
import { memoryDir } from "./stack.ts";

export async function openStore(settings) {
  const store = await Store.open(settings);
  onTestFinished(() => store.close());
  return store;
}

/**
 * Defines the same tests on SQLite and on PostgreSQL. `define` is given:
 * - `emptyPlace()`: the settings of a store that nobody has opened yet
 * - `openTwo()`: two stores on one new database, as two processes would have
 */
export function onEachDatabase(define) {
  const defineWith = (emptyPlace) =>
    define({
      emptyPlace,
      async openTwo() {
        const settings = await emptyPlace();
        return [await openStore(settings), await openStore(settings)];
      },
    });

  describe("SQLite", () => defineWith(async () => ({ dataDir: memoryDir() })));
  describe.skipIf(!hasPostgres)("PostgreSQL", () => {
    const postgres = usePostgres();
    defineWith(async () => ({ dataDir: memoryDir(), databaseUrl: await postgres.createDatabase() }));
  });
}

/** The tables themselves. */
export async function openTables({ dataDir, databaseUrl }) {
  const db = databaseUrl ? openPostgres(databaseUrl).db : await openSqlite(join(dataDir, "journal.db"));
  onTestFinished(() => db.destroy());
  return db;
}

export function aChange(id, more) {
  return {
    id,
    caller: "local",
    createdAt: 1_800_000_000_000,
    phase: "planned",
    leaseUntil: 0,
    version: 0,
    steps: [],
    ...more,
  };
}
