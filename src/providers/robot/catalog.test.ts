import { expect, test } from "vitest";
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

test("no operation loses its effect or its billed flag", () => {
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

const key = (sim) => ({ fingerprint: sim.state.keys[0].fingerprint });
const ordered = (kind) => (sim) => {
  const order = { kind, id: "B1", placedAt: Date.now(), status: "ready", product: { id: "x" }, keys: [] };
  sim.state.orders.push(order);
  return { id: order.id };
};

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

const reads = provider.operations.filter(({ effect }) => effect === "read");

test.each(reads)("$id reads", async (operation) => {
  const { read, sim, writes } = await openRobot();
  sim.server("db-1").bootKinds.push("windows");
  sim.addSubnet(sim.server("db-1"), { ip: NET.net });
  const name = operation.id.replace("robot.", "");
  const example = READS[name] ?? (operation.path.includes("{server_number}") ? SERVER : {});
  const args = typeof example === "function" ? example(sim) : example;

  expect(await read(name, args)).toMatchObject({ outcome: "ok" });
  expect(sim.state.calls[routeOf(operation)]).toBeDefined();
  expect(writes()).toEqual([]);
});
