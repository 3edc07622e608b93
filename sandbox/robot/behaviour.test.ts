import { expect, test } from "vitest";
import { setUp } from "./test-client.ts";

test("boot fields turn from choices into values, and a GET shows the password", async () => {
  const { send } = await setUp();
  expect((await send("GET /boot/1/rescue")).json.rescue).toMatchObject({
    os: ["linux", "vkvm"],
    active: false,
  });
  const { password } = (await send("POST /boot/1/rescue", "os=linux")).json.rescue;
  expect(password).toHaveLength(14);
  expect((await send("GET /boot/1")).json.boot.rescue).toMatchObject({ os: "linux", active: true, password });
  expect((await send("POST /boot/1/linux", "dist=Debian+12+base&lang=en")).code).toBe("BOOT_BLOCKED");
  await send("DELETE /boot/1/rescue");
  expect((await send("GET /boot/1/rescue/last")).json.rescue).toMatchObject({ active: false, password });
});

test("power toggles, and a boot with an installer armed wipes the disks once", async () => {
  const { robot, server, send } = await setUp();
  robot.arm(server, "linux");
  await send("POST /reset/1", "type=power");
  expect(server).toMatchObject({ running: false, wipes: [] });
  await send("POST /reset/1", "type=power");
  await send("POST /reset/1", "type=hw");
  expect(server).toMatchObject({ running: true, bootedFrom: "disk", wipes: [{ kind: "linux" }] });
});

test("a firewall change replaces everything and locks while in process", async () => {
  const { robot, send } = await setUp();
  const rule = "status=active&rules[input][0][action]=accept&rules[input][0][dst_port]=22";
  expect((await send("POST /firewall/1", `${rule}&rules[input][0][protocol]=tcp`)).status).toBe(400);
  expect((await send("POST /firewall/1", rule)).json.firewall.status).toBe("in process");
  expect((await send("DELETE /firewall/1")).code).toBe("FIREWALL_IN_PROCESS");
  robot.settle();
  expect((await send("GET /firewall/1")).json.firewall).toMatchObject({
    status: "active",
    whitelist_hos: false,
    rules: { input: [{ dst_port: "22", src_ip: null }], output: [] },
  });
  expect((await send("DELETE /firewall/1")).json.firewall.rules).toEqual({});
});

test("a vSwitch has no wrapper, and its DELETEs take a body", async () => {
  const { robot, send } = await setUp();
  const path = `/vswitch/${(await send("POST /vswitch", "name=lan&vlan=4001")).json.id}`;
  expect(await send(`POST ${path}/server`, "server[]=1")).toEqual({ status: 200 });
  expect((await send(`DELETE ${path}/server`, "server[]=1")).code).toBe("VSWITCH_IN_PROCESS");
  robot.settle();
  expect((await send(`GET ${path}`)).json.server).toMatchObject([{ server_number: 1, status: "ready" }]);
  await send(`DELETE ${path}/server`, "server[]=1");
  robot.settle();
  await send(`DELETE ${path}`, "cancellation_date=now");
  expect((await send(`GET ${path}`)).json).toMatchObject({ server: [], cancelled: true });
});

test("the cancellation date of an IP comes in either spelling", async () => {
  const { robot, server, send } = await setUp();
  const path = `/ip/${robot.addIp(server).ip}/cancellation`;
  const cancelled = await send(`POST ${path}`, "cancellation_date=2999-01-31");
  expect(cancelled.json.cancellation["cancellation-date"]).toBe("2999-01-31");
  robot.state.settings.cancellationDateKey = "cancellation_date";
  expect((await send(`DELETE ${path}`)).json.cancellation.cancellation_date).toBeNull();
  expect((await send(`GET /ip/${server.server_ip}/cancellation`)).code).toBe("CONFLICT");
});

test("a key is stored once, and PUT only creates a PTR record", async () => {
  const { robot, server, send } = await setUp();
  const body = String(new URLSearchParams({ name: "ops", data: robot.publicKey() }));
  const { fingerprint } = (await send("POST /key", body)).json.key;
  expect((await send("POST /key", body)).code).toBe("KEY_ALREADY_EXISTS");
  expect(await send(`DELETE /key/${fingerprint}`)).toEqual({ status: 200 });

  const path = `/rdns/${server.server_ipv6_net}2`;
  expect((await send(`PUT ${path}`, "ptr=a.example.com")).status).toBe(201);
  expect((await send(`PUT ${path}`, "ptr=b.example.com")).code).toBe("RDNS_ALREADY_EXISTS");
  expect((await send(`POST ${path}`, "ptr=b.example.com")).status).toBe(200);
});

test("traffic is a read, and covers completed steps only", async () => {
  const { robot, server, send } = await setUp();
  const query = async (range: string) =>
    (await send("POST /traffic", `type=month&${range}&ip[]=${server.server_ip}`)).json.traffic.data;
  expect(Object.values(await query("from=2025-01-01&to=2025-01-02"))).toEqual([{ in: 12, out: 72, sum: 84 }]);
  expect(await query("from=2999-01-01&to=2999-01-02")).toEqual([]);
  expect(robot.requests.at(-1)?.mutating).toBe(false);
});

test("a test order buys nothing, and a repeated order buys twice", async () => {
  const { robot, send } = await setUp();
  const order = (extra: string) =>
    send("POST /order/server/transaction", `product_id=EX44&password=pw${extra}`);
  expect((await order("&test=true")).status).toBe(201);
  expect(robot.state.orders).toEqual([]);
  await order("");
  await order("&addon[]=primary_ipv4");
  robot.settle();
  expect((await send("GET /order/server/transaction")).json).toMatchObject([
    { transaction: { status: "ready", server_ip: null } },
    { transaction: { status: "ready", server_ip: expect.any(String) } },
  ]);
  expect(robot.state.servers).toHaveLength(3);
});

test("an auction offer sells once, and an addon arrives on its server", async () => {
  const { robot, send } = await setUp();
  const bid = () => send("POST /order/server_market/transaction", "product_id=2810001&password=pw");
  expect([(await bid()).status, (await bid()).status]).toEqual([201, 400]);

  const addon = "server_number=1&product_id=additional_ipv4";
  expect((await send("POST /order/server_addon/transaction", addon)).json.error.missing).toEqual(["reason"]);
  await send("POST /order/server_addon/transaction", `${addon}&reason=VPS`);
  robot.settle();
  expect((await send("GET /server/1")).json.server.ip).toHaveLength(2);

  robot.state.settings.ordering = false;
  expect((await send("GET /order/server/product")).status).toBe(403);
});
