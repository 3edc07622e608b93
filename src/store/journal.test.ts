import { expect, test } from "vitest";
import { aChange, onEachDatabase } from "../../test/support/stores.ts";

const step = (target, more) => ({
  connection: "apps",
  operation: "coolify.deploy",
  target,
  affects: [],
  ...more,
});
const leased = (runner) => ({ phase: "open", runner, leaseUntil: 1_800_000_030_000 });
const idsOf = (changes) => changes.map(({ id }) => id);

onEachDatabase(({ openTwo }) => {
  const openJournals = async () => (await openTwo()).map(({ journal }) => journal);

  test("a change comes back as it was stored, whatever its text", async () => {
    const [one, other] = await openJournals();
    const change = aChange("chg_1", {
      ...leased("first"),
      title: `'; "日本語" 🙂 \\ \0 \ud800 $1 ? ${"long ".repeat(200_000)}`,
      requestId: "'🙂' $1 ?",
      requestHash: "hash",
      steps: [step("apps/application/a'1")],
    });
    expect(await one.insert(change)).toBe(true);
    expect(await other.get("chg_1")).toEqual(change);
    expect(await other.getByRequest("local", change.requestId)).toEqual(change);
    expect(await other.get("chg_2")).toBeUndefined();
  });

  test.each([
    ["a null character", "apps/site/a\0b"],
    ["half a character", "apps/site/a\ud800b"],
    [
      "20,000 characters",
      `apps/site/${Array.from({ length: 5000 }, (_, index) => ((index * 7919) % 46_656).toString(36))}`,
    ],
  ])("a target with %s is found, and only by itself", async (_, target) => {
    const [journal] = await openJournals();
    await journal.insert(aChange("chg_1", { steps: [step(target)] }));
    expect(idsOf(await journal.list({ target }, 5))).toEqual(["chg_1"]);
    expect(await journal.count({ target: target.slice(0, -2) })).toBe(0);
  });

  test("of many updates from the same reading, one wins", async () => {
    const journals = await openJournals();
    await journals[0].insert(aChange("chg_1"));
    const rivals = Array.from({ length: 10 }, (_, index) => aChange("chg_1", leased(`runner ${index}`)));
    const won = await Promise.all(rivals.map((rival, index) => journals[index % 2].update(rival)));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await journals[1].get("chg_1")).toEqual(rivals[won.indexOf(true)]);
  });

  test("a request id is taken once for each caller, and changes need none", async () => {
    const journals = await openJournals();
    const taken = await Promise.all(
      Array.from({ length: 10 }, (_, index) =>
        journals[index % 2].insert(aChange(`chg_${index}`, { requestId: "once" })),
      ),
    );
    expect(taken.filter(Boolean)).toHaveLength(1);
    const [journal] = journals;
    expect(await journal.count({})).toBe(1);
    expect((await journal.getByRequest("local", "once")).id).toBe(`chg_${taken.indexOf(true)}`);
    expect(await journal.getByRequest("key:7", "once")).toBeUndefined();

    const others = [
      aChange("chg_a", { caller: "key:7", requestId: "once" }),
      aChange("chg_b"),
      aChange("chg_c"),
    ];
    for (const change of others) expect(await journal.insert(change)).toBe(true);
  });

  test("only the holder of a lease renews it and records under it", async () => {
    const [one, other] = await openJournals();
    const mine = aChange("chg_1", leased("first"));
    await one.insert(mine);
    await one.renewLease("chg_1", "first", 5);
    await other.renewLease("chg_1", "second", 6);
    const outdated = await other.get("chg_1");
    expect(outdated.leaseUntil).toBe(5);

    expect(await one.record(mine, "first")).toBe(true);
    expect(await other.update({ ...outdated, runner: "second" })).toBe(false);
    expect(await other.update({ ...(await other.get("chg_1")), runner: "second" })).toBe(true);
    for (let attempt = 0; attempt < 3; attempt++) expect(await one.record(mine, "first")).toBe(false);
    expect((await one.get("chg_1")).runner).toBe("second");
  });

  test("a record that arrives late does not replace a newer one", async () => {
    const [journal] = await openJournals();
    const change = aChange("chg_1", { ...leased("first"), title: "older" });
    await journal.insert(change);
    const late = { ...change };
    await journal.record(change, "first");
    await journal.record(Object.assign(change, { title: "newer" }), "first");
    expect(await journal.record(late, "first")).toBe(false);
    expect((await journal.get("chg_1")).title).toBe("newer");
  });

  test("one undo gets a change, and its runner's next record keeps that", async () => {
    const [one, other] = await openJournals();
    const change = aChange("chg_1", leased("first"));
    await one.insert(change);
    const won = await Promise.all([one.markUndone(change, "chg_a"), other.markUndone(change, "chg_b")]);
    expect(won.filter(Boolean)).toHaveLength(1);
    await one.record(change, "first");
    const undone = await other.get("chg_1");
    expect(undone.undoneBy).toBe(won[0] ? "chg_a" : "chg_b");
    expect(await other.markUndone(undone, "chg_c")).toBe(true);
  });

  test("pages hold each change once, newest first, though many share a millisecond", async () => {
    const [journal] = await openJournals();
    const changes = Array.from({ length: 9 }, (_, index) =>
      aChange(`chg_${index}`, { createdAt: Math.floor(index / 4) }),
    );
    for (const change of changes) await journal.insert(change);
    const seen = [];
    for (let page = 0; page < 4; page++) seen.push(...(await journal.list({ before: seen.at(-1) }, 3)));
    expect(idsOf(seen)).toEqual(idsOf(changes).reverse());
  });

  test("lists and counts follow the caller, phase, target and footprint", async () => {
    const [journal] = await openJournals();
    const created = aChange("chg_3", {
      ...leased("first"),
      steps: [step(undefined, { connection: "prod" }), step("b")],
    });
    await journal.insert(aChange("chg_1", { steps: [step("a")] }));
    await journal.insert(
      aChange("chg_2", { caller: "key:7", steps: [step(undefined, { affects: ["a", "b"] })] }),
    );
    await journal.insert(created);
    created.steps[0].target = "new";
    await journal.record(created, "first");

    expect(idsOf(await journal.list({ phase: "open" }, 10))).toEqual(["chg_3"]);
    expect(idsOf(await journal.list({ target: "b", before: created }, 10))).toEqual(["chg_2"]);
    for (const [filter, ids] of [
      [{ caller: "key:7" }, ["chg_2"]],
      [{}, ["chg_3", "chg_2", "chg_1"]],
      [{ target: "a" }, ["chg_2", "chg_1"]],
      [{ target: "new" }, ["chg_3"]],
      [{ target: "b", caller: "local" }, ["chg_3"]],
      [
        { footprints: await journal.footprintsWhere((connection) => connection === "apps") },
        ["chg_2", "chg_1"],
      ],
      [{ footprints: await journal.footprintsWhere(() => false) }, []],
    ]) {
      expect([idsOf(await journal.list(filter, 10)), await journal.count(filter)]).toEqual([ids, ids.length]);
    }
  });
});
