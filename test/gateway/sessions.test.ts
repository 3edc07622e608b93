import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually } from "../support/eventually.ts";
import { bearer, CLIENTS, INITIALIZE, openDemoGateway, openGateway, send } from "../support/gateway.ts";
import { rowsOf } from "../support/stack.ts";

const DAY_MS = 86_400_000;
const DEPLOY_TWO = { name: "deploy", arguments: { targets: ["shop", "blog"] } };

async function openSession(settings) {
  const gateway = await openDemoGateway();
  const key = await gateway.makeKey(settings);
  const begin = async () => {
    const params = { ...INITIALIZE, capabilities: { elicitation: {} } };
    return { "mcp-session-id": (await gateway.rpc(key, "initialize", params)).headers["mcp-session-id"] };
  };
  const headers = await begin();
  const request = (options, session = headers) =>
    send(`${gateway.url}/mcp`, { headers: { ...bearer(key), ...session }, ...options });
  const ping = async (session = headers, as = key) =>
    (await gateway.rpc(as, "ping", {}, { headers: session })).status;
  const running = () => gateway.gateway.endpoint.legacy.running.size;
  return { ...gateway, key, headers, begin, request, ping, running };
}

/** Starts two deployments, and returns once the first is held upstream. */
async function deployTwo({ sim, rpc, key, writes }, options) {
  sim.state.holdDeployments = "in_progress";
  const reply = rpc(key, "tools/call", DEPLOY_TWO, options).catch((error) => error);
  await eventually(() => expect(writes()).toHaveLength(1));
  return { reply };
}

describe("a session", () => {
  test("is bound to its key", async () => {
    const { ping, headers, makeKey, key, rpc } = await openSession();
    expect(await ping()).toBe(200);
    const { status, json } = await rpc(await makeKey(), "ping", {}, { headers });
    expect([status, json.error.code]).toEqual([404, -32001]);
    expect((await rpc(undefined, "ping", {}, { headers })).status).toBe(401);
    expect(await ping(headers, key)).toBe(200);
  });

  test("cannot be altered or made up", async () => {
    const { ping, headers } = await openSession();
    const id = headers["mcp-session-id"];
    for (const other of [id.replace(".e.", ".n."), id.slice(0, -1), `${id}a`, "", crypto.randomUUID()])
      expect(await ping({ "mcp-session-id": other })).toBe(404);
  });

  test("ends with DELETE, for good and alone", async () => {
    const { ping, request, begin, close, env, key, headers } = await openSession();
    const other = await begin();
    expect((await request({ method: "DELETE" })).status).toBe(204);
    expect([await ping(), await ping(other)]).toEqual([404, 200]);
    await close();
    expect((await (await openGateway(env)).rpc(key, "ping", {}, { headers })).status).toBe(404);
  });

  test("lasts 90 days", async () => {
    const { ping } = await openSession();
    const began = Date.now();
    const now = vi.spyOn(Date, "now");
    onTestFinished(() => now.mockRestore());
    now.mockReturnValue(began + 89 * DAY_MS);
    expect(await ping()).toBe(200);
    now.mockReturnValue(began + 91 * DAY_MS);
    expect(await ping()).toBe(404);
  });

  test("holds something only while a call runs", async () => {
    const session = await openSession();
    for (let count = 0; count < 20; count++) await session.ping(await session.begin());
    expect(session.running()).toBe(0);
    const { reply } = await deployTwo(session, { headers: session.headers });
    expect(session.running()).toBe(1);
    await session.request({ method: "DELETE" });
    await reply;
    expect(session.running()).toBe(0);
  });

  test("is not cancelled from another session with the same request id", async () => {
    const session = await openSession();
    const { reply } = await deployTwo(session, { headers: session.headers });
    const body = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
    expect((await session.request({ body }, await session.begin())).status).toBe(202);
    session.sim.state.holdDeployments = false;
    expect(JSON.parse((await reply).json.result.content[0].text).outcome).toBe("ok");
  });
});

test.each(CLIENTS)(
  "the $sdk client on $revision carries on after a restart, and is still asked",
  async (kind) => {
    const { agent, close, env, port } = await openDemoGateway();
    const elicit = vi.fn(() => ({ action: "accept", content: { approve: true } }));
    const { call, apply, transport, toolNames } = await agent({ approval: "human" }, { ...kind, elicit });
    const { sessionId } = transport;
    const plan = await call("write_operation", {
      operation: "coolify.delete_application",
      args: { uuid: "blog" },
    });

    await close();
    await openGateway(env, { port });
    // The first request may still meet a socket of the old gateway.
    await eventually(toolNames);
    expect((await apply(plan)).outcome).toBe("ok");
    expect([elicit.mock.calls.length, transport.sessionId]).toEqual([1, sessionId]);
  },
);

describe("a lost connection", () => {
  test.each([
    ["with a session lets the change finish", true, ["ok", "ok"]],
    ["without one cancels it", false, ["ok", "skipped"]],
  ])("%s", async (_, inSession, outcomes) => {
    const session = await openSession();
    const hangUp = new AbortController();
    await deployTwo(session, { headers: inSession ? session.headers : {}, signal: hangUp.signal });
    hangUp.abort();
    const { call } = await session.connect(session.key);
    const [{ change }] = rowsOf((await call("changes")).data);

    session.sim.state.holdDeployments = false;
    const { data } = await call("changes", { change });
    expect(rowsOf(data.steps).map(({ outcome }) => outcome)).toEqual(outcomes);
    await eventually(() => expect(session.running()).toBe(0));
  });

  test("ends a question, whose stream is kept alive until then", async () => {
    const { connect, key, url, headers, running } = await openSession({ approval: "human" });
    const { call } = await connect(key);
    const { change, confirm } = await call("write_operation", {
      operation: "coolify.delete_application",
      args: { uuid: "blog" },
    });
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const params = { name: "apply", arguments: { change, confirm } };
    const response = await fetch(`${url}/mcp`, {
      method: "POST",
      headers: { ...bearer(key), ...headers, "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    const events = response.body.pipeThrough(new TextDecoderStream()).getReader();
    expect((await events.read()).value).toContain("elicitation/create");
    vi.advanceTimersByTime(15_000);
    expect((await events.read()).value).toBe(": waiting\n\n");
    expect(running()).toBe(1);

    await events.cancel();
    await eventually(() => expect(running()).toBe(0));
  });
});
