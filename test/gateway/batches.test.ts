import { expect, test } from "vitest";
import { eventually } from "../support/eventually.ts";
import { bearer, INITIALIZE, openDemoGateway, send } from "../support/gateway.ts";

const request = (id, method = "ping", params = undefined) => ({ jsonrpc: "2.0", id, method, params });
const find = (id) => request(id, "tools/call", { name: "find", arguments: { query: "shop.example.com" } });
const pings = (count) => Array.from({ length: count }, (_, id) => request(id));
const INITIALIZED = { jsonrpc: "2.0", method: "notifications/initialized" };

async function open(env = {}, settings = {}) {
  const gateway = await openDemoGateway(settings, { env });
  const own = settings.tokenFrom !== undefined;
  const key = own ? gateway.sim.token : await gateway.makeKey();
  const post = (body, headers) =>
    send(`${gateway.url}/mcp${own ? "/apps" : ""}`, { headers: { ...bearer(key), ...headers }, body });
  return { ...gateway, post };
}

test("a batch gets one reply for each request, as a list or as events", async () => {
  const { post } = await open();
  const batch = [find("a"), INITIALIZED, request(2), request(3, "no/such")];
  const { json } = await post(batch);
  expect(json).toMatchObject([{ id: "a" }, { id: 2, result: {} }, { id: 3, error: { code: -32601 } }]);
  expect(JSON.parse(json[0].result.content[0].text)).toMatchObject({ outcome: "ok", total: 1 });

  const { text } = await post(batch, { accept: "text/event-stream" });
  expect([...text.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data).id)).toEqual(["a", 2, 3]);
  expect((await post([INITIALIZED])).status).toBe(202);
});

test.each([
  ["1 to 20", pings(21), {}],
  ["by itself", [request(1, "initialize", INITIALIZE)], {}],
  ["its own id", [request(1), request(1)], {}],
  ["not a JSON-RPC message", [request(1), [request(2)]], {}],
  ["has no batches", pings(1), { "mcp-protocol-version": "2025-06-18" }],
])("a batch is refused whole with: %s", async (message, batch, headers) => {
  const { status, json } = await (await open()).post(batch, headers);
  expect([status, json.error]).toEqual([400, { code: -32600, message: expect.stringContaining(message) }]);
});

test.each([
  ["a key", {}],
  ["a token", { tokenFrom: "request" }],
])("each message counts once against the rate limit of %s", async (_, settings) => {
  const { post, sim } = await open({ STACKHAND_RATE_LIMIT: "6" }, settings);
  const { json } = await post([1, 2, 3, 4].map(find));
  expect(json.map(({ result }) => JSON.parse(result.content[0].text).outcome)).toEqual(Array(4).fill("ok"));
  expect((await post(request(1))).status).toBe(200);

  const asked = sim.requests.length;
  expect((await post([find(1), find(2)])).status).toBe(429);
  expect(sim.requests).toHaveLength(asked);
});

test("a cancelled request is left out of its batch's reply", async () => {
  // Callers share a listing, so the one that hangs ends only at the timeout.
  const { post, sim } = await open({}, { timeoutMs: 5000 });
  const { headers } = await post(request(0, "initialize", { ...INITIALIZE, protocolVersion: "2025-03-26" }));
  const session = { "mcp-session-id": headers["mcp-session-id"] };
  sim.inject({ kind: "hang", times: 100 });
  const reply = post([find(1), request(2)], session);
  await eventually(() => expect(sim.requests).not.toEqual([]));
  await post([{ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } }], session);
  expect((await reply).json).toEqual([{ jsonrpc: "2.0", id: 2, result: {} }]);
});
