import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

const SHOP = { targets: ["shop"] };
const LAGGING = { statusLagMs: 60_000, settleMs: 20 };
const NO_LOGS = { kind: "reply", status: 404, body: { message: "Not found.", docs: "x" }, path: /\/logs$/ };

describe("while the status still describes the old container", () => {
  test("a dead application fails, and the rollout stops there", async () => {
    const { call, sim } = await openDemoStack(LAGGING);
    sim.application("shop").sim.deploymentOutcome = "exits";
    const result = await call("set_env", { targets: ["shop", "api"], set: { FOO: "bad" }, redeploy: true });
    expect(rowsOf(result.data.steps).map(({ outcome }) => outcome)).toEqual([
      "ok",
      "failed",
      "skipped",
      "skipped",
    ]);
    expect(result.message).toContain("Coolify finds no running container");
  });

  /** The restart of a pinned commit, which reuses its image, is the one deployment after which Coolify does not refresh the status. */
  async function restart(prepare) {
    const stack = await openDemoStack(LAGGING);
    const shop = stack.sim.application("shop");
    Object.assign(shop, { health_check_enabled: false, git_commit_sha: shop.sim.headCommit });
    await stack.call("deploy", SHOP);
    await sleep(1000);
    prepare(shop, stack.sim);
    return stack.call("control", { ...SHOP, action: "restart" });
  }

  test.each([
    ["serves a log", () => {}],
    ["fails", (_, sim) => sim.inject({ ...NO_LOGS, times: Number.POSITIVE_INFINITY })],
  ])("nothing is claimed, if the log route %s", async (_, prepare) => {
    expect(await restart(prepare)).toMatchObject({
      outcome: "accepted",
      verification: "unavailable",
      message: expect.stringContaining("may describe the old container"),
    });
  });

  test("a log route that finds no container withholds ok, and fails nothing", async () => {
    const result = await restart((shop) => shop.sim.nextDeployments.push("exits"));
    expect(result).toMatchObject({
      outcome: "unverified",
      message: expect.stringContaining("no running container"),
    });
  });

  test("a commit that the application died on is not offered for a rollback", async () => {
    const { call, sim } = await openDemoStack(LAGGING);
    const { sim: shop } = sim.application("shop");
    Object.assign(shop, { deploymentOutcome: "exits", headCommit: "a".repeat(40) });
    await call("deploy", SHOP);
    shop.headCommit = "b".repeat(40);
    const result = await call("deploy", SHOP);
    expect(result).toMatchObject({ outcome: "failed", undoable: false });
    expect(result.next.map(({ tool }) => tool)).toEqual(["logs", "get"]);
  });
});

describe("a request that Coolify skips for a deployment from before a change of variables", () => {
  test.each(["redeploy", "deploy"])("is not ok as a %s", async (way) => {
    const { call, sim } = await openDemoStack();
    sim.state.holdDeployments = "in_progress";
    await call("deploy", { ...SHOP, wait: 0 });
    sim.advance(2000);
    const set = await call("set_env", { ...SHOP, set: { A: "1" }, redeploy: way === "redeploy", wait: 0 });
    const { change } = way === "redeploy" ? set : await call("deploy", { ...SHOP, wait: 0 });
    sim.state.holdDeployments = false;

    const result = await call("changes", { change });
    expect(result).toMatchObject({ outcome: "unverified", message: expect.stringContaining("predates") });
    expect((await call(result.next[0].tool, result.next[0].args)).outcome).toBe("ok");
  });
});

test("get says that the last deployment failed, though the application runs", async () => {
  const { call } = await openDemoStack();
  expect(await call("get", { target: "admin" })).toMatchObject({
    data: { status: "running:healthy", last_deployment: "failed" },
    message: expect.stringContaining("apps/deployment/"),
  });
});
