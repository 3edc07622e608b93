import { expect } from "vitest";
import { seedDemo } from "../../sandbox/robot/seed.ts";
import { robotConnection, startTestRobot } from "../support/robot.ts";
import { describeProvider } from "./harness.ts";

const SERVER = { server_number: "db-1" };
const IP = { ip: "198.51.100.21" };
const MAIN_IP = { ip: "198.51.100.11" };
const FAILOVER = { ip: "198.51.100.100" };
const NET = { net: "2001:db8:d:99::" };
const VSWITCH = { id: 50_001 };
const TEMPLATE = { id: 701 };
const LATER = { cancellation_date: "2099-01-31" };
const MAC = "02:00:00:00:00:01";
const RULES = {
  input: [
    { action: "accept", ip_version: "ipv4", protocol: "tcp", dst_port: "443", tcp_flags: "syn|ack&fin" },
  ],
  output: [{ action: "accept" }],
};

const planned = true;
const irreversible = true;

const firstKey = (sim) => ({ fingerprint: sim.state.keys[0].fingerprint });
const authorizedKeys = (sim) => ({ authorized_key: [firstKey(sim).fingerprint] });
const withServer = (fields) => (sim) => Object.assign(sim.server("db-1"), fields);
const withIp = (fields) => (sim) =>
  Object.assign(
    sim.state.ips.find(({ ip }) => ip === IP.ip),
    fields,
  );
const withSubnet = (fields) => (sim) =>
  Object.assign(
    sim.state.subnets.find(({ ip }) => ip === NET.net),
    fields,
  );
const withSeparateMac = withIp({ separate_mac: MAC });

function withSubnetMac(sim) {
  withSeparateMac(sim);
  withSubnet({ mac: MAC })(sim);
}

const cases = [
  ["rename_server", { ...SERVER, server_name: "a&b=c+d" }],
  ["reset_server", { ...SERVER, type: "power_long" }, { planned }],
  ["wake_server", SERVER, { given: withServer({ running: false }) }],
  [
    "activate_rescue",
    (sim) => ({ ...SERVER, os: "linux", keyboard: "de", ...authorizedKeys(sim) }),
    { planned },
  ],
  [
    "activate_linux",
    (sim) => ({ ...SERVER, dist: "Debian 13 base", lang: "en", ...authorizedKeys(sim) }),
    { planned },
  ],
  ["activate_vnc", { ...SERVER, dist: "Fedora-41", lang: "en_US" }, { planned }],
  ["activate_windows", { ...SERVER, lang: "de" }, { planned }],
  ...["rescue", "linux", "vnc", "windows"].map((kind) => [
    `deactivate_${kind}`,
    SERVER,
    { given: (sim) => sim.arm(sim.server("db-1"), kind) },
  ]),

  ["cancel_server", { ...SERVER, ...LATER, cancellation_reason: "Too expensive" }, { planned }],
  ["cancel_ip", { ...IP, ...LATER }, { planned }],
  ["cancel_subnet", { ...NET, ...LATER }, { planned }],
  [
    "withdraw_server_cancellation",
    SERVER,
    { given: withServer({ ...LATER, reservation_possible: true, reserved: true }), planned },
  ],
  ["withdraw_ip_cancellation", IP, { given: withIp(LATER), planned }],
  ["withdraw_subnet_cancellation", NET, { given: withSubnet(LATER), planned }],

  ["update_ip", { ...IP, traffic_warnings: false, traffic_daily: 7 }],
  ["update_subnet", { ...NET, traffic_monthly: 9 }],
  ["create_ip_mac", IP, { planned }],
  ["delete_ip_mac", IP, { given: withSeparateMac, planned, irreversible }],
  ["set_subnet_mac", { ...NET, mac: MAC }, { given: withSeparateMac, planned }],
  ["reset_subnet_mac", NET, { given: withSubnetMac, planned }],
  ["create_rdns", { ip: "2001:db8:d:11::2", ptr: "Bücher.example.com." }],
  ["set_rdns", { ...MAIN_IP, ptr: "mail.example.com" }],
  ["delete_rdns", MAIN_IP, { planned }],
  ["switch_failover", { ...FAILOVER, active_server_ip: "198.51.100.12" }, { planned }],
  ["unroute_failover", FAILOVER, { planned }],

  ["set_firewall", { ...SERVER, status: "active", filter_ipv6: true, rules: RULES }, { planned }],
  ["clear_firewall", SERVER, { planned }],
  ["create_firewall_template", { name: "web", rules: RULES }, { repeat: "acts again" }],
  ["update_firewall_template", { ...TEMPLATE, rules: RULES }, { planned }],
  ["delete_firewall_template", TEMPLATE, { planned }],

  ["create_vswitch", { name: "backup", vlan: 4020 }, { repeat: "acts again" }],
  ["update_vswitch", { ...VSWITCH, vlan: 4011 }, { planned }],
  ["cancel_vswitch", { ...VSWITCH, cancellation_date: "now" }, { planned, irreversible }],
  [
    "add_vswitch_servers",
    { ...VSWITCH, server: ["db-2", "db-3"] },
    { given: (sim) => sim.addServer({ name: "db-3" }) },
  ],
  ["remove_vswitch_servers", { ...VSWITCH, server: ["db-1", "db-2"] }, { planned }],

  ["create_key", (sim) => ({ name: "laptop", data: sim.publicKey() }), { repeat: "rejected" }],
  ["rename_key", (sim) => ({ ...firstKey(sim), name: "old" })],
  ["delete_key", firstKey, { planned }],

  [
    "order_server",
    (sim) => ({ product_id: "EX44", location: "HEL1", addon: ["primary_ipv4"], ...authorizedKeys(sim) }),
    { planned, irreversible },
  ],
  ["order_market_server", { product_id: 2_810_001, password: "{{generate}}" }, { planned, irreversible }],
  [
    "order_addon",
    { ...SERVER, product_id: "additional_ipv4", reason: "a virtual machine" },
    { planned, irreversible },
  ],
];

await describeProvider("robot", {
  async start() {
    const sim = await startTestRobot({ processMs: 20 });
    seedDemo(sim);
    const server = sim.server("db-1");
    server.bootKinds.push("windows");
    sim.addSubnet(server, { ip: NET.net });
    return { sim, connection: robotConnection(sim) };
  },
  // Robot cannot delete a vSwitch, only cancel it.
  state: ({ state }) => ({ ...state, vswitches: state.vswitches.filter((each) => !each.cancellation_date) }),
  volatile: ["id", "created_at", "calls", "resets", "lastArmed", "password"],
  checkRequests: (requests, { method, path }) =>
    expect(requests.filter(({ mutating }) => mutating)).toMatchObject([
      { method, route: path.replace("{server_number}", "{n}"), handled: true },
    ]),
  testLostMessages: true,
  cases,
});
