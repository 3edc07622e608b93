import { describe, expect, test } from "vitest";
import { hasPostgres, query, startFaultyRoute, usePostgres } from "../../test/support/postgres.ts";
import { scratchDir } from "../../test/support/stack.ts";
import { aChange, openStore } from "../../test/support/stores.ts";
import { Store } from "./store.ts";

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  const postgres = usePostgres();
  const at = (databaseUrl, secret = "one secret") => ({ dataDir: scratchDir(), databaseUrl, secret });

  test.each(["read committed", "serializable"])(
    "stores that open at once migrate in turn under %s",
    async (level) => {
      const url = await postgres.createDatabase();
      await query(
        url,
        `alter database ${new URL(url).pathname.slice(1)} set default_transaction_isolation = '${level}'`,
      );
      await Promise.all(Array.from({ length: 6 }, () => openStore(at(url))));
      expect(await query(url, "select name from settings")).toEqual([{ name: "secret_digest" }]);
    },
  );

  test.each([
    ["password", "wrong-password", /password authentication failed/],
    ["pathname", "/missing", /"missing" does not exist/],
  ])("a wrong %s is named, and no password is shown", async (part, value, cause) => {
    const url = Object.assign(new URL(await postgres.createDatabase()), { [part]: value });
    const { message } = await Store.open(at(url.href)).catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).toContain("STACKHAND_DATABASE_URL");
    expect(message).not.toContain(url.password);
  });

  test("a database that cannot hold every character is refused", async () => {
    const url = await postgres.createDatabase("encoding 'LATIN1' template template0");
    await expect(openStore(at(url))).rejects.toThrow(/LATIN1.*UTF8/);
  });

  test("a connection that has gone silent is given up", async () => {
    const route = await startFaultyRoute(await postgres.createDatabase());
    const store = await openStore(at(route.url));
    route.goSilent();
    await expect(store.health.check()).rejects.toMatchObject({ reason: "store_unavailable" });
    expect(await store.journal.count({})).toBe(0);
  });

  test("audit entries wait out a stop, up to a bound", async () => {
    const { audit } = await openStore(at(await postgres.createDatabase()));
    await postgres.stop();
    for (let at = 0; at < 20_003; at++)
      audit.record({ at, caller: "key:7", tool: "find", outcome: "ok", ms: 1 });
    await expect(audit.list({ limit: 1 })).rejects.toMatchObject({ reason: "store_unavailable" });
    await postgres.start();
    expect([(await audit.list({ limit: 30_000 })).length, audit.lost]).toEqual([20_000, 3]);
  });

  test("an outcome that is still owed is stored before its process reads the change, or ends", async () => {
    const url = await postgres.createDatabase();
    const store = await Store.open(at(url));
    const ids = ["chg_1", "chg_2"];
    for (const id of ids) await store.journal.insert(aChange(id, { phase: "open", runner: "first" }));
    for (const id of ids) store.journal.recordLater(aChange(id, { phase: "closed" }), "first");
    expect((await store.journal.get("chg_1")).phase).toBe("closed");
    await store.close();
    expect(await query(url, "select distinct phase from changes")).toEqual([{ phase: "closed" }]);
  });
});
