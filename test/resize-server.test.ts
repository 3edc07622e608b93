import { describe, expect, test } from "vitest";
import { openHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { openLiveStack } from "./support/live-stack.ts";
import { POLL } from "./support/scenario.ts";
import { openStackIn, rowsOf } from "./support/stack.ts";
import { openWholeDemo } from "./support/whole-demo.ts";

const ID = "stack.resize_server";

async function open(server = {}) {
  const { sim, env, writes } = await openHetzner({ empty: true });
  const box = sim.addServer({ name: "box", server_type: "cx33", ...server });
  const stack = openStackIn(env);
  const plan = (args) => stack.write(ID, { server: "box", server_type: "cx43", ...args });
  return {
    ...{ ...stack, sim, box, plan },
    resize: async (args) => stack.apply(await plan(args)),
    resume: async ({ change }) => stack.apply(await stack.write("stack.resume_change", { change })),
    actions: () => writes().map(({ path }) => path.split("/").at(-1)),
  };
}

describe("on the demo", () => {
  test("the plan has the price and the downtime, and the result says which witness it has", async () => {
    const { write, apply, hetzner } = await openWholeDemo();
    const plan = await write(ID, { server: "shop.example.com", server_type: "CX43" });
    expect(plan.confirm).toBe("resize web-1 from cx33 to cx43");
    expect(plan.data.price.monthly.net).toBe("6.60");
    const dangers = plan.data.dangers.join(" ");
    expect(dangers).toContain("down for that time: admin.example.com, api.example.com, shop.example.com.");
    expect(dangers).toContain("Coolify itself runs on web-1");

    const result = await apply(plan);
    expect(result.outcome, result.message).toBe("ok");
    expect(result.unchecked).toEqual([
      { source: "probe", message: expect.stringContaining("only statuses") },
    ]);
    expect(hetzner.server("web-1")).toMatchObject({ status: "running", server_type: "cx43" });

    expect(JSON.stringify(result)).toMatch(/Running again: [^.]*shop, shop-db/);

    const dedicated = await write(ID, { server: "db-1", server_type: "cx43" });
    expect(dedicated).toMatchObject({ outcome: "refused", reason: "unsupported" });
  });
});

test("takes the next type of the line, and a snapshot that outlasts the undo", async () => {
  const { plan, resize, undo, sim, actions } = await open({ server_type: "cx23" });
  expect((await plan({ server_type: "smaller" })).message).toContain("has no smaller cx type");
  const result = await resize({ server_type: "Bigger", snapshot: true });
  expect(result.outcome, result.message).toBe("ok");
  expect(actions()).toEqual(["create_image", "shutdown", "change_type"]);
  expect((await plan({ server_type: "smaller" })).confirm).toBe("resize box from cx33 to cx23");
  expect((await undo(result)).outcome).toBe("ok");
  const snapshots = sim.project.images.filter(({ type }) => type === "snapshot");
  expect(snapshots).toMatchObject([{ description: "box before the resize to cx33" }]);
});

test("the disk is kept, and the undo is the same in reverse", async () => {
  const { resize, undo, box, actions } = await open();
  const result = await resize();
  expect(box).toMatchObject({ status: "running", server_type: "cx43", primary_disk_size: 80 });
  const undone = await undo(result);
  expect(undone.outcome, undone.message).toBe("ok");
  expect(box).toMatchObject({ status: "running", server_type: "cx33" });
  expect(actions()).toEqual(["shutdown", "change_type", "shutdown", "change_type"]);
});

test.each([
  ["a grown disk", {}, { upgrade_disk: true }, "grown disk"],
  ["a type that is no longer sold", { server_type: "cx22" }, {}, "cx22 is deprecated"],
])("the plan says that there is no way back from %s", async (_, server, args, why) => {
  const plan = await (await open(server)).plan(args);
  expect(plan.undoable).toBe(false);
  expect(String(plan.data.irreversible)).toContain(why);
});

test("a type that cannot work is refused before anything stops, also in an undo", async () => {
  const { plan, resize, call, sim, actions } = await open({ server_type: "cx23" });
  const withdraw = (type) => {
    const { locations } = sim.catalogue.server_types.find(({ name }) => name === type);
    for (const location of locations) location.available = false;
  };
  withdraw("cx53");
  const refusals = {
    cax21: "same architecture",
    cx22: "cx22 is deprecated in fsn1",
    cpx21: "cpx21 is not offered in fsn1",
    cx53: "cx53 is unavailable in fsn1",
    cx99: 'no server type "cx99". These fit: cx33, cx43,',
    cx23: "is a cx23 already",
  };
  for (const [server_type, cause] of Object.entries(refusals))
    expect(await plan({ server_type })).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(cause),
    });
  expect(actions()).toEqual([]);

  const { change } = await resize();
  withdraw("cx23");
  expect((await call("undo", { change })).message).toContain("cx23 is unavailable");
  expect(actions()).toHaveLength(2);
});

test("a smaller disk is refused", async () => {
  const result = await (await open()).plan({ server_type: "cx23" });
  expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining("at least 80 GB") });
});

test("a server that was off stays off, also after the undo", async () => {
  const { resize, undo, box } = await open({ status: "off" });
  const result = await resize();
  expect([result.outcome, box.status, box.server_type]).toEqual(["ok", "off", "cx43"]);
  expect([(await undo(result)).outcome, box.status, box.server_type]).toEqual(["ok", "off", "cx33"]);
});

test("if the change fails, the server is started again, and a resume stops it again", async () => {
  const { resize, resume, call, apply, sim, box, actions } = await open();
  sim.failNext("change_server_type");
  const failed = await resize();
  expect([failed.outcome, box.status, box.server_type]).toEqual(["failed", "running", "cx33"]);
  expect(actions()).toEqual(["shutdown", "change_type", "poweron"]);

  const resumed = await resume(failed);
  expect([resumed.outcome, box.status, box.server_type]).toEqual(["ok", "running", "cx43"]);

  sim.failNext("change_server_type");
  const undone = await apply(await call("undo", { change: resumed.change }));
  expect([undone.outcome, box.status, box.server_type]).toEqual(["failed", "running", "cx43"]);
});

test("the power of a server that ignores the shutdown is only cut on request", async () => {
  const { resize, resume, call, apply, box, actions } = await open({ sim: { ignoresShutdown: true } });
  const stuck = await resize();
  expect([stuck.outcome, box.status, actions()]).toEqual(["unverified", "running", ["shutdown"]]);

  const [{ tool, args }] = stuck.next;
  await apply(await call(tool, args));
  const resumed = await resume(stuck);
  expect([resumed.outcome, box.status, box.server_type]).toEqual(["ok", "running", "cx43"]);
});

test("is only ok once the sites that answered before answer again", async () => {
  const { write, apply, call, coolify } = await openLiveStack({ settings: { prod: { settleMs: 1000 } } });
  const answer = (name, answers) => Object.assign(coolify.application(name).sim, { answers });
  answer("api", 500);
  const plan = await write(ID, { server: "web", server_type: "cx43" });
  answer("shop", 502);
  const { change } = await apply(plan, { wait: 0 });
  const follow = (wait) => call("changes", { change, wait });
  await expect
    .poll(async () => (await follow(0)).message, POLL)
    .toContain("not back: shop.example.com, www.example.com.");

  answer("shop", 200);
  const result = await follow(60);
  expect(result.outcome, result.message).toBe("ok");
  expect(rowsOf(result.data.steps)[1].message).toMatch(
    /Answering again: .*shop.example.com, www.example.com/,
  );
});

test("without probes, an application that does not come back leaves it unverified", async () => {
  const { write, apply, coolify } = await openLiveStack({ env: { STACKHAND_PROBES: "off" } });
  const plan = await write(ID, { server: "web", server_type: "cx43" });
  coolify.application("api").status = "exited:unhealthy";
  const result = await apply(plan);
  expect(result).toMatchObject({ outcome: "unverified", message: expect.stringContaining("api (exited") });
  expect(result.next[0].tool).toBe("diagnose");
});

test.each(["running", "off"])(
  "killed at each step, a server that is %s ends as if undisturbed",
  async (status) => {
    const kills = await expectSameEndAfterEachKill(async () => {
      const world = await open({ status });
      const stateOf = () => [world.box.status, world.box.server_type, world.actions()];
      return { stack: world, plan: await world.plan(), stateOf };
    });
    expect(kills).toBe(2);
  },
);
