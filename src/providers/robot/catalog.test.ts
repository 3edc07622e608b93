import { describe, expect, test } from "vitest";
import { ROUTES } from "../../../sandbox/robot/index.ts";
import { openRobot } from "../../../test/support/robot.ts";
import { propertiesOf } from "../../provider-api/schema.ts";
import { provider } from "./provider.ts";

const routeOf = ({ method, path }) => `${method} ${path.replace("{server_number}", "{n}")}`;
const routesWhere = (holds) => provider.operations.filter(holds).map(routeOf).toSorted();

test("the catalog is Robot's route table", () => {
  expect(routesWhere(() => true)).toEqual(ROUTES.map(routeOf).toSorted());
  expect(new Set(provider.operations.map(({ id }) => id)).size).toBe(89);
  expect(routesWhere(({ effect }) => effect !== "read")).toEqual(
    ROUTES.filter(({ mutating }) => mutating)
      .map(routeOf)
      .toSorted(),
  );
});

test.each(provider.operations)("$id takes the parameters of its route", (operation) => {
  const { required, optional } = ROUTES.find((route) => routeOf(route) === routeOf(operation));
  const names = propertiesOf(operation.args)
    .map(([name]) => name)
    .filter((name) => !operation.path.includes(`{${name}}`) && name !== "power_state");
  expect(names.toSorted()).toEqual(
    [...required, ...optional].map((name) => name.replace("[]", "")).toSorted(),
  );
  expect(operation.id).toMatch(/^robot\.[a-z]+(_[a-z]+)+$/);
  expect(operation.keywords).toBeTruthy();
});

test("no operation loses its class", () => {
  expect(routesWhere(({ effect }) => effect === "destructive")).toEqual([
    "DELETE /failover/{ip}",
    "DELETE /firewall/template/{id}",
    "DELETE /firewall/{n}",
    "DELETE /ip/{ip}/mac",
    "DELETE /key/{fingerprint}",
    "DELETE /rdns/{ip}",
    "DELETE /subnet/{net}/mac",
    "DELETE /vswitch/{id}",
    "DELETE /vswitch/{id}/server",
    "POST /boot/{n}/linux",
    "POST /boot/{n}/rescue",
    "POST /boot/{n}/vnc",
    "POST /boot/{n}/windows",
    "POST /failover/{ip}",
    "POST /firewall/{n}",
    "POST /ip/{ip}/cancellation",
    "POST /server/{n}/cancellation",
    "POST /subnet/{net}/cancellation",
    "PUT /ip/{ip}/mac",
    "PUT /subnet/{net}/mac",
  ]);
  expect(routesWhere(({ billed }) => billed)).toEqual([
    "DELETE /ip/{ip}/cancellation",
    "DELETE /server/{n}/cancellation",
    "DELETE /subnet/{net}/cancellation",
    "POST /order/server/transaction",
    "POST /order/server_addon/transaction",
    "POST /order/server_market/transaction",
  ]);
});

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

const subnetOf = (sim) => sim.state.subnets.find(({ ip }) => ip === NET.net);
const ipOf = (sim) => sim.state.ips.find(({ ip }) => ip === IP.ip);
const key = (sim) => ({ fingerprint: sim.state.keys[0].fingerprint });
const keys = (sim) => ({ authorized_key: [key(sim).fingerprint] });

/** Arguments that first put the simulator into the state they need. */
const given = (prepare, args) => (sim) => {
  prepare(sim);
  return args;
};
const armed = (kind) => given((sim) => sim.arm(sim.server("db-1"), kind), SERVER);
const ordered = (kind) =>
  given(
    (sim) => {
      const order = { kind, id: "B1", placedAt: Date.now(), status: "ready", product: { id: "x" }, keys: [] };
      sim.state.orders.push(order);
    },
    { id: "B1" },
  );

/** A read that is missing here takes a server, or nothing. */
const READS = {
  get_ip: IP,
  get_ip_mac: IP,
  get_ip_cancellation: IP,
  get_rdns: MAIN_IP,
  get_failover: FAILOVER,
  get_subnet: NET,
  get_subnet_mac: NET,
  get_subnet_cancellation: NET,
  list_ips: { server_ip: MAIN_IP.ip },
  get_traffic: { type: "year", from: "2020-01", to: "2020-02", ip: [IP.ip, MAIN_IP.ip], subnet: [NET.net] },
  get_key: key,
  get_vswitch: VSWITCH,
  get_firewall_template: TEMPLATE,
  list_server_products: { max_price: 50, location: "HEL1" },
  get_server_product: { id: "EX44" },
  get_market_product: { id: 2_810_001 },
  get_server_order: ordered("server"),
  get_market_order: ordered("server_market"),
  get_addon_order: ordered("server_addon"),
};

const WRITES = {
  rename_server: { ...SERVER, server_name: "a&b=c+d" },
  reset_server: { ...SERVER, type: "power_long" },
  wake_server: given((sim) => Object.assign(sim.server("db-1"), { running: false }), SERVER),
  activate_rescue: (sim) => ({ ...SERVER, os: "linux", keyboard: "de", ...keys(sim) }),
  activate_linux: (sim) => ({ ...SERVER, dist: "Debian 13 base", lang: "en", ...keys(sim) }),
  activate_vnc: { ...SERVER, dist: "Fedora-41", lang: "en_US" },
  activate_windows: { ...SERVER, lang: "de" },
  deactivate_rescue: armed("rescue"),
  deactivate_linux: armed("linux"),
  deactivate_vnc: armed("vnc"),
  deactivate_windows: armed("windows"),
  cancel_server: { ...SERVER, ...LATER, cancellation_reason: "Too expensive" },
  cancel_ip: { ...IP, ...LATER },
  cancel_subnet: { ...NET, ...LATER },
  withdraw_server_cancellation: given(
    (sim) => Object.assign(sim.server("db-1"), LATER, { reservation_possible: true, reserved: true }),
    SERVER,
  ),
  withdraw_ip_cancellation: given((sim) => Object.assign(ipOf(sim), LATER), IP),
  withdraw_subnet_cancellation: given((sim) => Object.assign(subnetOf(sim), LATER), NET),
  update_ip: { ...IP, traffic_warnings: false, traffic_daily: 7 },
  update_subnet: { ...NET, traffic_monthly: 9 },
  create_ip_mac: IP,
  delete_ip_mac: given((sim) => Object.assign(ipOf(sim), { separate_mac: MAC }), IP),
  set_subnet_mac: given((sim) => Object.assign(ipOf(sim), { separate_mac: MAC }), { ...NET, mac: MAC }),
  reset_subnet_mac: given((sim) => {
    ipOf(sim).separate_mac = MAC;
    subnetOf(sim).mac = MAC;
  }, NET),
  create_rdns: { ip: "2001:db8:d:11::2", ptr: "Bücher.example.com." },
  set_rdns: { ...MAIN_IP, ptr: "mail.example.com" },
  delete_rdns: MAIN_IP,
  switch_failover: { ...FAILOVER, active_server_ip: "198.51.100.12" },
  unroute_failover: FAILOVER,
  set_firewall: { ...SERVER, status: "active", filter_ipv6: true, rules: RULES },
  clear_firewall: SERVER,
  create_firewall_template: { name: "web", rules: RULES },
  update_firewall_template: { ...TEMPLATE, rules: RULES },
  delete_firewall_template: TEMPLATE,
  create_vswitch: { name: "backup", vlan: 4020 },
  update_vswitch: { ...VSWITCH, vlan: 4011 },
  cancel_vswitch: { ...VSWITCH, cancellation_date: "now" },
  add_vswitch_servers: given((sim) => sim.addServer({ name: "db-3" }), {
    ...VSWITCH,
    server: ["db-2", "db-3"],
  }),
  remove_vswitch_servers: { ...VSWITCH, server: ["db-1", "db-2"] },
  create_key: (sim) => ({ name: "laptop", data: sim.publicKey() }),
  rename_key: (sim) => ({ ...key(sim), name: "old" }),
  delete_key: key,
  order_server: (sim) => ({ product_id: "EX44", location: "HEL1", addon: ["primary_ipv4"], ...keys(sim) }),
  order_market_server: { product_id: 2_810_001, password: "{{generate}}" },
  order_addon: { ...SERVER, product_id: "additional_ipv4", reason: "a virtual machine" },
};

async function setUp(example) {
  const robot = await openRobot({ processMs: 20 });
  const server = robot.sim.server("db-1");
  server.bootKinds.push("windows");
  robot.sim.addSubnet(server, { ip: NET.net });
  return { ...robot, args: typeof example === "function" ? example(robot.sim) : example };
}

/** The account, less the simulator's bookkeeping and whatever Robot makes up anew each time. */
function snapshot({ state }) {
  const passing = ["calls", "resets", "lastArmed", "password", "created_at", "id"];
  const vswitches = state.vswitches.filter(({ cancellation_date }) => !cancellation_date);
  return JSON.parse(
    JSON.stringify({ ...state, vswitches }, (name, value) => (passing.includes(name) ? undefined : value)),
  );
}

const named = provider.operations.map((operation) => ({ ...operation, name: operation.id.slice(6) }));

test.each(named.filter(({ effect }) => effect === "read"))("$id reads", async (operation) => {
  const { name, path } = operation;
  const { read, args, sim, writes } = await setUp(
    READS[name] ?? (path.includes("{server_number}") ? SERVER : {}),
  );
  expect(await read(name, args)).toMatchObject({ outcome: "ok" });
  expect(sim.state.calls[routeOf(operation)]).toBeDefined();
  expect(writes()).toEqual([]);
});

describe.each(named.filter(({ effect }) => effect !== "read"))("$id", (operation) => {
  const { name, undo: hasUndo } = operation;

  test(hasUndo ? "is confirmed, and undone" : "is confirmed", async () => {
    const { run, undo, args, sim } = await setUp(WRITES[name]);
    const before = snapshot(sim);
    const result = await run(name, args);
    expect(result).toMatchObject({ outcome: "ok", verification: "confirmed", undoable: Boolean(hasUndo) });
    expect(sim.state.calls[routeOf(operation)]).toHaveLength(1);
    expect(snapshot(sim)).not.toEqual(before);
    if (!hasUndo) return;
    expect(await undo(result)).toMatchObject({ outcome: "ok" });
    expect(snapshot(sim)).toEqual(before);
  });

  test("is confirmed after a lost reply, and not repeated", async () => {
    const { run, args, sim, writes } = await setUp(WRITES[name]);
    sim.inject({ kind: "drop", apply: true, mutating: true });
    expect(await run(name, args)).toMatchObject({ outcome: "ok", undoable: Boolean(hasUndo) });
    expect(writes()).toHaveLength(1);
  });

  test("is not confirmed after a lost request", async () => {
    const { run, args, sim, writes } = await setUp(WRITES[name]);
    sim.inject({ kind: "drop", mutating: true });
    expect(await run(name, args, { wait: 0 })).toMatchObject({ outcome: "indeterminate" });
    expect(writes()).toHaveLength(1);
  });
});
