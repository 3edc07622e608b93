import { describe, expect, test } from "vitest";
import { openRobot } from "../../../../test/support/robot.ts";
import { filterReply } from "./firewall-filter.ts";

const DB = { server_number: "db-1" };
const VSWITCH = { id: 50_001 };
const TCP = { action: "accept", ip_version: "ipv4", protocol: "tcp" };

describe("a firewall", () => {
  test("keeps what a call leaves out", async () => {
    const { run, sim } = await openRobot();
    const before = structuredClone(sim.server("db-1").firewall);
    expect((await run("set_firewall", { ...DB, status: "disabled" })).outcome).toBe("ok");
    expect(sim.server("db-1").firewall).toEqual({ ...before, status: "disabled" });
  });

  test("takes a template, and its own rules as they are read", async () => {
    const { run, read, sim, writes } = await openRobot();
    const args = { server_number: "db-2", status: "active" };
    expect((await run("set_firewall", { ...args, template_id: 701 })).outcome).toBe("ok");
    expect(sim.server("db-2").firewall).toEqual(sim.server("db-1").firewall);
    const { rules } = (await read("get_firewall", DB)).data;
    expect((await run("set_firewall", { ...args, rules })).outcome).toBe("ok");
    expect(writes()).toHaveLength(1);
  });

  test.each([
    [{ input: [] }, /all incoming/],
    [{ output: [] }, /no output rules/],
    [{ input: [{ ...TCP, dst_port: 443 }] }, /SSH.*keeps no state/],
    [{ input: [{ action: "discard" }, TCP] }, /SSH/],
    [{}, /server off.,The rules do not apply to IPv6/],
  ])("is planned with the lock-out by %j", async (rules, danger) => {
    const { write } = await openRobot();
    expect((await write("set_firewall", { ...DB, status: "active", rules })).data.dangers.join()).toMatch(
      danger,
    );
  });

  test("is pending while Robot works, and takes no second change meanwhile", async () => {
    const { run, call, sim } = await openRobot({ processMs: 600_000 });
    const { outcome, change } = await run("clear_firewall", DB, { wait: 0 });
    expect(outcome).toBe("accepted");
    expect(await run("set_firewall", { ...DB, status: "active" })).toMatchObject({ reason: "conflict" });
    sim.settle();
    expect((await call("changes", { change })).outcome).toBe("ok");
  });

  test("is neither applied nor undone over someone else's edit", async () => {
    const { write, apply, run, undo, sim } = await openRobot();
    const { firewall } = sim.server("db-1");
    const plan = await write("set_firewall", { ...DB, status: "disabled" });
    firewall.rules.input.pop();
    expect((await apply(plan)).reason).toBe("stale");
    const result = await run("set_firewall", { ...DB, status: "disabled" });
    firewall.rules.input.pop();
    expect((await undo(result)).reason).toBe("stale");
  });

  test.each([
    [
      { input: { 0: { action: "accept", src_ip: "192.0.2.1/32", name: null } } },
      [{ action: "accept", src_ip: "192.0.2.1" }],
    ],
    [[], []],
  ])("is understood with the rules %j", (rules, input) => {
    expect(filterReply.parse({ whitelist_hos: true, rules }).rules).toEqual({ input, output: [] });
  });
});

describe("a vSwitch", () => {
  test("is renamed at once, but a new VLAN is planned", async () => {
    const { write } = await openRobot();
    expect((await write("update_vswitch", { ...VSWITCH, name: "sync" })).outcome).toBe("ok");
    const { data } = await write("update_vswitch", { ...VSWITCH, vlan: 4011 });
    expect(data).toMatchObject({ effect: "destructive", affects: [expect.any(String), expect.any(String)] });
  });

  test("reports a server that could not join", async () => {
    const { run, call, sim } = await openRobot({ processMs: 600_000 });
    sim.addServer({ name: "db-3" });
    const { change } = await run("add_vswitch_servers", { ...VSWITCH, server: ["db-3"] }, { wait: 0 });
    sim.state.vswitches[0].members[2].status = "failed";
    expect(await call("changes", { change })).toMatchObject({
      outcome: "failed",
      message: expect.stringContaining("2400003"),
    });
  });

  test("that has come into use is not cancelled by an undo", async () => {
    const { run, undo } = await openRobot();
    const created = await run("create_vswitch", { name: "backup", vlan: 4020 });
    await run("add_vswitch_servers", { id: created.data.id, server: ["db-1"] });
    expect((await undo(created)).reason).toBe("stale");
  });
});

test("an IPv6 failover takes its target in any spelling", async () => {
  const { run, sim } = await openRobot();
  const { ip } = sim.addFailover(sim.server("db-1"), { ip: "2001:db8:f::" });
  expect((await run("switch_failover", { ip, active_server_ip: "2001:DB8:D:12:0:0:0:0" })).outcome).toBe(
    "ok",
  );
});
