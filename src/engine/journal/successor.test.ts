import { expect, test } from "vitest";
import { caddyPrograms, startBackend } from "../../../test/support/caddy.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { openLiveStack } from "../../../test/support/live-stack.ts";
import { rowsOf } from "../../../test/support/stack.ts";

const refusal = (status) => ({ kind: "reply", status, body: { message: "No." }, mutating: true });

async function openWithChange() {
  const stack = await openDemoStack();
  const { call } = stack;
  const set = (REGION) => call("set_env", { targets: ["shop", "api"], set: { REGION } });
  await set("old");
  const { change } = await set("new");
  return {
    ...stack,
    change,
    undo: (id = change) => call("undo", { change: id }),
    look: () => call("changes", { change }),
    regions: () => ["shop", "api"].map((name) => stack.variable(name, "REGION")),
  };
}

test("an undo that upstream refuses leaves its change in force, and undoable", async () => {
  const { sim, call, change, undo, look, regions } = await openWithChange();
  sim.inject(refusal(403));
  expect((await undo()).outcome).toBe("failed");

  const { undoable, data } = await look();
  expect([undoable, data.undone_by]).toEqual([true, undefined]);
  expect(rowsOf((await call("changes")).data).find((row) => row.change === change).undoable).toBe(true);

  const second = await undo();
  expect([second.outcome, regions()]).toEqual(["ok", ["old", "old"]]);
  expect(await look()).toMatchObject({ undoable: false, data: { undone_by: second.change } });
  expect((await undo()).reason).toBe("conflict");
});

test("a half-done undo is finished by the same call, however often it breaks off, and sends nothing twice", async () => {
  const { sim, change, undo, look, regions, writes } = await openWithChange();
  const sent = writes().length;
  sim.inject({ ...refusal(500), skip: 1, times: 2 });

  const first = await undo();
  expect([first.outcome, regions()]).toEqual(["failed", ["new", "old"]]);
  expect(first.next).toContainEqual({ tool: "undo", args: { change } });
  const partly = await look();
  expect(partly).toMatchObject({ undoable: true, data: { unconfirmed_undo: first.change } });
  expect(partly.data.undone_by).toBeUndefined();

  expect((await undo()).outcome).toBe("failed");
  const last = await undo();
  expect([last.outcome, regions()]).toEqual(["ok", ["old", "old"]]);
  expect((await look()).data.undone_by).toBe(last.change);
  const api = sim.application("api").uuid;
  expect(
    writes()
      .slice(sent)
      .filter(({ path }) => path.includes(api)),
  ).toHaveLength(1);

  // The last attempt holds all the steps, so undoing it brings the whole change back.
  expect((await undo(first.change)).reason).toBe("conflict");
  expect([(await undo(last.change)).outcome, regions()]).toEqual(["ok", ["new", "new"]]);
  expect((await look()).undoable).toBe(true);
});

test.each([[["shop"]], [["shop", "api"]]])(
  "an inverse of several steps on %j can be finished after an attempt that got nowhere",
  async (targets) => {
    const { sim, call, apply, variable } = await openDemoStack();
    const { change } = await call("set_env", { targets, set: { REGION: "new" } });
    // Each variable goes in two steps, its preview twin first.
    sim.inject({ ...refusal(403), skip: targets.length * 2 - 1, times: 2 });
    expect((await call("undo", { change })).outcome).toBe("failed");
    expect((await apply(await call("undo", { change }))).outcome).toBe("failed");
    expect((await call("changes", { change })).data.unconfirmed_undo).toBeDefined();

    expect((await apply(await call("undo", { change }))).outcome).toBe("ok");
    expect(variable("shop", "REGION")).toBeUndefined();
  },
);

test("the rest of an undo does not overwrite newer work", async () => {
  const { sim, undo, regions } = await openWithChange();
  sim.inject({ ...refusal(500), skip: 1 });
  await undo();
  sim.env(sim.application("shop"), "REGION").value = "theirs";
  expect([(await undo()).reason, regions()]).toEqual(["stale", ["theirs", "old"]]);
});

test("an undo that may yet land is not repeated", async () => {
  const { sim, undo, writes } = await openWithChange();
  sim.inject({ kind: "drop", mutating: true });
  expect((await undo()).outcome).toBe("indeterminate");
  const sent = writes().length;
  expect(await undo()).toMatchObject({
    reason: "conflict",
    message: expect.stringContaining("not known yet"),
  });
  expect(writes()).toHaveLength(sent);
});

test("the rest of an undo can be a plan", async () => {
  const { sim, call, apply } = await openDemoStack();
  const stopped = await apply(await call("control", { action: "stop", targets: ["shop", "api", "blog"] }));
  const started = await call("control", { action: "start", targets: ["shop", "api", "blog"] });
  expect([stopped.outcome, started.outcome]).toEqual(["ok", "ok"]);

  sim.inject({ ...refusal(403), path: "/stop", skip: 1 });
  expect((await apply(await call("undo", { change: started.change }))).outcome).toBe("failed");
  const rest = await call("undo", { change: started.change });
  expect(rest.data.steps.rows).toHaveLength(2);
  expect((await apply(rest)).outcome).toBe("ok");
  expect(["shop", "api", "blog"].map((name) => sim.application(name).status)).toEqual(
    Array(3).fill(expect.stringMatching(/^exited/)),
  );
});

test.skipIf(caddyPrograms.length === 0).each([
  ["undo", (made) => ({ change: made.change })],
  ["write_operation", (_, undo) => ({ operation: "stack.resume_change", args: { change: undo.change } })],
])("%s finishes the undo of an expose whose DNS step failed", async (tool, argsFor) => {
  const { call, hetzner, caddy } = await openLiveStack();
  const to = (await startBackend("blog")).address;
  const made = await call("expose", { domain: "blog.example.com", to, via: "edge" });
  hetzner.cloud.inject({ ...refusal(500), body: { error: { code: "server_error", message: "No." } } });
  const undo = await call("undo", { change: made.change });
  expect([undo.outcome, (await caddy.fetch("blog.example.com")).text]).toEqual(["failed", ""]);

  expect((await call(tool, argsFor(made, undo))).outcome).toBe("ok");
  expect((await call("find", { query: "blog.example.com" })).data.rows).toEqual([]);
});
