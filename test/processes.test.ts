import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { cliJson, connectMcp } from "./support/program.ts";
import { configure } from "./support/stack.ts";

async function setUp() {
  const sim = await startTestCoolify();
  const env = configure({ apps: { provider: "coolify", url: sim.url, token: sim.token } });
  const together = (count, args) =>
    Promise.all(Array.from({ length: count }, (_, index) => cliJson(args(index), env)));
  const writes = () => sim.requests.filter(({ mutating }) => mutating).length;
  return { sim, env, together, writes };
}

test("processes that start on an empty data folder at once share one journal and one key", async () => {
  const { env, together } = await setUp();
  const results = await together(6, (index) => ["set_env", "shop", "--set", `FLAG_${index}=on`]);
  expect(results.map(({ outcome }) => outcome)).toEqual(Array(6).fill("ok"));
  expect((await cliJson(["changes"], env)).total).toBe(6);

  const undone = await together(6, (index) => ["undo", results[index].change]);
  expect(undone.map(({ outcome, message }) => (outcome === "ok" ? outcome : message))).toEqual(
    Array(6).fill("ok"),
  );
  for (const file of ["journal.db", "secret.key"]) {
    expect(statSync(join(env.STACKHAND_DATA_DIR, file)).mode & 0o777).toBe(0o600);
  }
});

test("one request id in several processes is one change", async () => {
  const { together, writes } = await setUp();
  const results = await together(4, () => ["deploy", "shop", "--request-id", "release-7"]);
  expect(results.map(({ outcome }) => outcome)).toEqual(Array(4).fill("ok"));
  expect(new Set(results.map(({ change }) => change)).size).toBe(1);
  expect(writes()).toBe(1);
});

test("a plan that several processes apply runs once", async () => {
  const { env, together, writes } = await setUp();
  const plan = await cliJson(["write_operation", "coolify.delete_application", "--args", "uuid=blog"], env);
  const results = await together(4, () => ["apply", plan.change, "--confirm", plan.confirm]);
  expect(results.map(({ outcome, reason }) => reason ?? outcome).sort()).toEqual([
    "conflict",
    "conflict",
    "conflict",
    "ok",
  ]);
  expect(writes()).toBe(1);
});

test("a change that several processes undo is undone once", async () => {
  const { sim, env, together, writes } = await setUp();
  const { change } = await cliJson(["set_env", "api", "--set", "LOG_LEVEL=debug"], env);
  const results = await together(4, () => ["undo", change]);
  expect(results.map(({ outcome }) => outcome).sort()).toEqual(["ok", "refused", "refused", "refused"]);
  expect(sim.env(sim.application("api"), "LOG_LEVEL").value).toBe("info");
  expect(writes()).toBe(2);
});

test("one process follows a change that another is still running", async () => {
  const { sim, env, writes } = await setUp();
  const { call } = await connectMcp(env);
  sim.state.holdDeployments = "in_progress";
  const { change } = await call("deploy", { targets: ["shop", "blog"], wait: 0 });
  expect(await cliJson(["changes", change, "--wait", "0"], env)).toMatchObject({ outcome: "accepted" });

  sim.state.holdDeployments = false;
  expect(await cliJson(["changes", change], env)).toMatchObject({ outcome: "ok" });
  expect(writes()).toBe(2);
});
