import { expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";

const SHOP = { targets: ["shop"] };
const REDEPLOY = { set: { LOG_LEVEL: "debug" }, redeploy: true };
const HEAD = "a".repeat(40);

async function withNewerHead(options) {
  const stack = await openDemoStack(options);
  const { sim: shop } = stack.sim.application("shop");
  shop.headCommit = HEAD;
  return { ...stack, shop, before: shop.currentImage };
}

test("undoing a redeploy restores the variables on the same commit", async () => {
  const { call, shop, before } = await withNewerHead();
  const { change } = await call("set_env", { ...SHOP, ...REDEPLOY });
  expect((await call("undo", { change })).outcome).toBe("ok");
  expect([shop.currentImage, shop.runningEnv.LOG_LEVEL]).toEqual([before, undefined]);
});

test("where Coolify can neither keep a commit nor roll back, undo says that the commit stays", async () => {
  const { call, apply, shop } = await withNewerHead({ version: "4.1.2" });
  const { change } = await apply(await call("set_env", { ...SHOP, ...REDEPLOY }));
  expect((await call("undo", { change })).data.warnings).toContainEqual(
    expect.stringContaining("but not the commit"),
  );
  expect(shop.currentImage).toBe(HEAD);
});

test("undoing a redeploy keeps the code that was deployed since", async () => {
  const { call, shop } = await withNewerHead();
  const { change } = await call("set_env", { ...SHOP, ...REDEPLOY });
  await call("deploy", SHOP);
  shop.headCommit = "b".repeat(40);
  expect((await call("undo", { change })).outcome).toBe("ok");
  expect([shop.currentImage, shop.runningEnv.LOG_LEVEL]).toEqual([HEAD, undefined]);
});

test.each([
  ["application", "blog"],
  ["database", "cache"],
])("undoing a redeploy that started a stopped %s stops it", async (kind, name) => {
  const { call, sim } = await openDemoStack();
  // Stopping a database that several applications use takes a plan.
  for (const application of sim.state.applications) application.sim.envs.length = 0;
  await call("control", { targets: [name], action: "stop" });
  const { change } = await call("set_env", { targets: [name], ...REDEPLOY });
  expect(sim[kind](name).status).toMatch(/^running/);
  expect((await call("undo", { change })).outcome).toBe("ok");
  expect(sim[kind](name).status).toMatch(/^exited/);
});

test.each([
  ["application", "blog"],
  ["service", "analytics"],
])("undoing a redeploy does not stop a(n) %s that only the log route called stopped", async (kind, name) => {
  const { call, sim } = await openDemoStack();
  const states = () => new Set(sim.containersOf(sim[kind](name)).map(({ state }) => state));
  const body = { message: "Container is not running." };
  const times = sim.containersOf(sim[kind](name)).length * 2;
  sim.inject({ kind: "reply", status: 400, body, path: /\/logs$/, times });
  const { change } = await call("set_env", { targets: [name], ...REDEPLOY });
  await call("undo", { change });
  expect(states()).toEqual(new Set(["running"]));
});
