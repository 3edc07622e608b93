import { describe, expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { eventually } from "../../../../test/support/eventually.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

const SHOP = { targets: ["shop"] };
const NEW_COMMIT = "c".repeat(40);
const latest = (sim) => sim.state.deployments.at(-1);
const follow = ({ call }, { next }, tool) => call(tool, next.find((each) => each.tool === tool).args);

describe("deploy", () => {
  test.each(["4.0.0", "4.1.2", "4.2.0", "4.3.11"])(
    "on %s is a POST that forces only when asked",
    async (version) => {
      const { call, sim, writes } = await openDemoStack({ version });
      expect(await call("deploy", { ...SHOP, force: false })).toMatchObject({
        outcome: "ok",
        verification: "confirmed",
      });
      expect(latest(sim)).toMatchObject({ status: "finished", force_rebuild: false });
      await call("deploy", { ...SHOP, force: true });
      expect(latest(sim).force_rebuild).toBe(true);
      expect(writes().map(({ method }) => method)).toEqual(["POST", "POST"]);
    },
  );

  test("that fails to build gives the hidden line that explains it, and says that the old version serves", async () => {
    const stack = await openDemoStack();
    const result = await stack.call("deploy", { targets: ["admin"] });
    expect(result).toMatchObject({
      outcome: "failed",
      undoable: false,
      data: { previous_version_serves: true },
    });
    expect(result.data.untrusted_log).toContain("Cannot find module '../lib/export-csv'");
    expect(result.data.untrusted_log.split("\n").length).toBeLessThan(16);

    const log = await follow(stack, result, "logs");
    expect(log.outcome).toBe("ok");
    expect(JSON.stringify([result, log])).not.toContain(stack.variable("admin", "NPM_TOKEN"));
  });

  test("that fails with nothing running says that nothing serves", async () => {
    const { call, sim } = await openDemoStack();
    sim.application("admin").status = "exited:unhealthy";
    expect((await call("deploy", { targets: ["admin"] })).data.previous_version_serves).toBe(false);
  });

  test("that fails for a token without read:sensitive says why there is no log", async () => {
    const { call } = await openDemoStack({ abilities: ["read", "deploy"] });
    expect(await call("deploy", { targets: ["admin"] })).toMatchObject({
      outcome: "failed",
      unchecked: [{ source: "build log", message: expect.stringContaining("read:sensitive") }],
    });
  });

  test.each(["exits", "unhealthy"])(
    "that finishes and then %s fails, though the old status lingers",
    async (ending) => {
      const stack = await openDemoStack({ statusLagMs: 150, settleMs: 200 });
      stack.sim.server("web-1").settings.is_sentinel_enabled = false;
      const shop = stack.sim.application("shop");
      const previous = shop.sim.currentImage;
      Object.assign(shop.sim, { headCommit: NEW_COMMIT, nextDeployments: [ending] });

      const result = await stack.call("deploy", SHOP);
      expect(result).toMatchObject({
        outcome: "failed",
        undoable: true,
        message: expect.stringContaining("finished, but"),
      });
      expect((await follow(stack, result, "deploy")).outcome).toBe("ok");
      expect(shop.sim.currentImage).toBe(previous);
    },
  );

  test("of a stopped application waits out the stale status", async () => {
    const { call, sim } = await openDemoStack({ statusLagMs: 500, settleMs: 50 });
    sim.application("shop").status = "exited:unhealthy";
    expect((await call("deploy", SHOP)).outcome).toBe("ok");
  });

  test("that Coolify skips for a duplicate follows the real deployment, not the phantom id", async () => {
    const { call, sim } = await openDemoStack();
    sim.state.holdDeployments = "queued";
    const first = await call("deploy", { ...SHOP, wait: 0 });
    const second = await call("deploy", { ...SHOP, wait: 0 });
    expect(second.data.deployment).toBe(first.data.deployment);
    sim.state.holdDeployments = false;
    expect(await call("changes", { change: second.change })).toMatchObject({
      outcome: "ok",
      message: expect.stringContaining("skipped"),
    });
  });

  test.each([
    ["deploy", SHOP],
    ["control", { ...SHOP, action: "restart" }],
  ])("a full queue fails %s, whether Coolify says so or hands out a phantom id", async (tool, args) => {
    const { call, sim, writes } = await openDemoStack();
    sim.state.holdDeployments = "queued";
    sim.server("web-1").settings.deployment_queue_limit = 1;
    await call("deploy", { targets: ["api"], wait: 0 });
    expect(await call(tool, args)).toMatchObject({ outcome: "failed", reason: "rate_limited" });
    expect(writes()).toHaveLength(2);
  });

  test("a refusal inside a 200 is a failure", async () => {
    const { call, sim } = await openDemoStack();
    const body = {
      deployments: [{ message: "Unauthorized to deploy this application.", resource_uuid: "x" }],
    };
    sim.inject({ kind: "reply", status: 200, body, mutating: true });
    expect(await call("deploy", SHOP)).toMatchObject({ outcome: "failed", reason: "permission_denied" });
  });

  test("outlasts a moment in which Coolify cannot be read", async () => {
    const { call, sim } = await openDemoStack();
    sim.inject({ kind: "reply", status: 503, body: "", path: /\/deployments\/\w+$/, skip: 1, times: 4 });
    sim.state.stepMs = 100;
    expect((await call("deploy", SHOP)).outcome).toBe("ok");
  });

  test("on an unreachable server is refused, since Coolify would accept it", async () => {
    const { call, sim, writes } = await openDemoStack();
    sim.server("web-1").settings.is_reachable = false;
    expect(await call("deploy", SHOP)).toMatchObject({ outcome: "refused", reason: "conflict" });
    expect(writes()).toEqual([]);
  });

  test("with a deploy-only token sends a ref as it is, and claims nothing", async () => {
    const { call, ref, sim } = await openDemoStack({ abilities: ["deploy"] });
    const unchecked = { outcome: "accepted", verification: "unavailable", undoable: false };
    expect(await call("deploy", { targets: [ref("shop")] })).toMatchObject(unchecked);
    expect(latest(sim).application_name).toBe("shop");
    expect(await call("control", { action: "stop", targets: [ref("blog")] })).toMatchObject(unchecked);
    expect(await call("deploy", SHOP)).toMatchObject({ outcome: "refused", reason: "permission_denied" });
    expect(
      (await call("deploy", { targets: [`${ref("shop")},${sim.application("api").uuid}`] })).outcome,
    ).toBe("refused");
  });
});

describe("going back", () => {
  test("undo rolls back to the commit that served before, unless there was a later one", async () => {
    const { call, sim } = await openDemoStack();
    const { sim: shop } = sim.application("shop");
    const previous = shop.currentImage;
    shop.headCommit = NEW_COMMIT;
    const first = await call("deploy", SHOP);
    expect((await call("undo", { change: first.change })).outcome).toBe("ok");
    expect(shop.currentImage).toBe(previous);

    const second = await call("deploy", SHOP);
    shop.headCommit = "d".repeat(40);
    await call("deploy", SHOP);
    expect(await call("undo", { change: second.change })).toMatchObject({
      outcome: "refused",
      reason: "stale",
    });
  });

  test("rollback_to takes the start of a commit from the history, and refuses a mistyped one", async () => {
    const { call, sim } = await openDemoStack();
    const { commit } = rowsOf((await call("get", { target: "shop", view: "history" })).data).at(-1);
    expect(await call("deploy", { ...SHOP, rollback_to: "v1" })).toMatchObject({
      reason: "not_found",
      message: expect.stringContaining(commit),
    });
    const result = await call("deploy", { ...SHOP, rollback_to: commit.slice(0, 7) });
    expect(result).toMatchObject({
      outcome: "ok",
      data: { warnings: [expect.stringContaining("not pinned")] },
    });
    expect(sim.application("shop").sim.currentImage).toBe(commit);
  });

  test("before 4.3 there is none, and the version that has it is named", async () => {
    const { call } = await openDemoStack({ version: "4.2.0" });
    expect(await call("deploy", { ...SHOP, rollback_to: NEW_COMMIT })).toMatchObject({
      reason: "unsupported",
      message: expect.stringContaining("4.3.0"),
    });
    expect(await call("deploy", SHOP)).toMatchObject({ outcome: "ok", undoable: false });
  });

  test("no images is not taken as proof that there are none", async () => {
    const { read, sim } = await openDemoStack();
    sim.application("shop").sim.images = [];
    expect((await read("coolify.list_rollback_images", { uuid: "shop" })).data.note).toContain("may exist");
  });
});

describe("a tag", () => {
  test("that covers several is planned with them, and each is checked", async () => {
    const { call, apply, sim, ref } = await openDemoStack();
    sim.application("api").sim.nextDeployments.push("build_fails");
    const plan = await call("deploy", { tag: "storefront" });
    expect(plan).toMatchObject({ outcome: "planned", data: { affects: [ref("api"), ref("shop")] } });

    const result = await apply(plan);
    expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining("1 of 2") });
    expect(result.data.untrusted_log).toMatch(/^api:/);
  });

  test("that covers one is an ordinary write; an unknown one or a list is refused", async () => {
    const { call, sim } = await openDemoStack();
    sim.application("blog").sim.tags.push("content");
    expect((await call("deploy", { tag: "content" })).outcome).toBe("ok");
    expect(await call("deploy", { tag: "nothing" })).toMatchObject({
      outcome: "refused",
      reason: "not_found",
    });
    expect(await call("deploy", { tag: "content,storefront" })).toMatchObject({
      reason: "invalid_arguments",
    });
  });

  test("whose queue fills up midway is not sent again, and reports what was deployed", async () => {
    const { call, apply, sim, writes } = await openDemoStack();
    sim.state.holdDeployments = "queued";
    sim.server("web-1").settings.deployment_queue_limit = 1;
    const { change } = await apply(await call("deploy", { tag: "storefront" }), { wait: 0 });
    sim.state.holdDeployments = false;
    const result = await call("changes", { change });
    expect(result.outcome).toBe("failed");
    expect(result.data.resources.map((resource) => resource.result).sort()).toEqual(["confirmed", "failed"]);
    expect(writes()).toHaveLength(1);
  });
});

describe("cancel", () => {
  test.each(["4.0.0", "4.3.6", "4.3.11"])(
    "works on %s, whatever status Coolify answers with",
    async (version) => {
      const { call, write, sim } = await openDemoStack({ version });
      sim.state.holdDeployments = "in_progress";
      const deploy = await call("deploy", { ...SHOP, wait: 0 });
      const [live] = rowsOf((await call("find", { kind: "deployment" })).data);

      expect((await write("coolify.cancel_deployment", { uuid: live.ref })).outcome).toBe("ok");
      expect(latest(sim).status).toBe("cancelled-by-user");
      await eventually(async () =>
        expect((await call("changes", deploy.next[0].args)).message).toContain("was cancelled"),
      );
    },
  );

  test("of a finished deployment is refused", async () => {
    const { write, sim } = await openDemoStack();
    const result = await write("coolify.cancel_deployment", { uuid: latest(sim).deployment_uuid });
    expect(result).toMatchObject({ outcome: "refused", reason: "conflict" });
  });
});
