import { describe, expect, test, vi } from "vitest";
import { eventually } from "../support/eventually.ts";
import { bearer, CLIENTS, INITIALIZE, openDemoGateway, send } from "../support/gateway.ts";
import { rowsOf } from "../support/stack.ts";

const DELETE_BLOG = { operation: "coolify.delete_application", args: { uuid: "blog" } };
const YES = { action: "accept", content: { approve: true } };

describe.each(CLIENTS)("the $sdk client on $revision", (kind) => {
  test.each(["/mcp", "/api/mcp"])("reads, writes and undoes at %s", async (path) => {
    const { agent, sim } = await openDemoGateway();
    const { call, client } = await agent({}, { ...kind, path });
    const logLevel = () => sim.env(sim.application("shop"), "LOG_LEVEL")?.value;

    expect(client.getInstructions()).toContain("apps (coolify, full)");
    expect(await call("find", { query: "shop.example.com" })).toMatchObject({ outcome: "ok", total: 1 });
    const { change } = await call("set_env", { targets: ["shop"], set: { LOG_LEVEL: "debug" } });
    expect(logLevel()).toBe("debug");
    expect(await call("undo", { change })).toMatchObject({ outcome: "ok" });
    expect(logLevel()).toBeUndefined();
  });

  test("has prompts and resources", async () => {
    const { client } = await (await openDemoGateway()).agent({}, kind);
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("estate_health");
    const { contents } = await client.readResource({ uri: "stackhand://resource/shop" });
    expect(JSON.parse(contents[0].text).outcome).toBe("ok");
  });

  test("hears of progress", async () => {
    const { call } = await (await openDemoGateway()).agent({}, kind);
    const seen = [];
    const result = await call("deploy", { targets: ["shop"] }, { onprogress: (each) => seen.push(each) });
    expect(result.outcome).toBe("ok");
    expect(seen.map(({ progress }) => progress)).toEqual(seen.map((_, index) => index + 1));
    expect(seen.at(-1).message).toContain("shop");
  });

  test("cancels a call, which then sends no further step", async () => {
    const { agent, sim, engine, writes } = await openDemoGateway();
    const { call } = await agent({}, kind);
    sim.state.holdDeployments = "in_progress";
    const cancel = new AbortController();
    const onprogress = ({ message }) => message.startsWith("Sending") || cancel.abort();
    await expect(
      call("deploy", { targets: ["shop", "blog"] }, { signal: cancel.signal, onprogress }),
    ).rejects.toThrow();

    await eventually(() => expect(engine.runs.size).toBe(0));
    sim.state.holdDeployments = false;
    const result = await call("changes", { change: rowsOf((await call("changes")).data)[0].change });
    expect(rowsOf(result.data.steps).map(({ outcome }) => outcome)).toEqual(["ok", "skipped"]);
    expect(writes()).toHaveLength(1);
  });

  test.each([
    ["says yes", YES, "ok"],
    ["says no", { action: "accept", content: { approve: false } }, "planned"],
    ["declines", { action: "decline" }, "planned"],
    ["cannot be asked", undefined, "planned"],
  ])("with a key that needs approval, when the person %s", async (_, answer, outcome) => {
    const { agent, sim } = await openDemoGateway();
    const elicit = answer && vi.fn(() => answer);
    const { call, apply } = await agent({ approval: "human" }, { ...kind, elicit });

    const plan = await call("write_operation", DELETE_BLOG);
    expect((await apply(plan)).outcome).toBe(outcome);
    expect(sim.state.deletions).toHaveLength(outcome === "ok" ? 1 : 0);
    if (elicit)
      expect(elicit.mock.calls.map(([{ message }]) => message)).toEqual([
        expect.stringContaining(plan.confirm),
      ]);
  });

  test("has two questions open at once, and each answer reaches its own call", async () => {
    const { agent } = await openDemoGateway();
    const open = [];
    const elicit = ({ message }) => new Promise((answer) => open.push({ message, answer }));
    const { call, apply } = await agent({ approval: "human" }, { ...kind, elicit });
    const blog = await call("write_operation", DELETE_BLOG);
    const shop = await call("write_operation", { ...DELETE_BLOG, args: { uuid: "shop" } });

    const results = Promise.all([apply(blog), apply(shop)]);
    await eventually(() => expect(open).toHaveLength(2));
    for (const { message, answer } of open)
      answer(message.includes(blog.confirm) ? YES : { action: "decline" });
    expect((await results).map(({ outcome }) => outcome)).toEqual(["ok", "planned"]);
  });

  test("a yes counts for nothing once the key is lowered", async () => {
    const { agent, sim, store } = await openDemoGateway();
    const elicit = async () => {
      await store.keys.update((await store.keys.list())[0].id, { capability: "read" });
      return YES;
    };
    const { call, apply } = await agent({ approval: "human" }, { ...kind, elicit });
    const result = await apply(await call("write_operation", DELETE_BLOG));
    expect(result).toMatchObject({ outcome: "refused", reason: "capability" });
    expect(sim.state.deletions).toEqual([]);
  });
});

test("one key speaks both revisions at once, and only the older gets a session", async () => {
  const { makeKey, connect } = await openDemoGateway();
  const key = await makeKey();
  const clients = await Promise.all(CLIENTS.map((kind) => connect(key, kind)));
  const [first, ...others] = await Promise.all(clients.map(({ call }) => call("get", { target: "shop" })));
  expect(first.outcome).toBe("ok");
  expect(others).toEqual([first, first]);
  expect(clients.map(({ transport }) => transport.sessionId !== undefined)).toEqual([true, true, false]);
});

describe("a plain 2025 request", () => {
  async function open() {
    const gateway = await openDemoGateway();
    const key = await gateway.makeKey();
    const request = (options) => send(`${gateway.url}/mcp`, { headers: bearer(key), ...options });
    return { request, rpc: (...args) => gateway.rpc(key, ...args) };
  }

  test.each(["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])("may ask for %s", async (version) => {
    const { json } = await (await open()).rpc("initialize", { ...INITIALIZE, protocolVersion: version });
    expect(json.result.protocolVersion).toBe(version);
  });

  test.each(["GET", "HEAD", "PUT"])("by %s is 405", async (method) => {
    const { status, headers } = await (await open()).request({ method });
    expect([status, headers.allow]).toEqual([405, "POST, DELETE"]);
  });

  test.each([
    ["application/json", 200, "application/json"],
    ["*/*", 200, "application/json"],
    ["Application/JSON", 200, "application/json"],
    ["text/event-stream", 200, "text/event-stream"],
    ["text/html", 406, "application/json"],
  ])("that accepts %s gets %i as %s", async (accept, status, type) => {
    const reply = await (await open()).rpc("ping", {}, { headers: { accept } });
    expect([reply.status, reply.headers["content-type"]]).toEqual([status, expect.stringContaining(type)]);
  });

  test.each([["[]"], ["null"], ["7"], ["{}"], ['{"jsonrpc":"2.0","id":null,"method":"ping"}']])(
    "of %s is 400",
    async (body) => {
      const { status, json } = await (await open()).request({ body });
      expect([status, json.error.code]).toEqual([400, -32600]);
    },
  );

  test.each([
    ["nothing/here", {}, -32601],
    ["tools/call", {}, -32602],
    ["tools/call", { name: 7 }, -32602],
    ["initialize", {}, -32602],
  ])("of %s with %j is error %i", async (method, params, code) => {
    const { json, headers } = await (await open()).rpc(method, params);
    expect([json.error.code, headers["mcp-session-id"]]).toEqual([code, undefined]);
  });

  test("of an unknown revision is told the known ones", async () => {
    const headers = { "mcp-protocol-version": "2020-01-01" };
    const { status, text } = await (await open()).rpc("ping", {}, { headers });
    expect([status, text]).toEqual([400, expect.stringContaining("2025-11-25")]);
  });
});
