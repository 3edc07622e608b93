import { sql } from "kysely";
import { expect, test } from "vitest";
import { scratchDir } from "../../test/support/stack.ts";
import { onEachDatabase, openStore, openTables } from "../../test/support/stores.ts";
import { RequestUsage } from "./request-usage.ts";

const UNTIL = 4_000_000_000_000;
const addOne = (stored) => ({ share: (stored?.share ?? 0) + 0.01, until: UNTIL });

onEachDatabase(({ openTwo }) => {
  test("no count is lost between two processes", async () => {
    const stores = await openTwo();
    const counts = stores.flatMap(({ requestUsage }) =>
      Array.from({ length: 5 }, () => requestUsage.update("apps", addOne)),
    );
    await Promise.all(counts);
    expect(await stores[0].requestUsage.read("apps")).toEqual({ share: 0.1, until: UNTIL });
  });
});

test("on SQLite a count is written without a sync, and the journal's writes keep theirs", async () => {
  const settings = { dataDir: scratchDir() };
  await openStore(settings);
  const db = await openTables(settings);
  await sql`create temp table seen (synchronous integer)`.execute(db);
  await sql`create temp trigger watch after insert on rate_limits begin
    insert into seen select synchronous from pragma_synchronous; end`.execute(db);

  await new RequestUsage(db, "sqlite").update("apps", addOne);
  expect((await sql`select synchronous from seen`.execute(db)).rows).toEqual([{ synchronous: 1 }]);
  expect((await sql`pragma synchronous`.execute(db)).rows).toEqual([{ synchronous: 2 }]);
});
