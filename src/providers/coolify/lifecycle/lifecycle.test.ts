import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";

const WORKLOADS = [
  ["application", "blog"],
  ["database", "shop-db"],
  ["service", "analytics"],
];

describe.each(["4.0.0", "4.3.11"])("control on %s", (version) => {
  test.each(WORKLOADS)(
    "stops a(n) %s without pruning its server, once, and undo starts it",
    async (kind, name) => {
      const { call, sim, writes } = await openDemoStack({ version });
      const status = async () => (await call("get", { target: sim[kind](name).uuid })).data.status;
      const stop = { action: "stop", targets: [name] };

      const stopped = await call("control", stop);
      expect([stopped.outcome, await status(), sim.state.dockerCleanups]).toEqual(["ok", "exited", []]);
      expect(await call("control", stop)).toMatchObject({ outcome: "ok", undoable: false });
      expect(writes()).toHaveLength(1);

      expect((await call("undo", { change: stopped.change })).outcome).toBe("ok");
      expect(await status()).toMatch(/^running/);
    },
  );
});

test("starting what runs does not redeploy it", async () => {
  const { call, writes } = await openDemoStack();
  expect(
    (await call("control", { action: "start", targets: WORKLOADS.map(([, name]) => name) })).outcome,
  ).toBe("ok");
  expect(writes()).toEqual([]);
});

test("an application's restart is confirmed by its deployment", async () => {
  const { call, sim } = await openDemoStack();
  expect(await call("control", { action: "restart", targets: ["shop"] })).toMatchObject({
    outcome: "ok",
    undoable: false,
  });
  expect(sim.state.deployments.at(-1)).toMatchObject({ restart_only: true, status: "finished" });
});

test("a database that reads running before and after a restart proves nothing", async () => {
  const { call, sim } = await openDemoStack();
  sim.inject({
    kind: "reply",
    status: 200,
    body: { message: "Database restarting request queued." },
    mutating: true,
  });
  expect(await call("control", { action: "restart", targets: ["shop-db"] })).toMatchObject({
    outcome: "accepted",
    verification: "unavailable",
  });
});

test("a stop that Coolify queues and never carries out is unverified", async () => {
  const { call, sim } = await openDemoStack();
  sim.inject({
    kind: "reply",
    status: 200,
    body: { message: "Application stopping request queued." },
    mutating: true,
  });
  expect(await call("control", { action: "stop", targets: ["shop"] })).toMatchObject({
    outcome: "unverified",
    verification: "mismatch",
  });
});

test("pruning a whole server along with a stop is planned", async () => {
  const { write } = await openDemoStack();
  expect((await write("coolify.stop_application", { uuid: "shop", docker_cleanup: true })).outcome).toBe(
    "planned",
  );
});

test("a backup waits for its own execution, and needs a schedule", async () => {
  const { call } = await openDemoStack();
  const result = await call("control", { action: "backup", targets: ["shop-db"] });
  expect(result.outcome).toBe("ok");
  expect(result.data.bytes).toBeGreaterThan(0);
  expect(await call("control", { action: "backup", targets: ["cache"] })).toMatchObject({
    outcome: "refused",
    reason: "unsupported",
  });
});

describe("deleting an application", () => {
  test.each([
    ["4.0.0", {}, "keep volumes"],
    ["4.3.11", {}, "keep volumes"],
    ["4.3.11", { delete_volumes: true }, "delete volumes"],
  ])("on %s with %j removes only what was asked", async (version, options, words) => {
    const { write, apply, sim } = await openDemoStack({ version });
    const plan = await write("coolify.delete_application", { uuid: "blog", ...options });
    expect(plan.confirm).toContain(words);
    expect(await apply(plan)).toMatchObject({
      outcome: "ok",
      message: expect.stringContaining("does not prove"),
    });
    const nothing = {
      delete_volumes: false,
      delete_configurations: false,
      delete_connected_networks: false,
      docker_cleanup: false,
    };
    expect(sim.state.deletions).toMatchObject([{ name: "blog", ...nothing, ...options }]);
  });

  test("does not take a missing route for a missing application", async () => {
    const { write, apply, sim } = await openDemoStack();
    const plan = await write("coolify.delete_application", { uuid: "blog" });
    const noRoute = {
      kind: "reply",
      status: 404,
      body: { message: "Not found.", docs: "https://coolify.io/docs" },
    };
    sim.inject({ kind: "delay", ms: 50, mutating: true }).hit.then(() => sim.inject(noRoute));
    expect((await apply(plan)).outcome).toBe("unverified");
  });
});

describe("while the status lags", () => {
  test.each(WORKLOADS)("starting a(n) %s whose stop is pending is refused", async (_, name) => {
    const { call, sim } = await openDemoStack({ settleMs: 1000 });
    sim.state.stepMs = 60_000;
    const { change } = await call("control", { action: "stop", targets: [name], wait: 0 });
    expect(await call("control", { action: "start", targets: [name] })).toMatchObject({
      outcome: "refused",
      reason: "conflict",
      next: [{ tool: "changes", args: { change } }],
    });
  });

  test.each(WORKLOADS)("a(n) %s that is stopped and reads running is started", async (kind, name) => {
    const { call, sim, writes } = await openDemoStack({ statusLagMs: 20_000 });
    await call("control", { action: "stop", targets: [name], wait: 0 });
    sim.advance(100);
    expect((await call("control", { action: "start", targets: [name] })).outcome).toBe("ok");
    expect(writes()).toHaveLength(2);
    sim.settle();
    expect((await call("get", { target: sim[kind](name).uuid })).data.status).toMatch(/^running/);
  });

  test.each([
    ["application", "blog", "ok"],
    ["database", "cache", "refused"],
  ])("a(n) %s that runs and reads exited is not called stopped already", async (kind, name, outcome) => {
    const { call, sim } = await openDemoStack({ statusLagMs: 20_000 });
    sim[kind](name).status = "exited:unhealthy";
    await call("control", { action: "start", targets: [name], wait: 0 });
    sim.advance(100);
    const result = await call("control", { action: "stop", targets: [name] });
    expect(result.outcome).toBe(outcome);
    expect(result.message).not.toContain("already");
  });
});

test("a stop during a deployment warns that the deployment will start it again", async () => {
  const { call, sim } = await openDemoStack();
  sim.state.holdDeployments = "building";
  const { data } = await call("deploy", { targets: ["shop"], wait: 0 });
  expect((await call("control", { action: "stop", targets: ["shop"] })).data.warnings).toContainEqual(
    expect.stringContaining(data.deployment),
  );
});
