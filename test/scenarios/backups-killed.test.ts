import { expect, test } from "vitest";
import { openBackups } from "../support/backups.ts";
import { applyUntilKilled, expectSameEndAfterEachKill, finishChange } from "../support/kill.ts";

const SLOW = 240_000;

test("a restore that is killed at any write ends as if undisturbed", { timeout: SLOW }, async () => {
  const stack = await openBackups();
  const db = await stack.addDatabase("mariadb");
  await db.insert("orders", 5);
  const { args } = await db.backUp();
  const restored = { rows: { orders: 5 }, holdings: stack.holdings() };

  const kills = await expectSameEndAfterEachKill(async () => {
    await db.insert("orders", 3);
    await db.insert("refunds", 1);
    const stateOf = async () => {
      const state = { rows: await db.rows(), holdings: stack.holdings() };
      expect(state).toEqual(restored);
      return state;
    };
    return { stack, plan: await stack.write("stack.restore_database", args), stateOf };
  });
  expect(kills).toBe(6);
});

test("a drill that is killed leaves nothing, once resumed or run again", { timeout: SLOW }, async () => {
  const stack = await openBackups();
  const db = await stack.addDatabase("redis");
  await db.insert("carts", 2);
  const { args, file } = await db.backUp();
  const before = stack.holdings();
  const plan = () => stack.write("stack.verify_backup", args);

  const kills = await expectSameEndAfterEachKill(async () => ({
    stack,
    plan: await plan(),
    stateOf: stack.holdings,
  }));
  expect([kills, stack.holdings()]).toEqual([3, before]);

  await applyUntilKilled(stack, await plan(), 1);
  expect(stack.holdings()).toContain(`stackhand-drill-${db.uuid}`);
  expect((await stack.apply(await plan())).outcome).toBe("ok");
  expect(stack.holdings()).toEqual(before);

  stack.truncate(file);
  const failing = await plan();
  await applyUntilKilled(stack, failing, 2);
  expect((await finishChange(stack, failing)).message).toContain("truncated");
  expect(stack.holdings()).toEqual(before);
});
