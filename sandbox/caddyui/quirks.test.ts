import { expect, test } from "vitest";
import { FAKE_KEY_PEM } from "./index.ts";
import { ROUTES } from "./routes/index.ts";
import { seedDemo } from "./seed.ts";
import { setUp } from "./test-client.ts";

const HOST = { domains: "a.test", forward_host: "10.0.0.5", forward_port: 80 };
const form = (fields) => new URLSearchParams(fields);

test("the demo data is healthy, and no route crashes on it", async () => {
  const { ui, send } = await setUp();
  await seedDemo(ui);
  expect(ui.liveDomains()).toHaveLength(4);
  expect((await send("GET /api/upstream-health")).json.map((host) => host.status)).toEqual([
    "ok",
    "ok",
    "ok",
  ]);
  expect((await send("GET /api/proxy-hosts/1/deploy-status")).json.cert_ready).toBe(true);
  for (const { method, path } of ROUTES) {
    expect((await send(`${method} ${path.replace("{id}", "1")}`)).status, path).toBeLessThan(500);
    expect(ui.requests.at(-1)).toMatchObject({ route: path, handled: true });
  }
});

test("a bad token leads to a login page that looks like success", async () => {
  const { ui, send } = await setUp();
  expect(await send("GET servers", undefined, { token: "no" })).toMatchObject({
    status: 303,
    location: "/login",
  });
  expect((await fetch(`${ui.url}/api/v1/proxy-hosts/1`, { method: "DELETE" })).status).toBe(200);
  ui.state.users = [];
  expect((await send("GET servers")).location).toBe("/setup");
});

test("scopes and roles limit writes, and a user's list is silently short", async () => {
  const { ui, send } = await setUp();
  const proxyWrite = { token: ui.addToken("proxy_write") };
  expect((await send("POST proxy-hosts", HOST, { token: ui.addToken("read_only") })).status).toBe(403);
  expect((await send("POST proxy-hosts", HOST, proxyWrite)).status).toBe(201);
  expect((await send("POST /caddy/reload", undefined, proxyWrite)).status).toBe(403);
  const user = { token: ui.addToken("full", ui.addUser()) };
  expect((await send("GET proxy-hosts", undefined, user)).json).toEqual([]);
  expect((await send("GET proxy-hosts/1", undefined, user)).json).toEqual({ error: "forbidden" });
  expect((await send("POST proxy-hosts", { ...HOST, forward_host: "localhost" }, user)).status).toBe(403);
});

test("a create is disabled, and an update resets booleans and clears nothing", async () => {
  const { send } = await setUp();
  const { json } = await send("POST proxy-hosts", { ...HOST, ssl_enabled: true, notes: "kept", nope: 1 });
  expect(Object.keys(json)).toHaveLength(49);
  expect(json).toMatchObject({ enabled: false, ssl_enabled: true, forward_scheme: "http" });
  const updated = await send("PUT proxy-hosts/1", { forward_port: 81, notes: "" });
  expect(updated.json).toMatchObject({ forward_port: 81, ssl_enabled: false, notes: "kept" });
  expect((await send("PUT proxy-hosts/1", { forward_port: "82" })).status).toBe(400);
  expect((await send("POST proxy-hosts/1/toggle", { enabled: false })).json.enabled).toBe(true);
  expect((await send("POST proxy-hosts/1/maintenance", { maintenance: false })).json.maintenance_mode).toBe(
    false,
  );
  expect((await send("POST proxy-hosts/1/maintenance")).json.maintenance_mode).toBe(true);
});

test("the cookie is never checked, and decides whose Caddy hears of a redirection", async () => {
  const { ui, send } = await setUp();
  expect((await send("POST proxy-hosts", HOST, { server: 9 })).json.server_id).toBe(9);
  expect((await send("POST proxy-hosts", HOST, { server: "edge" })).json.server_id).toBe(1);

  const edge = ui.addServer({ name: "edge" });
  ui.addRedirection({ domains: "old.test", forward_domain: "a.test", server_id: edge.id });
  await ui.sync(edge);
  expect((await send("POST redirection-hosts/1/toggle")).json.enabled).toBe(false);
  expect(ui.liveDomains(edge)).toEqual(["old.test"]);
});

test.each([
  ["down", { sim: { down: true } }, 502],
  ["rejecting", { sim: { rejects: true } }, 502],
  ["held", { sim: { failsChecks: true } }, 502],
  ["external", { type: "external" }, 303],
])("a write to a server that is %s succeeds and is not live", async (_, init, reloadStatus) => {
  const { ui, send } = await setUp();
  const edge = ui.addServer({ name: "edge", ...init });
  expect((await send("POST proxy-hosts", { ...HOST, enabled: true }, { server: edge.id })).status).toBe(201);
  expect((await send("POST /caddy/reload", undefined, { server: edge.id })).status).toBe(reloadStatus);
  expect(ui.liveDomains(edge)).toEqual([]);
});

test("certificates show their key, trigger no sync, and cannot go while in use", async () => {
  const { ui, send } = await setUp();
  ui.addProxyHost({ ...HOST, enabled: false, certificate_id: ui.addCertificate({ name: "a" }).id });
  expect((await send("PUT certificates/1", { name: "b" })).json.key_pem).toBe(FAKE_KEY_PEM);
  expect(ui.state.syncs).toEqual([]);
  expect((await send("DELETE certificates/1")).status).toBe(409);
});

test("an upstream that is not loopback is answered from state", async () => {
  const { ui, send } = await setUp();
  const check = "POST /api/proxy-hosts/test-upstream";
  ui.state.upstreams["app.invalid:80"] = { status: 503 };
  expect((await send(check, form({ host: "app.invalid", port: "80" }))).json).toMatchObject({ status: 503 });
  expect((await send(check, form({ host: "gone.invalid", port: "80" }))).json.error).toContain(
    "no such host",
  );
  expect((await send(check, { host: "app.invalid", port: 80 })).json.error).toBe(
    "host and port are required",
  );
  expect(ui.requests.some((request) => request.mutating)).toBe(false);
});

test.each([
  ["2.16.9", 7],
  ["2.20.1", 6],
])("%s lists servers only as HTML, in %i columns", async (version, columns) => {
  const { ui, send } = await setUp({ version });
  ui.primary.name = "R&D";
  expect(await send("GET servers")).toMatchObject({ status: 404, json: undefined });
  const { text } = await send("GET /servers");
  expect(text.match(/<td>/g)).toHaveLength(columns);
  expect(text).toContain("R&amp;D");
});

test.each([
  ["2.56.0", { duplicate: 201, key: FAKE_KEY_PEM, leftLive: ["a.test"] }],
  ["2.68.12", { duplicate: 409, key: undefined, leftLive: [] }],
])("duplicates, keys and the last row on %s", async (version, expected) => {
  const { ui, send } = await setUp({ version });
  await send("POST proxy-hosts", { ...HOST, enabled: true });
  await send("DELETE proxy-hosts/1");
  const leftLive = ui.liveDomains();
  ui.addProxyHost(HOST);
  ui.addCertificate({ name: "a" });
  const duplicate = (await send("POST proxy-hosts", HOST)).status;
  const key = (await send("GET certificates/1", undefined, { token: ui.addToken("read_only") })).json.key_pem;
  expect({ duplicate, key, leftLive }).toEqual(expected);
});

test.each([
  ["2.68.12", "json.test"],
  ["dev", "text.test"],
])("of a raw route's two forms, %s serves %s", async (version, live) => {
  const { ui, send } = await setUp({ version });
  await send("POST raw-routes", {
    enabled: true,
    json_data: JSON.stringify({ match: [{ host: ["json.test"] }], handle: [{ handler: "static_response" }] }),
    caddyfile_src: 'text.test {\n  respond "hello" 200\n}',
  });
  expect(ui.liveDomains()).toEqual([live]);
});
