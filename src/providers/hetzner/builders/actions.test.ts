import { expect, test } from "vitest";
import { openHetzner } from "../../../../test/support/hetzner.ts";
import { openStackIn } from "../../../../test/support/stack.ts";

const ORDER = { name: "db", server_type: "cx23", image: "debian-13", networks: ["internal"] };
const LOST = { kind: "drop", apply: true, mutating: true };
const ERROR_AFTER_ACTING = { kind: "reply", status: 500, apply: true, mutating: true };
const NOW = { wait: 0 };

const follow = ({ call }, { next: [{ tool, args }] }) => call(tool, args);
const polls = (host) =>
  host.requests.filter(({ query }) => query.id).map(({ query }) => [query.id].flat().length);

test.each([
  ["action", "stop_server", "poweroff_server", { id: "web-2" }],
  ["actions", "apply_firewall", "add_firewall_rule", { id: "web", port: "8080" }],
  ["next_actions", "attach_to_network", "create_server", ORDER],
  ["action on the second host", "create_snapshot", "create_storage_box_snapshot", { id: "backups" }],
])("a write waits for its %s, and another process resumes it", async (_, command, name, args) => {
  const { sim, run, env, engine, writes } = await openHetzner();
  const hold = sim.holdNext(command);
  const result = await run(name, args, { wait: 1 });
  expect(result).toMatchObject({ outcome: "accepted", message: expect.stringContaining(command) });
  await engine.close();
  hold.release();
  expect(await follow(openStackIn(env), result)).toMatchObject({ outcome: "ok", verification: "confirmed" });
  expect(writes()).toHaveLength(1);
  expect(polls(name.includes("storage_box") ? sim.cloud : sim.account)).toEqual([]);
});

test("Actions are read 25 at a time", async () => {
  const { sim, run } = await openHetzner();
  for (let index = 0; index < 30; index++)
    sim.addServer({ name: `n${index}`, labels: { env: "production" } });
  expect((await run("add_firewall_rule", { id: "web", port: "8080" })).outcome).toBe("ok");
  expect(polls(sim.cloud).slice(0, 2).toSorted()).toEqual([25, 8]);
});

test.each([
  ["a reply", undefined],
  ["a lost reply", LOST],
])("a failed create names the billed server that it left, after %s", async (_, fault) => {
  const { sim, run, undo } = await openHetzner();
  sim.failNext("create_server", { message: "" });
  if (fault) sim.cloud.inject(fault);
  const result = await run("create_server", ORDER);
  expect(result).toMatchObject({ outcome: "failed", undoable: true });
  expect(result.message).toContain(`prod/server/${sim.server("db").id}, and is billed until it is deleted`);
  expect((await undo(result)).outcome).toBe("ok");
  expect(sim.project.servers).toHaveLength(2);
});

test("a server that is still initializing after its Actions is waited for", async () => {
  const hetzner = await openHetzner({ settings: { settleMs: 5000 } });
  hetzner.sim.stayInitializing(60_000);
  const result = await hetzner.run("create_server", ORDER, { wait: 1 });
  expect(result).toMatchObject({ outcome: "accepted", message: expect.stringContaining("is initializing") });
  hetzner.sim.advance(60_000);
  expect(await follow(hetzner, result)).toMatchObject({ outcome: "ok", data: { status: "running" } });
});

test.each([
  ["a reply", undefined],
  ["a 500", ERROR_AFTER_ACTING],
])("a guest that ignores shutdown is reported with a power-off in next, after %s", async (_, fault) => {
  const hetzner = await openHetzner();
  hetzner.sim.ignoreShutdown(hetzner.sim.server("web-2"));
  if (fault) hetzner.sim.cloud.inject(fault);
  const result = await hetzner.call("control", { targets: ["web-2"], action: "stop" });
  expect(result).toMatchObject({
    outcome: "unverified",
    message: expect.stringContaining("has not shut down"),
  });
  expect((await hetzner.apply(await follow(hetzner, result))).outcome).toBe("ok");
  expect(hetzner.sim.server("web-2").status).toBe("off");
});

test("a server that is being shut down is not reported as started", async () => {
  const { sim, write } = await openHetzner();
  sim.holdNext("shutdown_server");
  await write("shutdown_server", { id: "web-2" }, NOW);
  expect(await write("poweron_server", { id: "web-2" })).toMatchObject({
    outcome: "refused",
    reason: "conflict",
  });
});

test("an Action with an unexpected name makes the outcome unknown", async () => {
  const { sim, run } = await openHetzner();
  sim.cloud.inject(ERROR_AFTER_ACTING).hit.then(() => {
    sim.project.actions.at(-1).command = "renamed_upstream";
  });
  const result = await run("reset_server", { id: "web-2" });
  expect(result).toMatchObject({
    outcome: "indeterminate",
    message: expect.stringContaining("renamed_upstream"),
  });
});

test("an earlier Action of the same name does not confirm a lost request", async () => {
  const { sim, run } = await openHetzner();
  await run("reset_server", { id: "web-2" });
  sim.cloud.inject({ ...ERROR_AFTER_ACTING, apply: false });
  expect((await run("reset_server", { id: "web-2" })).outcome).toBe("failed");
});

test("an Action that ends during the read-back of a lost reply is seen", async () => {
  const { sim, run } = await openHetzner();
  const hold = sim.holdNext("enable_backup");
  sim.cloud.inject(ERROR_AFTER_ACTING);
  sim.cloud.inject({ kind: "delay", ms: 200, path: "/actions" }).hit.then(() => hold.release());
  expect((await run("enable_server_backup", { id: sim.addServer({ name: "db" }).id })).outcome).toBe("ok");
});

test("waiting backs off, with one request for each poll", async () => {
  const { sim, run } = await openHetzner();
  sim.holdNext("stop_server");
  await run("poweroff_server", { id: "web-2" }, { wait: 3 });
  const waiting = sim.cloud.requests.slice(sim.cloud.requests.findIndex(({ mutating }) => mutating) + 1);
  expect(new Set(waiting.map(({ route }) => route))).toEqual(new Set(["/actions"]));
  expect(waiting.length).toBeLessThan(10);
});

test.each([
  ["firewall", { name: "new" }, "add_firewall_rule", { port: "80" }],
  [
    "network",
    { name: "new", ip_range: "10.0.0.0/16" },
    "add_network_subnet",
    { type: "cloud", network_zone: "eu-central" },
  ],
])("undo does not delete a %s that has been filled since", async (kind, args, edit, more) => {
  const { run, undo } = await openHetzner();
  const created = await run(`create_${kind}`, args);
  expect((await run(edit, { id: created.data.ref, ...more })).outcome).toBe("ok");
  expect(await undo(created)).toMatchObject({ outcome: "refused", reason: "stale" });
});
