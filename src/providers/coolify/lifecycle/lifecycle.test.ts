import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { openScenario, PLACEMENT, SITE_IMAGE } from "../../../../test/support/site.ts";

const WORKLOADS = [
  ["application", "blog"],
  ["database", "shop-db"],
  ["service", "analytics"],
];

/** The demo data with no application that uses a database, so that interrupting one takes no plan. */
async function openUnwired(options) {
  const stack = await openDemoStack(options);
  for (const { sim } of stack.sim.state.applications) sim.envs.length = 0;
  return stack;
}

describe.each(["4.0.0", "4.3.11"])("control on %s", (version) => {
  test.each(WORKLOADS)(
    "stops a(n) %s without pruning its server, once, and undo starts it",
    async (kind, name) => {
      const { call, apply, sim, writes } = await openUnwired({ version });
      const status = async () => (await call("get", { target: sim[kind](name).uuid })).data.status;
      const stop = { action: "stop", targets: [name] };

      const stopped = await call("control", stop);
      expect([stopped.outcome, await status(), sim.state.dockerCleanups]).toEqual(["ok", "exited", []]);
      expect(await call("control", stop)).toMatchObject({ outcome: "ok", undoable: false });
      expect(writes()).toHaveLength(1);

      const undo = await call("undo", { change: stopped.change });
      const shipsHead = kind === "application" && version === "4.0.0";
      expect((shipsHead ? await apply(undo) : undo).outcome).toBe("ok");
      expect(await status()).toMatch(/^running/);
    },
  );
});

test("starting what runs does not redeploy it", async () => {
  const { call, writes } = await openUnwired();
  expect(
    (await call("control", { action: "start", targets: WORKLOADS.map(([, name]) => name) })).outcome,
  ).toBe("ok");
  expect(writes()).toEqual([]);
});

test("an application's restart is confirmed by its deployment", async () => {
  const { call, sim } = await openUnwired();
  expect(await call("control", { action: "restart", targets: ["shop"] })).toMatchObject({
    outcome: "ok",
    undoable: false,
  });
  expect(sim.state.deployments.at(-1)).toMatchObject({
    application_name: "shop",
    commit: sim.application("shop").sim.currentImage,
    status: "finished",
  });
});

test("a database that reads running before and after a restart proves nothing", async () => {
  const { call, sim } = await openUnwired();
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

test("restarting a service whose container's name is not a slug does not fail", async () => {
  const { call, run, sim } = await openScenario();
  const docker_compose_raw = `services:\n  actual_server:\n    image: ${SITE_IMAGE}:2.0\n`;
  await run("create_service", { ...PLACEMENT, name: "budget", docker_compose_raw, instant_deploy: true });
  const { outcome } = await call("control", { action: "restart", targets: ["budget"] });
  expect(["ok", "accepted"]).toContain(outcome);
  expect(sim.containersOf(sim.service("budget"))).toMatchObject([{ state: "running" }]);
});

test("a stop that Coolify queues and never carries out is unverified", async () => {
  const { call, sim } = await openUnwired();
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
  const { write } = await openUnwired();
  expect((await write("coolify.stop_application", { uuid: "shop", docker_cleanup: true })).outcome).toBe(
    "planned",
  );
});

test("a backup waits for its own execution, and needs a schedule", async () => {
  const { call } = await openUnwired();
  const result = await call("control", { action: "backup", targets: ["shop-db"] });
  expect(result.outcome).toBe("ok");
  expect(result.data.bytes).toBeGreaterThan(0);
  expect(await call("control", { action: "backup", targets: ["cache"] })).toMatchObject({
    outcome: "refused",
    reason: "unsupported",
  });
});

test("a schedule that names no S3 storage does not try to upload", async () => {
  const { write } = await openUnwired();
  await write("coolify.create_database_backup", { uuid: "shop-db", frequency: "hourly" });
  const args = { uuid: "shop-db", scheduled_backup_uuid: "hourly" };
  expect((await write("coolify.backup_database", args)).outcome).toBe("ok");
});

test("a backup whose upload fails is failed, in the result and in the report", async () => {
  const { call, write, apply, sim } = await openUnwired();
  const args = { uuid: "shop-db", scheduled_backup_uuid: sim.database("shop-db").sim.backups[0].uuid };
  await apply(
    await write("coolify.update_database_backup", { ...args, save_s3: true, s3_storage_uuid: "offsite" }),
  );
  expect((await write("coolify.backup_database", args)).outcome).toBe("ok");
  sim.state.s3Storages[0].sim.failure = "Access denied";
  sim.advance(1000);
  expect(await write("coolify.backup_database", args)).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("upload to S3 failed"),
    data: { untrusted_log: expect.stringContaining("Access denied") },
  });
  expect(JSON.stringify(await call("report", { topic: "backups" }))).toContain("was not uploaded to S3");
});

test.each([
  ["deploy", {}],
  ["set_env", { set: { A: "1" }, redeploy: true }],
])("%s of two databases or services is planned, since each loses its containers", async (tool, args) => {
  const { call, writes } = await openUnwired();
  const outcome = async (...targets) => (await call(tool, { targets, ...args, dry_run: true })).data.effect;
  expect(await outcome("shop-db")).toBe("write");
  expect(await outcome("shop", "api")).toBe("write");
  expect(await call(tool, { targets: ["shop-db", "analytics"], ...args })).toMatchObject({
    outcome: "planned",
    data: { dangers: ["Interrupts 2 resources."] },
  });
  expect(writes()).toEqual([]);
});

describe("deleting an application", () => {
  test.each([
    ["4.0.0", {}, "keep volumes"],
    ["4.3.11", {}, "keep volumes"],
    ["4.3.11", { delete_volumes: true }, "delete volumes"],
  ])("on %s with %j removes only what was requested", async (version, options, words) => {
    const { write, apply, sim } = await openUnwired({ version });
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

  test("is refused where Coolify would keep the volumes that it is asked to delete", async () => {
    const { write, sim } = await openUnwired();
    sim.application("blog").build_pack = "dockercompose";
    const args = { uuid: "blog", delete_volumes: true };
    expect((await write("coolify.delete_application", args)).outcome).toBe("planned");
    expect(await write("coolify.delete_application", { ...args, delete_configurations: true })).toMatchObject(
      {
        outcome: "refused",
        message: expect.stringContaining("Leave out delete_configurations"),
      },
    );
  });

  test("does not take a missing route for a missing application", async () => {
    const { write, apply, sim } = await openUnwired();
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
    const { call, sim } = await openUnwired({ settleMs: 1000 });
    sim.state.stepMs = 60_000;
    const { change } = await call("control", { action: "stop", targets: [name], wait: 0 });
    expect(await call("control", { action: "start", targets: [name] })).toMatchObject({
      outcome: "refused",
      reason: "conflict",
      next: [{ tool: "changes", args: { change } }],
    });
  });

  test.each([
    ["application", "blog"],
    ["service", "analytics"],
  ])("a(n) %s that has died and reads running is started", async (kind, name) => {
    const { call, sim, writes } = await openUnwired({ statusLagMs: 60_000, settleMs: 200 });
    const resource = sim[kind](name);
    const states = () => new Set(sim.containersOf(resource).map(({ state }) => state));
    for (const container of sim.containersOf(resource)) sim.hostOf(resource.sim.server).stop(container.name);
    // Only a check during the start tells a service's new containers from its old ones.
    sim.state.stepMs = 60_000;
    const { change } = await call("control", { action: "start", targets: [name], wait: 0 });
    await expect.poll(writes).toMatchObject([{ status: 200 }]);
    sim.settle();
    const result = await call("changes", { change });
    expect(result.outcome, result.message).toBe("ok");
    expect(states()).toEqual(new Set(["running"]));
  });

  test("a database that runs before its status says so is accepted, and ok once it does", async () => {
    const { call, sim } = await openUnwired({ statusLagMs: 300_000, settleMs: 50 });
    const cache = sim.database("cache");
    await call("control", { action: "stop", targets: ["cache"] });
    // Longer than the wait for a background job.
    const { change, ...early } = await call("control", { action: "start", targets: ["cache"], wait: 2 });
    expect(early).toMatchObject({ outcome: "accepted", verification: "pending" });
    expect(sim.containersOf(cache)).toMatchObject([{ state: "running" }]);
    sim.advance(300_000);
    expect((await call("changes", { change })).outcome).toBe("ok");
  });

  test("a status that never catches up leaves a start accepted", async () => {
    const { call } = await openUnwired({ statusLagMs: 300_000 });
    await call("control", { action: "stop", targets: ["cache"] });
    expect(await call("control", { action: "start", targets: ["cache"] })).toMatchObject({
      outcome: "accepted",
      verification: "unavailable",
    });
  });

  test.each([
    ["application", "blog", "ok"],
    ["database", "cache", "refused"],
  ])("a(n) %s that runs and reads exited is not called stopped already", async (kind, name, outcome) => {
    const { call, sim } = await openUnwired({ statusLagMs: 20_000 });
    sim[kind](name).status = "exited:unhealthy";
    await call("control", { action: "start", targets: [name], wait: 0 });
    sim.advance(100);
    const result = await call("control", { action: "stop", targets: [name] });
    expect(result.outcome).toBe(outcome);
    expect(result.message).not.toContain("already");
  });
});

test("a stop cancels the deployments that would start the application again", async () => {
  const { call, sim } = await openUnwired();
  const shop = sim.application("shop");
  sim.state.holdDeployments = "building";
  for (const force of [false, true]) await call("deploy", { targets: ["shop"], force, wait: 0 });
  const stop = await call("control", { action: "stop", targets: ["shop"] });
  sim.state.holdDeployments = false;
  sim.settle();
  expect([stop.outcome, stop.undoable, sim.containersOf(shop)]).toEqual(["ok", true, []]);
  expect(sim.state.deployments.slice(-2).map(({ status }) => status)).toEqual([
    "cancelled-by-user",
    "cancelled-by-user",
  ]);
});
