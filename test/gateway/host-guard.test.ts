import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import Sqlite from "libsql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bearer, INITIALIZE, openDemoGateway, send } from "../support/gateway.ts";
import { cliJson } from "../support/program.ts";
import { scratchDir } from "../support/stack.ts";

const MIB = 1024 * 1024;
const PING = { jsonrpc: "2.0", id: 1, method: "ping" };

async function open(env = {}) {
  const gateway = await openDemoGateway({}, { env });
  const key = await gateway.makeKey();
  const post = (body, headers) =>
    send(`${gateway.url}/mcp`, { body, headers: { ...bearer(key), ...headers } });
  const head = (header) =>
    `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${key}\r\nContent-Type: application/json\r\n${header}\r\n\r\n`;
  return { ...gateway, key, post, head };
}

/** Sends a request that never ends, and gives what the gateway said before it hung up. */
function sendPart(port, part) {
  const socket = net.connect(port, "127.0.0.1");
  onTestFinished(() => socket.destroy());
  socket.write(part);
  return text(socket);
}

describe("401", () => {
  test.each([
    ["no header", () => ({}), "Missing Authorization header"],
    ["x-api-key", (key) => ({ "x-api-key": key }), "Missing Authorization header"],
    ["no scheme", (key) => ({ authorization: key }), "Malformed Authorization header"],
    ["no key", () => ({ authorization: "Bearer" }), "Malformed Authorization header"],
    ["Basic", (key) => ({ authorization: `Basic ${key}` }), "Malformed Authorization header"],
    ["two spaces", (key) => ({ authorization: `Bearer  ${key}` }), "Malformed Authorization header"],
    ["a key's prefix", (key) => bearer(key.slice(0, 12)), "Invalid API key"],
    ["an unknown key", () => bearer(`shk_${"0".repeat(64)}`), "Invalid API key"],
  ])("for %s, on every path", async (_, headersFor, message) => {
    const { url, key } = await open();
    for (const [method, path] of [
      ["POST", "/mcp"],
      ["POST", "/api/mcp"],
      ["DELETE", "/mcp"],
      ["GET", "/metrics"],
    ]) {
      const body = method === "POST" ? PING : undefined;
      const { status, json, headers } = await send(url + path, { method, body, headers: headersFor(key) });
      expect([status, json]).toEqual([401, { statusCode: 401, message, path }]);
      expect(headers["www-authenticate"]).toMatch(/^Bearer/);
    }
  });

  test("on loopback, before any key has been made", async () => {
    expect((await (await openDemoGateway()).rpc(undefined, "initialize", INITIALIZE)).status).toBe(401);
  });
});

describe("429", () => {
  test("is per key, and ends when Retry-After says", async () => {
    const { rpc, key, makeKey } = await open({ STACKHAND_RATE_LIMIT: "3" });
    const replies = await Promise.all([1, 2, 3, 4, 5].map(() => rpc(key, "ping")));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429]);
    expect((await rpc(await makeKey(), "ping")).status).toBe(200);

    const seconds = Number((await rpc(key, "ping")).headers["retry-after"]);
    expect(seconds).toBeLessThanOrEqual(60);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + seconds * 1000 });
    onTestFinished(() => vi.useRealTimers());
    expect((await rpc(key, "ping")).status).toBe(200);
  });

  test.each([
    ["a proxy that is not trusted", {}, 429],
    ["a trusted proxy", { STACKHAND_TRUSTED_PROXIES: "127.0.0.1" }, 401],
  ])("is per address for failed attempts, behind %s", async (_, env, otherAddress) => {
    const { rpc, key } = await open(env);
    const from = (address, as = "wrong") => rpc(as, "ping", {}, { headers: { "x-forwarded-for": address } });
    for (let count = 0; count < 20; count++) expect((await from("192.0.2.1")).status).toBe(401);

    expect(await from("192.0.2.1")).toMatchObject({
      status: 429,
      headers: { "retry-after": expect.any(String) },
    });
    expect((await from("192.0.2.2")).status).toBe(otherAddress);
    expect((await from("192.0.2.1", key)).status).toBe(200);
  });
});

test.each([
  ["", "192.0.2.1", "127.0.0.1"],
  ["10.0.0.0/8", "192.0.2.1", "127.0.0.1"],
  ["127.0.0.1", "198.51.100.9, 192.0.2.1", "192.0.2.1"],
  ["127.0.0.0/8, 10.0.0.0/8", "198.51.100.9, 192.0.2.1, 10.1.1.1", "192.0.2.1"],
  ["127.0.0.1", "::ffff:192.0.2.1", "192.0.2.1"],
  ["127.0.0.1", "192.0.2.1:5050", "192.0.2.1"],
  ["127.0.0.1", "[2001:db8::1]:5050", "2001:db8::1"],
  ["127.0.0.1", "fe80::1%br-0", "fe80::1"],
  ["127.0.0.1", "192.0.2.1, nonsense", "127.0.0.1"],
])("trusting %j, X-Forwarded-For %j is recorded as %s", async (trusted, forwarded, address) => {
  const { rpc, key, store } = await open({ STACKHAND_TRUSTED_PROXIES: trusted });
  await rpc(key, "tools/call", { name: "changes" }, { headers: { "x-forwarded-for": forwarded } });
  expect(await store.audit.list({ limit: 2 })).toMatchObject([{ address }]);
});

test("503 while the store cannot be read, and service again once it can", async () => {
  const { post, url, env } = await open();
  const database = new Sqlite(join(env.STACKHAND_DATA_DIR, "journal.db"));
  onTestFinished(() => database.close());
  database.exec("alter table keys rename to keys_away; alter table formats rename to formats_away");
  for (const reply of [await post(PING), await send(`${url}/healthz`)]) {
    expect(reply).toMatchObject({ status: 503, headers: { "retry-after": "2" } });
    expect(reply.text).not.toContain(env.STACKHAND_DATA_DIR);
  }
  database.exec("alter table keys_away rename to keys; alter table formats_away rename to formats");
  expect([(await post(PING)).status, (await send(`${url}/healthz`)).status]).toEqual([200, 200]);
});

describe("a body", () => {
  test.each([{}, { "transfer-encoding": "chunked" }])(
    "with %j may have 1 MiB and no more",
    async (headers) => {
      const { post } = await open();
      expect((await post(JSON.stringify(PING).padEnd(MIB), headers)).status).toBe(200);
      expect((await post(JSON.stringify(PING).padEnd(MIB + 1), headers)).status).toBe(413);
    },
  );

  test("that is too large is refused before it has arrived", async () => {
    const { port, head } = await open();
    expect(await sendPart(port, head(`Content-Length: ${MIB + 1}`))).toMatch(/^HTTP\/1.1 413/);
    const chunk = `${(MIB + 1).toString(16)}\r\n${" ".repeat(MIB + 1)}`;
    expect(await sendPart(port, head("Transfer-Encoding: chunked") + chunk)).toMatch(/^HTTP\/1.1 413/);
  });

  test("that is far too large still gets its answer to a client that is busy sending", async () => {
    const { url, key } = await open();
    const body = " ".repeat(16 * MIB);
    for (let count = 0; count < 5; count++)
      expect((await fetch(`${url}/mcp`, { method: "POST", headers: bearer(key), body })).status).toBe(413);
  });

  test.each([
    ["empty", "", -32700],
    ["cut short", '{"jsonrpc":', -32700],
    ["not UTF-8", Buffer.from([0x22, 0xff, 0x22]), -32700],
    ["100,000 levels deep", "[".repeat(100_000) + "]".repeat(100_000), -32600],
    [
      "deep in its arguments",
      `{"jsonrpc":"2.0","id":1,"method":"ping","params":${'{"a":'.repeat(80)}1${"}".repeat(81)}`,
      -32600,
    ],
  ])("that is %s is 400", async (_, body, code) => {
    const { status, json } = await (await open()).post(body);
    expect([status, json.error.code]).toEqual([400, code]);
  });

  test("of another type is 415", async () => {
    expect((await (await open()).post(PING, { "content-type": "text/plain" })).status).toBe(415);
  });
});

describe("Host and Origin", () => {
  const env = {
    STACKHAND_ALLOWED_HOSTS: "MCP.example.com, *.internal.test",
    MCP_ALLOWED_HOSTS: "https://old.example.org:8443/",
  };

  test.each([
    [{ host: "localhost:8080" }, 200],
    [{ host: "[::1]:8080" }, 200],
    [{ host: "192.0.2.7" }, 200],
    [{ host: "mcp.EXAMPLE.com:443" }, 200],
    [{ host: "a.b.internal.test" }, 200],
    [{ host: "old.example.org" }, 200],
    [{ host: "other.test" }, 403],
    [{ host: "notinternal.test" }, 403],
    [{ host: "mcp.example.com.other.test" }, 403],
    [{ host: "other.test", "x-forwarded-host": "localhost" }, 403],
    [{ origin: "http://localhost:3000" }, 200],
    [{ origin: "https://ui.internal.test" }, 200],
    [{ host: "192.0.2.7:80", origin: "http://192.0.2.7" }, 200],
    [{ origin: "https://other.test" }, 403],
    [{ origin: "http://192.0.2.7" }, 403],
    [{ origin: "null" }, 403],
  ])("%j is %i", async (headers, status) => {
    const reply = await (await open(env)).post(PING, headers);
    expect([reply.status, reply.text.includes("STACKHAND_ALLOWED_HOSTS")]).toEqual([status, status === 403]);
  });

  test("* lets every name in, and /healthz needs none", async () => {
    const headers = { host: "other.test" };
    expect((await (await open({ STACKHAND_ALLOWED_HOSTS: "*" })).post(PING, headers)).status).toBe(200);
    expect((await send(`${(await open()).url}/healthz`, { headers })).json).toEqual({ status: "ok" });
  });
});

describe("a slow client", () => {
  test.each([
    ["says nothing", () => ""],
    ["stalls in its headers", () => "POST /mcp HTTP/1.1\r\nHost: loc"],
    ["stalls in its body", (head) => `${head("Content-Length: 100")}{"json`],
  ])("that %s is timed out", async (_, partOf) => {
    const { port, head, post } = await open({ STACKHAND_REQUEST_TIMEOUT_MS: "300" });
    expect(await sendPart(port, partOf(head))).toMatch(/^HTTP\/1.1 408/);
    expect((await post(PING)).status).toBe(200);
  });

  test("is not one whose call takes long", async () => {
    const { sim, agent } = await open({ STACKHAND_REQUEST_TIMEOUT_MS: "300" });
    sim.inject({ kind: "delay", ms: 1000 });
    expect((await (await agent()).call("find", { kind: "application" })).outcome).toBe("ok");
  });
});

describe("TLS", () => {
  function certificate() {
    const cwd = scratchDir();
    const line =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=mcp.test -addext subjectAltName=DNS:mcp.test -keyout key.pem -out cert.pem";
    execFileSync("openssl", line.split(" "), { cwd, stdio: "ignore" });
    return { STACKHAND_TLS_CERT: join(cwd, "cert.pem"), STACKHAND_TLS_KEY: join(cwd, "key.pem") };
  }

  test("serves from a certificate and key, to clients and to healthcheck", async () => {
    const { rpc, key, env, port } = await open(certificate());
    const trust = { ca: readFileSync(env.STACKHAND_TLS_CERT), servername: "mcp.test" };
    expect((await rpc(key, "ping", {}, trust)).status).toBe(200);
    await expect(send(`http://127.0.0.1:${port}/healthz`)).rejects.toThrow();
    expect(await cliJson(["healthcheck", "--deep", "--port", String(port)], env)).toMatchObject({ code: 0 });
  });

  test("hangs up on a client that never shakes hands", async () => {
    const { port } = await open({ ...certificate(), STACKHAND_REQUEST_TIMEOUT_MS: "300" });
    const began = Date.now();
    await once(net.connect(port, "127.0.0.1").resume(), "close");
    expect(Date.now() - began).toBeLessThan(10_000);
  });

  test("does not start with half a pair, a missing file or another certificate's key", async () => {
    const pair = certificate();
    await expect(open({ STACKHAND_TLS_CERT: pair.STACKHAND_TLS_CERT })).rejects.toThrow("Set both");
    await expect(open({ ...pair, STACKHAND_TLS_KEY: join(scratchDir(), "none") })).rejects.toThrow("ENOENT");
    await expect(open({ ...pair, STACKHAND_TLS_KEY: certificate().STACKHAND_TLS_KEY })).rejects.toThrow(
      "matching pair",
    );
  });
});
