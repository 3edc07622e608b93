import { describe, expect, test } from "vitest";
import { openRobot } from "../../../../test/support/robot.ts";
import { rowsOf } from "../../../../test/support/stack.ts";
import { CallScope } from "../../../engine/runtime/call-scope.ts";
import { LOCAL_AGENT } from "../../../engine/runtime/caller.ts";
import { provider } from "../provider.ts";

const TCP = { action: "accept", ip_version: "ipv4", protocol: "tcp" };
const FAILOVER = { ip: "198.51.100.100" };
const TO_STANDBY = { ...FAILOVER, active_server_ip: "198.51.100.12" };

describe("the exposure of a server with an active firewall", () => {
  async function reportWith(facts) {
    const { call, sim } = await openRobot();
    Object.assign(sim.server("db-1").firewall, facts);
    const { data, unchecked } = await call("report", { topic: "exposure" });
    const findings = rowsOf(data.findings).filter(({ name }) => name === "db-1");
    return { findings: findings.map(({ risk, finding }) => `${risk}: ${finding}`), unchecked };
  }
  const SSH = "medium: Its firewall lets everyone reach the port of SSH.";

  test("is every port over IPv6, unless that is filtered", async () => {
    expect((await reportWith({ filter_ipv6: false })).findings).toEqual([
      "high: Its firewall lets everyone reach every port over IPv6.",
      SSH,
    ]);
    expect((await reportWith({ filter_ipv6: true })).findings).toEqual([SSH]);
  });

  test("counts a rule for IPv6 that follows one which discards IPv4", async () => {
    const input = [
      { action: "discard", ip_version: "ipv4" },
      { ...TCP, ip_version: "ipv6", dst_port: "22" },
    ];
    expect((await reportWith({ filter_ipv6: true, rules: { input, output: [] } })).findings).toEqual([SSH]);
  });

  test("is unknown while Robot applies a change", async () => {
    expect(await reportWith({ status: "in process" })).toMatchObject({
      findings: [],
      unchecked: [{ message: expect.stringContaining("applying a change") }],
    });
  });
});

test("a firewall whose reply has no rules is turned on, and still lets the server answer", async () => {
  const { run, read, undo, sim } = await openRobot();
  const server = { server_number: "db-2" };
  expect((await read("get_firewall", server)).data).not.toHaveProperty("rules");
  const result = await run("set_firewall", { ...server, status: "active", rules: { input: [TCP] } });
  expect(result.outcome, result.message).toBe("ok");
  expect(sim.server("db-2").firewall.rules.output).toMatchObject([{ action: "accept" }]);
  expect((await undo(result)).outcome).toBe("ok");
  expect(sim.server("db-2").firewall.rules).toEqual({ input: [], output: [] });
});

test("a template has the dangers of its rules, and its renaming has none", async () => {
  const { write, sim } = await openRobot();
  const [template] = sim.state.firewallTemplates;
  Object.assign(template, { filter_ipv6: true, rules: { input: [{ ...TCP, dst_port: "443" }], output: [] } });
  const set = async (args) =>
    (await write("set_firewall", { server_number: "db-2", status: "active", ...args })).data;
  const { dangers } = await set({ template_id: template.id });
  expect(dangers.join()).toMatch(/admits SSH.*admits IPv6.*no output rules/);
  expect((await set({ filter_ipv6: true, rules: template.rules })).dangers).toEqual(dangers);
  expect((await write("update_firewall_template", { id: template.id, name: "web" })).outcome).toBe("ok");
  expect((await write("update_firewall_template", { id: template.id, rules: { input: [] } })).outcome).toBe(
    "planned",
  );
});

test.each(["processing", "in process"])("a vSwitch member that reads %s is waited for", async (status) => {
  const { run, call, sim } = await openRobot({ processMs: 600_000 });
  sim.addServer({ name: "db-3" });
  const { outcome, change } = await run("add_vswitch_servers", { id: 50_001, server: ["db-3"] }, { wait: 0 });
  expect(outcome).toBe("accepted");
  const member = sim.state.vswitches[0].members[2];
  member.status = status;
  expect((await run("update_vswitch", { id: 50_001, name: "sync" })).outcome).toBe("refused");
  member.status = "ready";
  expect((await call("changes", { change })).outcome).toBe("ok");
});

describe("a failover switch", () => {
  test("is waited for beyond the connection's timeout", async () => {
    const { run, writes } = await openRobot({ failoverMs: 2000, settings: { timeoutMs: 1500 } });
    expect(await run("switch_failover", TO_STANDBY)).toMatchObject({
      outcome: "ok",
      verification: "confirmed",
    });
    expect(writes()).toMatchObject([{ status: 200 }]);
  });

  test("to no server is not planned", async () => {
    const { write } = await openRobot();
    const result = await write("switch_failover", { ...FAILOVER, active_server_ip: "198.51.100.21" });
    expect(result).toMatchObject({ outcome: "refused", reason: "not_found" });
  });

  test("goes ahead while the server list is throttled", async () => {
    const { run } = await openRobot({ limits: { "GET /server": 0 } });
    expect((await run("switch_failover", TO_STANDBY)).outcome).toBe("ok");
  });
});

test("traffic warnings name their end, and are refused once Robot has none", async () => {
  const { write, sim, writes } = await openRobot();
  const set = (traffic_daily) => write("update_ip", { ip: "198.51.100.21", traffic_daily });
  expect((await set(7)).data.warnings).toEqual([expect.stringContaining("2027-01-12")]);
  sim.state.settings.trafficWarnings = false;
  expect(await set(8)).toMatchObject({ outcome: "refused", reason: "unsupported" });
  expect(writes()).toHaveLength(1);
});

test.each([
  ["reset_server", { server_number: "2400002", type: "sw" }],
  ["reset_server", { server_number: "2400002", type: "power", power_state: "off" }],
  ["activate_rescue", { server_number: "2400002", os: "linux" }],
  ["cancel_server", { server_number: "2400002", cancellation_date: "now" }],
  ["set_firewall", { server_number: "2400002", status: "active", rules: { input: [] } }],
  ["remove_vswitch_servers", { id: 50_001, server: ["2400002"] }],
  ["create_ip_mac", { ip: "198.51.100.22" }],
  ["switch_failover", { ...FAILOVER, active_server_ip: "198.51.100.11" }],
  ["unroute_failover", FAILOVER],
])("%s interrupts the server that answers", async (name, args) => {
  const { engine, sim } = await openRobot();
  sim.addIp(sim.server("db-2"), { ip: "198.51.100.22" });
  Object.assign(sim.state.failovers[0], { active_server_ip: "198.51.100.12" });
  const scope = new CallScope(engine, { caller: LOCAL_AGENT });
  const { prepare } = provider.operations.find(({ id }) => id === `robot.${name}`);
  expect(await prepare(scope.context(await scope.connect("metal")), args)).toMatchObject({
    interrupts: true,
    target: "metal/dedicated_server/2400002",
  });
});
