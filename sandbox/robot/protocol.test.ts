import { expect, test } from "vitest";
import { ROUTES } from "./index.ts";
import { seedDemo } from "./seed.ts";
import { setUp } from "./test-client.ts";

test("all 89 operations are routed, and none crashes on the demo account", async () => {
  const { robot, send } = await setUp();
  seedDemo(robot);
  const { server_number } = robot.server("db-1");
  expect(ROUTES).toHaveLength(89);
  for (const { method, path, required } of ROUTES) {
    const filled = path
      .replace("{n}", String(server_number))
      .replace("{ip}", "198.51.100.21")
      .replace("{net}", "2001:db8:d:11::")
      .replace(/\{\w+\}/, "1");
    const body = required.map((name) => `${name}=1`).join("&") || undefined;
    expect((await send(`${method} ${filled}`, body)).status, path).toBeLessThan(500);
    expect(robot.requests.at(-1)).toMatchObject({ route: path, handled: true });
  }
  expect(robot.violations).toEqual([]);
});

test("three failed logins block the right password for ten minutes", async () => {
  const { robot, send } = await setUp();
  const fail = () => send("GET /server", undefined, { authorization: "Bearer cloud-token" });
  await fail();
  await fail();
  expect((await send("GET /server")).status).toBe(200);
  await fail();
  expect((await send("GET /server")).code).toBe("UNAUTHORIZED");
  expect(robot.state.failedLogins).toBe(3);
  robot.advance(600_000);
  expect((await send("GET /server")).status).toBe(200);
});

test("a limit answers 403, for its own operation only", async () => {
  const { robot, send } = await setUp({ limits: { "GET /server": 1 } });
  await send("GET /server");
  expect((await send("GET /server")).json.error).toMatchObject({
    status: 403,
    code: "RATE_LIMIT_EXCEEDED",
    max_request: 1,
    interval: 3600,
  });
  expect((await send("GET /server/1")).status).toBe(200);
  robot.advance(3_600_000);
  expect((await send("GET /server")).status).toBe(200);
});

test("list items are wrapped, and most empty lists are a 404", async () => {
  const { robot, send } = await setUp();
  expect((await send("GET /server")).json).toMatchObject([{ server: { server_name: "one" } }]);
  robot.state.servers = [];
  expect((await send("GET /server")).code).toBe("SERVER_NOT_FOUND");
  expect((await send("GET /firewall/template")).code).toBe("NOT_FOUND");
  expect((await send("GET /vswitch")).json).toEqual([]);
});

test("requests outside the table are recorded", async () => {
  const { robot, server, send } = await setUp();
  const [first, second] = [robot.addKey({ name: "a" }), robot.addKey({ name: "b" })];
  expect((await send("GET /storagebox")).status).toBe(404);
  const asJson = await send("POST /server/1", '{"server_name":"x"}', { "content-type": "application/json" });
  expect(asJson.json.error.missing).toEqual(["server_name"]);
  const keys = `authorized_key=${first.fingerprint}&authorized_key=${second.fingerprint}`;
  await send("POST /boot/1/rescue", `os=linux&colour=red&${keys}`);
  expect(server.armed?.keys).toEqual([second]);
  expect(robot.violations).toEqual([
    "GET /storagebox: no such operation",
    "POST /server/{n}: the body is not form-encoded",
    "POST /server/{n}: parameter server_name is required",
    "POST /boot/{n}/rescue: parameter colour is unknown",
    "POST /boot/{n}/rescue: parameter authorized_key is a list and needs brackets",
  ]);
});
