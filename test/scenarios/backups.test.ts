import { expect, test } from "vitest";
import { CONTENT, openBackups, PASSWORD } from "../support/backups.ts";
import { inLab } from "../support/scenario.ts";
import { rowsOf } from "../support/stack.ts";

/** The lab has no MySQL. */
const ENGINES = ["postgresql", "mariadb", "redis", ...(inLab ? [] : ["mysql"])];

/** Where a dump is cut. For plain SQL that is a statement's end, so that the rest loads without an error. */
const ENDS = { mariadb: inLab ? (bytes) => bytes.lastIndexOf("UNLOCK TABLES;") : undefined };

test.each(ENGINES)(
  "a backup of %s is tested, restored and undone, and refused once it is truncated",
  async (engine) => {
    const { addDatabase, write, call, apply, undo, holdings, truncate } = await openBackups();
    const db = await addDatabase(engine);
    await db.insert("orders", 5);
    await db.insert("customers", 2);
    const { file, args } = await db.backUp();
    await db.insert("orders", 3);
    await db.insert("refunds", 1);
    const later = { orders: 8, customers: 2, refunds: 1 };
    const before = holdings();
    const results = [];
    // Only a file of the caller's choice, as Redis needs, makes a drill a plan.
    const run = async (operation, isPlanned) => {
      const first = await write(operation, args);
      expect(first.outcome === "planned", first.message).toBe(isPlanned);
      results.push(first, isPlanned ? await apply(first) : first);
      expect(holdings()).toEqual(before);
      return results.at(-1);
    };
    const drills = async () => rowsOf((await call("report", { topic: "backups" })).data.drills);
    const contents = engine === "redis" ? "7 keys without an expiry" : "2 tables with 7 rows";

    const drill = await run("stack.verify_backup", engine === "redis");
    expect(drill, JSON.stringify(drill)).toMatchObject({ outcome: "ok", data: { contents, file } });
    expect(await drills()).toMatchObject([{ state: "proven", change: drill.change }]);

    const restore = await run("stack.restore_database", true);
    expect(restore, JSON.stringify(restore)).toMatchObject({ outcome: "ok", data: { contents } });
    expect(await db.rows()).toEqual({ orders: 5, customers: 2 });

    const undone = await undo(restore);
    expect(undone.outcome, JSON.stringify(undone)).toBe("ok");
    expect([await db.rows(), holdings()]).toEqual([later, before]);

    truncate(file, ENDS[engine]);
    const failure = { outcome: "failed", undoable: false, message: expect.stringContaining("truncated") };
    expect(await run("stack.verify_backup", engine === "redis")).toMatchObject(failure);
    expect(await run("stack.restore_database", true)).toMatchObject(failure);
    expect(await db.rows()).toEqual(later);
    expect(await drills()).toMatchObject([{ state: "failed", last_proven: expect.any(String) }]);
    for (const secret of [PASSWORD, CONTENT]) expect(JSON.stringify([results, undone])).not.toContain(secret);
  },
);
