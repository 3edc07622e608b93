import { describe, expect, it, onTestFinished } from "vitest";
import { startHub } from "./index.ts";
import { connect, open, REVISIONS } from "./test-client.ts";

const INITIALIZE = {
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } },
};

async function bare(options) {
  const hub = await startHub(options);
  onTestFinished(() => hub.close());
  const send = (message, headers = {}, method = "POST") =>
    fetch(hub.endpoint, {
      method,
      headers: {
        authorization: `Bearer ${hub.token}`,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        ...headers,
      },
      body: message && JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }),
    });
  return { hub, send };
}

describe.each(REVISIONS)("on %s", (revision) => {
  it("lists tools by capability, from the very next request", async () => {
    const { hub, tools, client } = await open({}, revision);
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    const all = await tools();
    expect(all).toHaveLength(76);
    expect(all.filter(({ annotations }) => annotations.readOnlyHint)).toHaveLength(32);
    expect(all.filter(({ annotations }) => annotations.destructiveHint)).toHaveLength(19);
    hub.setCapability(hub.token, "write");
    expect(await tools()).toHaveLength(60);
    hub.setCapability(hub.token, "read");
    expect(await tools()).toHaveLength(33);
    hub.revoke(hub.token);
    await expect(tools()).rejects.toThrow();
  });

  it("hides the Hub's own management behind the role gate", async () => {
    const { hub, tools, call } = await open({ roleGate: true }, revision);
    const count = async (init) => (await (await connect(hub, revision, hub.addKey(init))).tools()).length;
    expect(await count({ role: "cli", capability: "read" })).toBe(32);
    expect(await count({ role: "member", capability: "write" })).toBe(51);
    expect(await tools()).toHaveLength(76);
    hub.state.portalUp = false;
    await expect(call("get_hub_logs")).rejects.toThrow(
      'HUB_MANAGE_ROLE_UNVERIFIED {"tool":"hub_get_hub_logs"}',
    );
  });

  it("refuses a hidden tool in its revision's way", async () => {
    const { hub, raw } = await open({}, revision);
    hub.setCapability(hub.token, "read");
    const outcome = await raw("start_all_apps").catch((error) => error);
    expect(outcome).toMatchObject(
      revision === "2025-11-25"
        ? { isError: true, text: expect.stringMatching(/^Tool 'hub_start_all_apps'.*is read-only.*write/) }
        : { code: -32602, message: expect.stringContaining("Tool hub_start_all_apps not found") },
    );
    await expect(raw("nothing")).rejects.toMatchObject({ code: -32602 });
    expect(hub.calls).toEqual([]);
  });

  it("judges three tools by their arguments, and records what mutates", async () => {
    const { hub, call } = await open({}, revision);
    hub.addApp({ name: "one" });
    hub.setCapability(hub.token, "write");
    const get = { app: "one", method: "GET", path: "/" };
    await call("call_app_api", get);
    for (const [name, args] of [
      ["call_app_api", { ...get, method: "POST" }],
      ["call_app_api", { ...get, headers: { "X-HTTP-Method-Override": "DELETE" } }],
      ["update_app_config", { app: "one", form: { customDomain: "" } }],
    ]) {
      await expect(call(name, args)).rejects.toThrow("is destructive");
    }
    expect(hub.requests.filter(({ route }) => route?.startsWith("hub_"))).toMatchObject([
      { route: "hub_call_app_api", mutating: false, handled: true },
      ...Array(3).fill({ mutating: true, handled: false }),
    ]);
  });

  it("has each form of error", async () => {
    const { call } = await open({}, revision);
    await expect(call("get_app")).rejects.toThrow(/^Cannot read properties of undefined/);
    await expect(call("get_app", { appUrn: "bare" })).rejects.toThrow(/^Invalid namespaced app id/);
    await expect(call("start_app", { app: "no" })).rejects.toThrow(/^App no:ci-marketplace not found/);
    await expect(call("backup_app", { app: "no" })).rejects.toThrow(/^APP_ERROR_APP_NOT_FOUND \{/);
    await expect(call("edit_link", { linkId: 9 })).rejects.toThrow(/^Resource not found/);
    await expect(call("delete_app_store", { storeId: "ci-marketplace" })).rejects.toThrow(
      /^Authentication failed/,
    );
  });
});

it("keeps sessions in memory, for 30 idle minutes", async () => {
  const { hub, send } = await bare();
  const list = { method: "tools/list" };
  const openSession = async () => {
    const response = await send(INITIALIZE);
    expect(response.headers.get("content-type")).toContain("text/event-stream");
    return { "mcp-session-id": response.headers.get("mcp-session-id") };
  };
  expect(await (await send(list)).json()).toMatchObject({ error: { code: -32000 }, id: null });
  expect((await send(undefined, {}, "GET")).status).toBe(404);
  expect((await send(undefined, {}, "DELETE")).status).toBe(204);

  for (const lose of [() => hub.restart(), () => hub.advance(31 * 60_000)]) {
    const session = await openSession();
    expect((await send(list, session)).status).toBe(200);
    lose();
    const response = await send(INITIALIZE, session);
    expect([response.status, (await response.json()).error.code]).toEqual([404, -32001]);
  }
});

it("makes a newer client fall back when it knows sessions only", async () => {
  const { client, tools } = await open({ revisions: "legacy" });
  expect(client.getNegotiatedProtocolVersion()).toBe("2025-11-25");
  expect(await tools()).toHaveLength(76);
});

it("answers guard failures outside JSON-RPC", async () => {
  const { hub, send } = await bare();
  const refusal = async (authorization) => (await send(INITIALIZE, { authorization })).json();
  expect(await refusal("")).toEqual({
    statusCode: 401,
    message: "Missing Authorization header",
    path: "/api/mcp",
  });
  expect((await refusal(`bearer ${hub.token}`)).message).toBe("Malformed Authorization header");
  for (const init of [{ scopes: ["inference"] }, { expiresAt: "soon" }]) {
    expect((await refusal(`Bearer ${hub.addKey(init)}`)).message).toBe("Invalid API key");
  }
  hub.state.keyDatabaseUp = false;
  expect((await send(INITIALIZE)).status).toBe(503);
  hub.state.enabled = false;
  expect((await send(INITIALIZE)).status).toBe(404);
});

it("limits the rate before it looks at the key", async () => {
  const { hub, send } = await bare({ rateLimit: { limit: 1 } });
  expect((await send(INITIALIZE, { authorization: "" })).headers.get("x-ratelimit-remaining")).toBe("0");
  const limited = await send(INITIALIZE);
  expect([limited.status, limited.headers.get("retry-after")]).toEqual([429, "60"]);
  hub.advance(60_000);
  expect((await send(INITIALIZE)).status).toBe(200);
});

it("limits an app's own key on other apps", async () => {
  const { hub } = await open({ withholdsSettings: true });
  const { urn } = hub.addApp({ name: "agent" });
  hub.addApp({ name: "other", config: { PASSWORD: "not for agents" } });
  const { call } = await connect(hub, "2026-07-28", hub.addKey({ ownerAppUrn: urn }));
  await call("restart_app", { app: "other" });
  await expect(call("backup_app", { app: "other" })).rejects.toThrow(/^APP_ACTION_GRANT_DENIED/);
  expect((await call("get_app", { app: "other" })).app.config).toEqual({});
});

it("serves a tool that a later Hub adds", async () => {
  const { hub, tools, call } = await open();
  hub.addTool({ name: "hub_get_smtp", annotations: { readOnlyHint: true }, run: (args) => args });
  hub.setCapability(hub.token, "read");
  expect(await tools()).toHaveLength(34);
  expect(await call("get_smtp", { extra: 1 })).toEqual({ extra: 1 });
});
