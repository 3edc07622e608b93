import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchDir } from "../../test/support/stack.ts";
import { Journal } from "./journal.ts";
import { Sealer } from "./sealer.ts";
import { openSqlite } from "./sqlite.ts";

const change = () => ({
  id: "chg_1",
  caller: "local",
  createdAt: Date.now(),
  phase: "planned",
  leaseUntil: 0,
  version: 0,
  steps: [],
});

test("of two updates from the same reading, one wins", async () => {
  const dir = scratchDir();
  const [one, other] = [await Journal.open(dir), await Journal.open(dir)];
  await one.insert(change());
  const [mine, theirs] = [await one.get("chg_1"), await other.get("chg_1")];
  expect(await one.update(Object.assign(mine, { title: "mine" }))).toBe(true);
  expect(await other.update(Object.assign(theirs, { title: "theirs" }))).toBe(false);
  expect(await other.get("chg_1")).toEqual(mine);
  await Promise.all([one.close(), other.close()]);
});

test("a journal of a later format is left alone", async () => {
  const dir = scratchDir();
  await (await Journal.open(dir)).close();
  const db = await openSqlite(join(dir, "journal.db"));
  await db.insertInto("formats").values({ version: 99 }).execute();
  await db.destroy();
  await expect(Journal.open(dir)).rejects.toThrow(/format 99.*Upgrade/);
});

test("a sealed value opens only unaltered and with its own secret", () => {
  const sealer = new Sealer("one secret");
  const sealed = sealer.seal({ password: "hunter22" });
  expect(sealer.open(sealed)).toEqual({ password: "hunter22" });
  expect(Buffer.from(sealed, "base64").toString("latin1")).not.toContain("hunter22");
  expect(() => new Sealer("another").open(sealed)).toThrow(/another secret/);
  expect(() => sealer.open(sealed.slice(0, -8))).toThrow(/another secret/);
  expect(sealer.digest({ a: 1, b: 2 })).toBe(sealer.digest({ b: 2, a: 1 }));
});
