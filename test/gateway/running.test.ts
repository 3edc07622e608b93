import { once } from "node:events";
import net from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { gatewaySettings } from "../../src/gateway/settings.ts";
import { startTestCoolify } from "../support/coolify.ts";
import { eventually } from "../support/eventually.ts";
import {
  bearer,
  CLIENTS,
  demoEnvironment,
  openDemoGateway,
  openGateway,
  send,
  spawnGateway,
} from "../support/gateway.ts";
import { cli, cliJson } from "../support/program.ts";
import { configure, openStackIn, rowsOf } from "../support/stack.ts";

const SET_TWO = { targets: ["shop", "blog"], set: { LOG_LEVEL: "debug" } };

describe("settings", () => {
  test("default to loopback, and a flag beats our variable, which beats another server's", () => {
    expect(gatewaySettings({}, {})).toMatchObject({ host: "127.0.0.1", port: 8080, rateLimit: 300 });
    const env = { MCP_HTTP_PORT: "1", STACKHAND_PORT: "2" };
    const ports = [
      [{ MCP_HTTP_PORT: "1" }, {}],
      [env, {}],
      [env, { port: "3" }],
    ];
    expect(ports.map(([given, flags]) => gatewaySettings(given, flags).port)).toEqual([1, 2, 3]);
  });

  test.each([
    ["MCP_HTTP_PORT", "70000"],
    ["STACKHAND_RATE_LIMIT", "0"],
    ["STACKHAND_AUDIT_DAYS", "1.5"],
    ["STACKHAND_ALLOWED_HOSTS", "a.*.test"],
    ["STACKHAND_TRUSTED_PROXIES", "proxy.test"],
    ["STACKHAND_TRUSTED_PROXIES", "10.1/8"],
  ])("%s=%s is refused by name", (name, value) => {
    expect(() => gatewaySettings({ [name]: value }, {})).toThrow(name);
  });

  test("an empty --host is refused, since it would mean every address", () => {
    expect(() => gatewaySettings({}, { host: "" })).toThrow("--host");
  });

  test("a port that is taken stops start-up with the fix", async () => {
    const { env, port } = await openDemoGateway();
    const { code, stderr } = await cli(["serve", "--port", String(port)], env);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/EADDRINUSE.*--port/)]);
  });
});

describe("SIGTERM", () => {
  test.each([...CLIENTS.map((kind) => ({ ...kind, path: "/mcp" })), { ...CLIENTS[2], path: "/mcp/apps" }])(
    "lets the write of $sdk on $revision at $path reach the journal and its caller",
    async (kind) => {
      const ownToken = kind.path !== "/mcp";
      const { sim, env } = await demoEnvironment(ownToken ? { tokenFrom: "request" } : {});
      const { connect, makeKey, child, exited } = await spawnGateway(env);
      const { call } = await connect(ownToken ? sim.token : await makeKey(), kind);
      const { hit } = sim.inject({ kind: "delay", ms: 500, mutating: true });
      const answer = call("set_env", SET_TWO);
      await hit;
      child.kill("SIGTERM");

      const { change, data } = await answer;
      expect(rowsOf(data.steps).map(({ outcome }) => outcome)).toEqual(["ok", "skipped"]);
      expect(await exited).toBe(0);
      const { journal, audit } = await openStackIn(env).engine.store();
      expect(await journal.get(change)).toMatchObject({ phase: "closed" });
      expect(await audit.list({ limit: 2 })).toMatchObject([{ tool: "set_env", change }]);
      expect(sim.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
    },
  );

  test("sends no write for a request that was still arriving", async () => {
    const { sim, port, url, close, writes } = await openDemoGateway({ tokenFrom: "request" });
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "set_env", arguments: SET_TWO },
    });
    const socket = net.connect(port, "127.0.0.1");
    socket.write(
      `POST /mcp/apps HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${sim.token}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\nExpect: 100-continue\r\n\r\n`,
    );
    await once(socket, "data");
    socket.pause();
    const closed = close();
    socket.write(body);
    expect(await text(socket)).toContain("interrupted");
    await closed;
    expect(writes()).toEqual([]);
    await expect(send(`${url}/healthz`)).rejects.toThrow("ECONNREFUSED");
  });

  test("turns away what comes on a connection that is still open", async () => {
    const { gateway, url } = await openDemoGateway();
    await gateway.drain();
    expect(await send(`${url}/healthz`)).toMatchObject({ status: 503, headers: { connection: "close" } });
  });
});

describe("the log", () => {
  test("is JSON lines, of each call and refusal, without a key or token", async () => {
    const { sim, env } = await demoEnvironment();
    const { agent, rpc, child, exited, lines } = await spawnGateway({ ...env, MCP_HTTP_PORT: "0" }, [
      "serve",
    ]);
    await eventually(() => expect(lines).toHaveLength(2));
    const { call, key } = await agent({ name: "ci" });
    await call("get", { target: `${key}\n${sim.token}` });
    await rpc(`${key}0`, "ping");
    child.kill("SIGTERM");
    await exited;

    const entries = lines.map((line) => JSON.parse(line)).filter(({ status }) => status !== 405);
    expect(entries).toMatchObject([
      { msg: "listening" },
      { msg: "no keys", message: expect.stringContaining("stackhand keys create") },
      { msg: "call", tool: "get", caller: "ci", outcome: "refused", time: expect.any(Number) },
      { msg: "refused", status: 401, address: "127.0.0.1" },
      { msg: "stopping" },
    ]);
    for (const secret of [key, sim.token]) expect(lines.join()).not.toContain(secret.slice(-20));
  });

  test.each([
    [{}, "info"],
    [{ LOG_LEVEL: "WARNING" }, "warn"],
    [{ LOG_LEVEL: "debug", STACKHAND_LOG_LEVEL: "error" }, "error"],
  ])("with %j has the level %s", async (variables, level) => {
    const { engine } = await openDemoGateway({}, { env: { STACKHAND_LOG_LEVEL: undefined, ...variables } });
    expect(engine.config.logLevel).toBe(level);
  });
});

test("/metrics counts calls and responses, under no name that a caller chose", async () => {
  const { agent, url, rpc } = await openDemoGateway();
  const { call, key } = await agent({ capability: "read" });
  for (const tool of ["find", "find", "made_up"]) await call(tool);
  await rpc("wrong", "ping");

  const { text, headers } = await send(`${url}/metrics`, { headers: bearer(key) });
  expect(headers["content-type"]).toContain("text/plain; version=0.0.4");
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      'stackhand_calls_total{tool="find",outcome="ok"} 2',
      'stackhand_calls_total{tool="unknown",outcome="refused"} 1',
      'stackhand_call_duration_seconds_count{tool="find"} 2',
      'stackhand_http_responses_total{status="401"} 1',
      "stackhand_running_changes 0",
    ]),
  );
  expect(text).not.toContain("made_up");
});

describe("stackhand healthcheck", () => {
  test("finds the gateway as serve would, or at any of its addresses, and fails once it is gone", async () => {
    const { env, url, port, sim, close } = await openDemoGateway();
    const own = { ...env, MCP_HTTP_PORT: String(port) };
    expect(await cliJson(["healthcheck"], own)).toMatchObject({ code: 0, outcome: "ok" });
    for (const path of ["/mcp", "/api/mcp/"])
      expect(await cliJson(["healthcheck", "--url", url + path], env)).toMatchObject({ code: 0 });
    expect(sim.requests).toEqual([]);
    await close();
    expect(await cliJson(["healthcheck"], own)).toMatchObject({ code: 1, reason: "network_error" });
  });

  test("--deep reads each connection, names the broken one, and leaves no key behind", async () => {
    const [good, bad] = [await startTestCoolify(), await startTestCoolify()];
    const { env, url, store } = await openGateway(
      configure({
        good: { provider: "coolify", url: good.url, token: good.token },
        bad: { provider: "coolify", url: bad.url, token: bad.createToken(["root"], { expired: true }) },
      }),
    );
    const { code, data } = await cliJson(["healthcheck", "--deep", "--url", url], env);
    expect(code).toBe(1);
    expect(rowsOf(data)).toMatchObject([
      { connection: "good", healthy: true },
      { connection: "bad", healthy: false, fault: expect.stringContaining("401") },
    ]);
    expect(good.requests.length).toBeGreaterThan(0);
    expect(await store.keys.list()).toEqual([]);
  });

  test("--deep from another machine needs STACKHAND_KEY, and says so", async () => {
    const { url, makeKey } = await openDemoGateway();
    const check = (env) => cliJson(["healthcheck", "--deep", "--url", url], configure({}, { env }));
    expect(await check({})).toMatchObject({ code: 1, message: expect.stringContaining("STACKHAND_KEY") });
    expect(await check({ STACKHAND_KEY: await makeKey({ capability: "read" }) })).toMatchObject({ code: 0 });
  });
});
