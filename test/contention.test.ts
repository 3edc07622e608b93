import { describe, expect, test } from "vitest";
import { openCaddyUi } from "./support/caddyui.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { appRef, openHub } from "./support/hub.ts";
import { openStackIn } from "./support/stack.ts";

const REFUSAL = { kind: "reply", status: 403, body: { message: "Forbidden" } };

/** Starts `second` while the write of `first` is on its way, so that both were prepared on the same state. */
async function overlap(upstream, first, second) {
  const { hit } = upstream.inject({ kind: "delay", ms: 400, mutating: true });
  return Promise.all([first(), hit.then(second)]);
}

describe("a write that carries the whole record takes back no other", () => {
  test("CaddyUI's flags are merged", async () => {
    const { sim, write } = await openCaddyUi();
    const host = sim.addProxyHost({ domains: "shop.test" });
    const update = (fields) => () => write("update_proxy_host", { id: String(host.id), ...fields });
    const results = await overlap(sim, update({ notes: "new" }), update({ websocket_support: true }));
    expect(results).toMatchObject([{ outcome: "ok" }, { outcome: "ok" }]);
    expect(host).toMatchObject({ notes: "new", websocket_support: true });
  });

  test("a Hub app's form", async () => {
    const { hub, call } = await openHub();
    const form_fields = ["A", "B"].map((name) => ({ type: "text", label: name, env_variable: name }));
    const app = hub.addApp({ name: "shop", status: "stopped", form_fields });
    const set = (name) => () => call("set_env", { targets: [appRef("shop")], set: { [name]: "new" } });
    const [first, second] = await overlap(hub, set("A"), set("B"));
    expect([first.outcome, app.config.A]).toEqual(["ok", "new"]);
    expect([second.outcome, app.config.B]).toEqual(["ok", "new"]);
  });

  test("a Hub's link", async () => {
    const { hub, write } = await openHub();
    const link = hub.addLink({ title: "old", url: "https://old.test" });
    const edit = (fields) => () => write("hub.edit_link", { linkId: link.id, ...fields });
    const [, second] = await overlap(hub, edit({ title: "new" }), edit({ url: "https://new.test" }));
    expect(link.title).toBe("new");
    expect([second.outcome, link.url]).toEqual(["ok", "https://new.test"]);
  });

  test("nor does the undo of a link's edit", async () => {
    const { hub, write, undo } = await openHub();
    const link = hub.addLink({ title: "old", url: "https://old.test" });
    hub.inject({ kind: "drop", apply: true, mutating: true }).hit.then(() => {
      link.description = "by another";
    });
    const edit = await write("hub.edit_link", { linkId: link.id, title: "new" });
    expect((await undo(edit)).outcome).toBe("ok");
    expect(link).toMatchObject({ title: "old", description: "by another" });
  });
});

describe.each([
  { where: "the same process", second: (stack) => stack },
  { where: "another", second: ({ env }) => openStackIn(env) },
])("a repeat that reaches $where while the first call is still reading hides nothing", ({ second }) => {
  /** The first call's read of `path` is slow, and a second read of it is refused. */
  function spoil(sim, path) {
    const slow = sim.inject({ kind: "delay", ms: 400, method: "GET", path });
    return { slow: slow.hit, refuseNext: () => sim.inject({ ...REFUSAL, method: "GET", path }) };
  }
  const SET = { targets: ["api"], set: { LOG_LEVEL: "debug" }, request_id: "once" };

  test("with a request_id", async () => {
    const stack = await openDemoStack();
    const { sim, call } = stack;
    const { slow, refuseNext } = spoil(sim, "/envs");
    const first = call("set_env", SET);
    await slow;
    refuseNext();
    expect((await second(stack).call("set_env", SET)).change).toBe((await first).change);
  });

  test("of an apply", async () => {
    const stack = await openDemoStack();
    const { sim, write, apply } = stack;
    const plan = await write("coolify.delete_application", { uuid: "blog" });
    const { slow, refuseNext } = spoil(sim, sim.application("blog").uuid);
    const first = apply(plan);
    await slow;
    refuseNext();
    const [one, repeat] = await Promise.all([first, second(stack).apply(plan)]);
    expect(repeat).toMatchObject({ reason: "conflict", message: expect.stringContaining("already run") });
    expect(one.change).toBe(plan.change);
  });
});
