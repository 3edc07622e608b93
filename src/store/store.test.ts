import Big from "big.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isUnitRun } from "../../test/support/installed.ts";
import { cliJson } from "../../test/support/program.ts";
import { configure } from "../../test/support/stack.ts";
import { aChange, onEachDatabase, openStore, openTables } from "../../test/support/stores.ts";
import { Limit } from "../gateway/limits.ts";
import { Store } from "./store.ts";

const DAY_MS = 24 * 60 * 60_000;
const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)));

function moveClock(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => vi.useRealTimers());
}

onEachDatabase(({ emptyPlace, openTwo }) => {
  describe("migrations", () => {
    test.skipIf(isUnitRun)("run once when several processes start on an empty database", async () => {
      const place = await emptyPlace();
      const env = configure(
        {},
        { env: { STACKHAND_DATA_DIR: place.dataDir, STACKHAND_DATABASE_URL: place.databaseUrl } },
      );
      const made = await times(4, (index) =>
        cliJson(["keys", "create", "--name", `agent-${index}`, "--capability", "read"], env),
      );
      expect(made.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
      expect(await (await openStore(place)).keys.list()).toHaveLength(4);
    });

    test("leave nothing behind when one fails half way", async () => {
      const place = await emptyPlace();
      const db = await openTables(place);
      await db.schema.createTable("audit").addColumn("theirs", "text").execute();
      await expect(Store.open(place)).rejects.toThrow(/audit.*already exists/);
      await db.schema.dropTable("audit").execute();
      expect(await (await openStore(place)).journal.count({})).toBe(0);
    });

    test("leave a later format alone", async () => {
      const place = await emptyPlace();
      await (await Store.open(place)).close();
      await (await openTables(place)).insertInto("formats").values({ version: 99 }).execute();
      await expect(Store.open(place)).rejects.toThrow(/format 99.*Upgrade/);
    });
  });

  describe("spending", () => {
    const reserve = ({ journal }, change, amount, limit, account = "prod") =>
      journal.spend((spending) => spending.reserve(account, change, Big(amount), limit));
    const spent = async ({ journal }) => String(await journal.spend((spending) => spending.spent("prod")));

    test("reaches the limit exactly, and no further, under 40 rivals", async () => {
      const stores = await openTwo();
      const granted = await times(40, (index) => reserve(stores[index % 2], `chg_${index}`, "0.1", 0.7));
      expect([granted.filter(Boolean).length, await spent(stores[0])]).toEqual([7, "0.7"]);
      expect(await reserve(stores[0], "chg_other", "0.7", 0.7, "staging")).toBe(true);
    });

    test("is freed where the journal shows that nothing was sent, and after 30 days", async () => {
      const [one, other] = await openTwo();
      await reserve(one, "chg_1", "6", 10);
      await reserve(one, "chg_2", "4", 10);
      const price = { items: [{ item: "server", monthly: { net: "5", gross: "6" } }] };
      await other.journal.insert(aChange("chg_1", { steps: [{ progress: "skipped", affects: [], price }] }));
      expect([await reserve(one, "chg_3", "7", 10), await reserve(one, "chg_4", "5", 10)]).toEqual([
        false,
        true,
      ]);
      moveClock(29 * DAY_MS);
      expect(await spent(other)).toBe("9");
      moveClock(DAY_MS);
      expect(await spent(other)).toBe("0");
    });
  });

  describe("keys", () => {
    test("are stored hashed, and known to every process until revoked", async () => {
      const place = await emptyPlace();
      const [one, other] = [await openStore(place), await openStore(place)];
      const { key, ...made } = await one.keys.create("agent 🙂", {
        capability: "write",
        allow: ["coolify.*"],
      });
      expect(await other.keys.verify(key)).toEqual(made);
      expect(await other.keys.verify(made.prefix)).toBeUndefined();
      const rows = await (await openTables(place)).selectFrom("keys").selectAll().execute();
      expect(JSON.stringify(rows)).not.toContain(key.slice(made.prefix.length));

      await other.keys.markUsed(made.id);
      expect((await one.keys.list())[0].lastUsedAt).toBeGreaterThanOrEqual(made.createdAt);
      expect([await one.keys.revoke(made.id), await other.keys.revoke(made.id)]).toEqual([true, false]);
      expect([await other.keys.verify(key), await other.keys.update(made.id, {})]).toEqual([
        undefined,
        false,
      ]);
    });

    test("expire, and are still listed", async () => {
      const [{ keys }] = await openTwo();
      const { key } = await keys.create("agent", { capability: "read", expiresAt: Date.now() + DAY_MS });
      expect(await keys.verify(key)).toBeDefined();
      moveClock(DAY_MS);
      expect([await keys.verify(key), (await keys.list()).length]).toEqual([undefined, 1]);
    });

    test("cannot share a name", async () => {
      const stores = await openTwo();
      const made = await Promise.allSettled(
        stores.map(({ keys }) => keys.create("agent", { capability: "read" })),
      );
      expect(made.map(({ status, reason }) => reason?.reason ?? status).sort()).toEqual([
        "conflict",
        "fulfilled",
      ]);
    });

    test("keep every one of several edits at once", async () => {
      const stores = await openTwo();
      const { key, ...made } = await stores[0].keys.create("agent", { capability: "full", spendLimit: 5 });
      const edits = [
        { capability: "read" },
        { spendLimit: undefined },
        { approval: "human" },
        { connections: ["apps"] },
      ];
      await times(edits.length, (index) => stores[index % 2].keys.update(made.id, edits[index]));
      expect(await stores[1].keys.verify(key)).toEqual(Object.assign(made, ...edits));
    });
  });

  describe("the audit log", () => {
    const entry = (at, name = "agent") => ({
      at,
      caller: "key:7",
      name,
      tool: "find",
      subject: "🙂\0",
      outcome: "ok",
      ms: 1,
    });

    test("lists newest first, by time and name, and forgets only what is older than asked", async () => {
      const [{ audit }, other] = await openTwo();
      for (const each of [entry(10), entry(30), entry(20, "other")]) audit.record(each);
      expect(await audit.list({ limit: 2 })).toEqual([entry(30), entry(20, "other")]);
      expect(await other.audit.list({ name: "agent", since: 11, limit: 9 })).toEqual([entry(30)]);
      await other.audit.forgetBefore(20);
      expect(await audit.list({ limit: 9 })).toEqual([entry(30), entry(20, "other")]);
    });

    test("is written unasked, and in full when the store closes", async () => {
      const place = await emptyPlace();
      const [closing, { audit }] = [await Store.open(place), await openStore(place)];
      closing.audit.record(entry(0));
      await expect.poll(() => audit.list({ limit: 9 })).toHaveLength(1);
      for (let at = 1; at < 1234; at++) closing.audit.record(entry(at));
      await closing.close();
      expect(await audit.list({ limit: 2000 })).toHaveLength(1234);
    });
  });

  test("a session that was ended stays so for every process, until it is forgotten", async () => {
    const [one, other] = (await openTwo()).map(({ endedSessions }) => endedSessions);
    await Promise.all([one.add("old"), other.add("old")]);
    moveClock(DAY_MS);
    await one.add("new");
    expect([await other.has("old"), await other.has("open")]).toEqual([true, false]);
    await one.forgetBefore(Date.now());
    expect([await other.has("old"), await other.has("new")]).toEqual([false, true]);
  });

  test("a rate limit counts each subject exactly, for a minute", async () => {
    const [store] = await openTwo();
    const limit = new Limit(store, "requests", 5);
    const statusOf = (attempt) =>
      attempt.then(
        () => 200,
        ({ status }) => status,
      );
    const statuses = await times(12, () => statusOf(limit.take("key:1")));
    expect(statuses.sort()).toEqual([...Array(5).fill(200), ...Array(7).fill(429)]);
    expect(await statusOf(limit.take("key:2"))).toBe(200);
    moveClock(60_001);
    expect(await statusOf(limit.take("key:1"))).toBe(200);
  });
});
