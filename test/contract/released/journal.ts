import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { createFormat1 } from "../../../src/store/format-1.ts";
import { Sealer } from "../../../src/store/sealer.ts";
import { openTables } from "../../support/stores.ts";

const fixture = (path) => new URL(path, import.meta.url);

/** One recording a case: its `name`, the mutating `requests` that it sent, and its `snapshots` of the journal. */
export function readRecordings(suite) {
  return readFileSync(fixture(`journals/${suite}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The sealed content of each step in a snapshot. */
export function openSteps({ tables }) {
  const sealer = new Sealer(readFileSync(fixture("secret.key"), "utf8").trim());
  return JSON.parse(tables.changes[0].record).steps.map(({ sealed }) => sealer.open(sealed));
}

/** Fills a data folder as the release left it: the key, and the rows in tables of format 1. */
export async function restoreJournal(dataDir, tables) {
  mkdirSync(dataDir, { mode: 0o700 });
  copyFileSync(fixture("secret.key"), join(dataDir, "secret.key"));
  const db = await openTables({ dataDir });
  await db.transaction().execute(async (transaction) => {
    await createFormat1(transaction, "sqlite");
    await sql`create table formats (version integer primary key)`.execute(transaction);
    for (const [table, rows] of Object.entries({ formats: [{ version: 1 }], ...tables })) {
      await transaction.insertInto(table).values(rows).execute();
    }
  });
}
