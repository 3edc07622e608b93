import { expect, test } from "vitest";
import { openRobot } from "../../../test/support/robot.ts";
import { rowsOf } from "../../../test/support/stack.ts";
import { requestFor } from "./api/request.ts";
import { provider } from "./provider.ts";

const refusal = (status, code, more) => ({
  kind: "reply",
  status,
  body: { error: { status, code, message: "No", ...more } },
});

test("a wrong password is tried once, however many calls there are", async () => {
  const { read, call, sim } = await openRobot({ settings: { token: "not-the-password" } });
  const results = await Promise.all([
    read("list_servers"),
    read("list_keys"),
    read("list_ips"),
    call("find"),
  ]);
  results.push(await read("list_rdns"));
  expect(results.map(({ reason }) => reason)).toEqual(Array(5).fill("credential_rejected"));
  expect(JSON.stringify(results)).toContain("webservice user");
  expect(sim.state.failedLogins).toBe(1);
});

test("the login is masked in an error that echoes it", async () => {
  const { read, sim } = await openRobot();
  const login = Buffer.from(`${sim.user}:${sim.password}`).toString("base64");
  sim.inject(refusal(400, "INVALID_INPUT", { message: `Got ${login}`, missing: ["a"], invalid: ["b"] }));
  const { message } = await read("list_keys");
  expect(message).toContain("Missing: a. Invalid: b.");
  expect(message).not.toContain(login.slice(-24, -8));
});

test("the 403 of a used-up limit is a rate limit, and is not retried", async () => {
  const { read, sim } = await openRobot({ limits: { "GET /key": 1 } });
  await read("list_keys");
  const result = await read("list_keys");
  expect(result).toMatchObject({ outcome: "failed", reason: "rate_limited" });
  expect(result.message).toContain("Try again in 3600 s");
  expect(sim.requests).toHaveLength(2);
});

test("every list of an empty account is empty", async () => {
  const { read, sim } = await openRobot({ empty: true });
  Object.assign(sim.state.products, { standard: [], auction: [] });
  for (const { id } of provider.operations.filter(
    ({ id, path }) => id.includes(".list_") && !path.includes("{"),
  ))
    expect(await read(id.slice(6)), id).toMatchObject({ outcome: "ok", data: { rows: [] } });
});

test.each([
  ["list_servers", refusal(404, "NOT_FOUND"), "not_found"],
  ["list_ips", refusal(404, "SERVER_NOT_FOUND"), "not_found"],
  ["list_keys", refusal(500, "NOT_FOUND"), "upstream_error"],
  ["list_keys", { kind: "reply", status: 404, body: { message: "no route" } }, "unexpected_response"],
])("%s takes no other error for an empty list", async (name, fault, reason) => {
  const { read, sim } = await openRobot();
  sim.inject({ ...fault, times: 3 });
  expect(await read(name)).toMatchObject({ outcome: "failed", reason });
});

test("a 404 may mean unset, or a missing feature", async () => {
  const { read, sim } = await openRobot();
  sim.server("db-1").firewall = null;
  expect((await read("get_rdns", { ip: "198.51.100.21" })).data).toEqual({ ip: "198.51.100.21", ptr: null });
  expect(await read("get_rdns", { ip: "203.0.113.1" })).toMatchObject({ reason: "not_found" });
  expect(await read("get_firewall", { server_number: "db-1" })).toMatchObject({ reason: "unsupported" });
});

test("a form has brackets for lists, indexes for rules, and nothing for null", () => {
  const { body } = requestFor(
    { method: "DELETE", path: "/x/{id}" },
    { id: 1, server: ["1", "2"], on: false, rules: { input: [{ name: null, tcp_flags: "a&b+c" }] } },
  );
  expect(body.text).toBe(
    "server%5B%5D=1&server%5B%5D=2&on=false&rules%5Binput%5D%5B0%5D%5Btcp_flags%5D=a%26b%2Bc",
  );
});

test("no format suffix or other route gets into a path", async () => {
  const { read, sim } = await openRobot();
  expect(await read("get_server_product", { id: "EX44.yaml" })).toMatchObject({ outcome: "refused" });
  expect(await read("get_server", { server_number: "2400001.yaml" })).toMatchObject({ outcome: "refused" });
  expect(sim.requests.filter(({ path }) => path.includes("yaml"))).toEqual([]);
  const firewall = { method: "GET", path: "/firewall/{server_number}" };
  expect(() => requestFor(firewall, { server_number: "template" })).toThrow("not a server number");
});

test("find matches extra IPs and addresses inside a subnet, from one request", async () => {
  const { call, sim } = await openRobot();
  sim.addServer({ name: "", server_ip: null, server_ipv6_net: "2001:db8:e::" });
  const names = async (query) => rowsOf((await call("find", { query })).data).map(({ name }) => name);
  expect(await names("198.51.100.21")).toEqual(["db-1"]);
  expect(await names("2001:db8:d:12::beef")).toEqual(["db-2"]);
  expect(await names("2001:db8:e::1")).toEqual(["2400003"]);
  expect(sim.requests).toHaveLength(1);
  expect((await call("get", { target: "db-1" })).data).toMatchObject({
    product: "AX102",
    dc: "FSN1-DC18",
    paid_until: expect.any(String),
    cancelled: false,
  });
});

test("traffic is a read, even on a read-only connection", async () => {
  const { read } = await openRobot({ settings: { capability: "read" } });
  const args = { type: "month", from: "2099-01-01", to: "2099-01-02", ip: ["198.51.100.11"] };
  expect((await read("get_traffic", args)).data.data).toEqual({});
  expect((await read("get_traffic", { ...args, to: "2099-02-01" })).message).toContain("same month");
});
