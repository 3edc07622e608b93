import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startTestCoolify } from "../../../test/support/coolify.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { openStack, openStackIn, rowsOf } from "../../../test/support/stack.ts";
import { LOCAL_AGENT, LOCAL_PERSON } from "../runtime/caller.ts";

const DEBUG = { targets: ["api"], set: { LOG_LEVEL: "debug" } };
const deleteBlog = (stack) => stack.write("coolify.delete_application", { uuid: "blog" });

describe("capability", () => {
  test.each([
    [null, undefined, "read", "full"],
    [null, "full", "full", "full"],
    ["write", undefined, "write", "full"],
    ["write", "full", "write", "full"],
    ["full", "read", "read", "read"],
  ])("server %s and connection %s give an agent %s and a person %s", async (server, own, agent, person) => {
    const { engine } = await openDemoStack({ capability: own }, { capability: server });
    const [connection] = engine.config.connections;
    expect([LOCAL_AGENT, LOCAL_PERSON].map((caller) => engine.capability(connection, caller))).toEqual([
      agent,
      person,
    ]);
  });

  test("a read connection beside a full one takes no write, and lends no secret", async () => {
    const [open, closed] = [await startTestCoolify(), await startTestCoolify({ seed: "other" })];
    const { call } = openStack({
      open: { provider: "coolify", url: open.url, token: open.token },
      closed: { provider: "coolify", url: closed.url, token: closed.token, capability: "read" },
    });
    const [mine, theirs] = [
      `open/application/${open.application("api").uuid}`,
      `closed/application/${closed.application("api").uuid}`,
    ];

    for (const args of [
      { targets: [mine, theirs], set: { LOG_LEVEL: "debug" } },
      { targets: [mine], set: { STOLEN: `{{${theirs}#env.JWT_SECRET}}` } },
    ]) {
      expect(await call("set_env", args)).toMatchObject({ outcome: "refused", reason: "capability" });
    }
    expect([...open.requests, ...closed.requests].filter(({ mutating }) => mutating)).toEqual([]);
  });

  test("at write, an agent can propose anything and destroy nothing", async () => {
    const stack = await openDemoStack({}, { capability: "write" });
    const plan = await deleteBlog(stack);
    expect(plan.message).toContain(`stackhand approve ${plan.change}`);
    expect(plan.next).toEqual([{ tool: "changes", args: { change: plan.change } }]);
    expect(await stack.apply(plan)).toMatchObject({ outcome: "refused", reason: "capability" });
    expect(stack.writes()).toEqual([]);
  });

  test.each([
    [{ deny: ["coolify.deploy_*"] }, "deploy", { targets: ["shop"] }],
    [{ deny: ["coolify.deploy_*"] }, "set_env", { ...DEBUG, redeploy: true }],
    [{ deny: ["*_logs"] }, "logs", { target: "shop" }],
    [{ deny: ["coolify.get_application"] }, "get", { target: "shop" }],
    [{ allow: ["coolify.get_version"] }, "find", {}],
    [{ allow: ["coolify.list_*"] }, "read_operation", { operation: "coolify.get_version" }],
  ])("%j binds %s", async (rules, tool, args) => {
    const { call, writes } = await openDemoStack(rules);
    expect(await call(tool, args)).toMatchObject({ outcome: "refused", reason: "capability" });
    expect(writes()).toEqual([]);
  });

  test("a destructive glob turns an ordinary write into a plan", async () => {
    const { call, writes } = await openDemoStack({ destructive: ["coolify.stop_*"] });
    expect(await call("control", { action: "stop", targets: ["shop"] })).toMatchObject({
      outcome: "planned",
    });
    expect(writes()).toEqual([]);
  });
});

describe("a plan", () => {
  test("changes nothing until its own next call is made, and runs once", async () => {
    const stack = await openDemoStack();
    const plan = await deleteBlog(stack);
    expect(plan).toMatchObject({
      outcome: "planned",
      undoable: false,
      confirm: expect.stringContaining("blog"),
    });
    expect(await stack.apply(plan, { confirm: "yes" })).toMatchObject({ reason: "confirmation_mismatch" });
    expect(stack.writes()).toEqual([]);

    expect(await stack.call(plan.next[0].tool, plan.next[0].args)).toMatchObject({
      outcome: "ok",
      change: plan.change,
    });
    expect(await stack.apply(plan)).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect(stack.writes()).toHaveLength(1);
  });

  test.each([
    ["its diff", ({ sim }) => Object.assign(sim.application("blog"), { fqdn: "https://news.example.com" })],
    [
      "its target's existence",
      ({ sim }) => sim.state.applications.splice(sim.state.applications.indexOf(sim.application("blog")), 1),
    ],
    [
      "the day",
      () => {
        vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000 });
        onTestFinished(() => vi.useRealTimers());
      },
    ],
  ])("is stale when %s has changed", async (_, disturb) => {
    const stack = await openDemoStack();
    const plan = await deleteBlog(stack);
    disturb(stack);
    expect(await stack.apply(plan)).toMatchObject({ outcome: "refused", reason: "stale" });
    expect(await stack.call("changes", { change: plan.change })).toMatchObject({
      outcome: "refused",
      reason: "stale",
    });
    expect(stack.writes()).toEqual([]);
  });

  test("does not run where the same name points at another upstream", async () => {
    const stack = await openDemoStack();
    const plan = await deleteBlog(stack);
    const elsewhere = await openDemoStack({}, { env: { STACKHAND_DATA_DIR: stack.env.STACKHAND_DATA_DIR } });
    expect(await elsewhere.apply(plan)).toMatchObject({ outcome: "refused", reason: "not_configured" });
    expect(elsewhere.writes()).toEqual([]);
  });

  test("is needed to interrupt several resources at once, but not to start them", async () => {
    const { call, apply, sim } = await openDemoStack();
    const targets = ["shop", "blog"];
    const plan = await call("control", { action: "stop", targets });
    expect(plan).toMatchObject({
      outcome: "planned",
      data: { dangers: ["Interrupts 2 resources at once."] },
    });
    expect((await apply(plan)).outcome).toBe("ok");
    expect((await call("control", { action: "start", targets })).outcome).toBe("ok");
    expect(sim.application("blog").status).toBe("running:healthy");
  });
});

describe("an ordinary write", () => {
  test("as a dry run stores nothing, and offers the real call", async () => {
    const { call, env, writes } = await openDemoStack();
    const result = await call("set_env", { ...DEBUG, dry_run: true });
    expect(result).toMatchObject({ outcome: "planned", next: [{ tool: "set_env", args: DEBUG }] });
    expect(rowsOf(result.data.diff)).toEqual([{ field: "LOG_LEVEL", before: "info", after: "debug" }]);
    expect([writes(), existsSync(env.STACKHAND_DATA_DIR)]).toEqual([[], false]);
  });

  test("is made once for one request id, which other arguments cannot reuse", async () => {
    const { call, writes } = await openDemoStack();
    const args = { ...DEBUG, request_id: "r1" };
    const [first, twin] = await Promise.all([call("set_env", args), call("set_env", args)]);
    const later = await call("set_env", { ...args, wait: 5 });
    expect([twin, later]).toEqual([first, first]);
    expect(await call("set_env", { ...args, set: { LOG_LEVEL: "warn" } })).toMatchObject({
      reason: "conflict",
    });
    expect(writes()).toHaveLength(1);
  });

  test("that outlasts its wait is accepted, goes on, and can be followed", async () => {
    const { call, sim, writes } = await openDemoStack();
    sim.state.holdDeployments = "in_progress";
    const result = await call("deploy", { targets: ["shop", "blog"], wait: 0.2 });
    expect(result).toMatchObject({ outcome: "accepted", verification: "pending" });
    expect(writes()).toHaveLength(1);

    sim.state.holdDeployments = false;
    expect(await call(result.next[0].tool, result.next[0].args)).toMatchObject({ outcome: "ok" });
    expect(writes()).toHaveLength(2);
  });

  test("names one target twice and acts on it once", async () => {
    const { call, ref, writes } = await openDemoStack();
    expect((await call("deploy", { targets: ["shop", ref("shop"), "shop.example.com"] })).outcome).toBe("ok");
    expect(writes()).toHaveLength(1);
  });

  test("is still reported truthfully when the journal fails after it was sent", async () => {
    const { call, engine, sim, variable } = await openDemoStack();
    const journal = await engine.journal();
    sim.inject({ kind: "delay", ms: 50, mutating: true }).hit.then(() => {
      vi.spyOn(journal, "record").mockRejectedValue(new Error("disk full"));
    });
    expect(await call("set_env", DEBUG)).toMatchObject({
      outcome: "ok",
      unchecked: [{ message: expect.stringContaining("disk full") }],
    });
    expect(variable("api", "LOG_LEVEL")).toBe("debug");
  });
});

describe("undo", () => {
  test("reverses a change once, and can itself be undone", async () => {
    const { call, variable } = await openDemoStack({}, { capability: "write" });
    const { change } = await call("set_env", DEBUG);
    const undo = await call("undo", { change });
    expect([undo.outcome, variable("api", "LOG_LEVEL")]).toEqual(["ok", "info"]);
    expect(await call("undo", { change })).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect(await call("changes", { change })).toMatchObject({
      undoable: false,
      data: { undone_by: undo.change },
    });

    await call("undo", { change: undo.change });
    expect(variable("api", "LOG_LEVEL")).toBe("debug");
    expect((await call("undo", { change })).outcome).toBe("ok");
  });

  test("leaves newer work alone", async () => {
    const { call, sim, variable } = await openDemoStack();
    const { change } = await call("set_env", DEBUG);
    sim.env(sim.application("api"), "LOG_LEVEL").value = "trace";
    expect(await call("undo", { change })).toMatchObject({ outcome: "refused", reason: "stale" });
    expect(variable("api", "LOG_LEVEL")).toBe("trace");
  });

  test("that upstream turned down can be tried again", async () => {
    const { call, sim } = await openDemoStack();
    const { change } = await call("set_env", DEBUG);
    sim.inject({ kind: "reply", status: 403, body: { message: "No." }, mutating: true });
    expect((await call("undo", { change })).outcome).toBe("failed");
    expect((await call("undo", { change })).outcome).toBe("ok");
  });

  test("puts back a value that only looks like a mask or a reference", async () => {
    const { call, sim, variable } = await openDemoStack();
    sim.addEnv(sim.application("api"), { key: "BANNER", value: "*** {{generate}}" });
    const { change } = await call("set_env", { targets: ["api"], set: { BANNER: "hello" } });
    expect((await call("undo", { change })).outcome).toBe("ok");
    expect(variable("api", "BANNER")).toBe("*** {{generate}}");
  });

  test("says why a change has none", async () => {
    const stack = await openDemoStack();
    const plan = await deleteBlog(stack);
    expect(await stack.call("undo", { change: plan.change })).toMatchObject({ reason: "conflict" });
    await stack.apply(plan);
    expect(await stack.call("undo", { change: plan.change })).toMatchObject({ reason: "unsupported" });
    expect(await stack.call("undo", { change: "chg_0" })).toMatchObject({ reason: "not_found" });
  });

  test("under another secret explains itself", async () => {
    const first = await openDemoStack();
    const { change } = await first.call("set_env", DEBUG);
    const { call } = openStackIn({ ...first.env, STACKHAND_SECRET: "another secret altogether" });
    expect(await call("undo", { change })).toMatchObject({
      reason: "store_unavailable",
      message: expect.stringContaining("STACKHAND_SECRET"),
    });
  });
});

test("the journal pages newest first, and narrows to a target", async () => {
  const { call } = await openDemoStack();
  const ids = [];
  for (let index = 0; index < 23; index++) {
    ids.unshift(
      (await call("set_env", { targets: [index < 2 ? "blog" : "api"], set: { PORT: String(index) } })).change,
    );
  }
  const first = await call("changes");
  const second = await call("changes", { cursor: first.cursor });
  expect([...first.data.rows, ...second.data.rows].map(([id]) => id)).toEqual(ids);
  expect([first.total, second.cursor]).toEqual([23, undefined]);
  expect((await call("changes", { target: "blog" })).data.rows.map(([id]) => id)).toEqual(ids.slice(-2));
});
