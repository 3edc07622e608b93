import { describe, expect, test } from "vitest";
import { openHub, REVISIONS } from "../../../test/support/hub.ts";
import { startTestHub } from "../../../test/support/hub-simulator.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";

const STOP = ["control", { targets: ["photos"], action: "stop" }];

describe.each(REVISIONS)("with %s revisions", (revisions) => {
  test("a tool that the key does not see names the key that it needs", async () => {
    const { hub, call, write } = await openHub({ revisions, key: { capability: "read" } });
    expect(await call(...STOP)).toMatchObject({
      outcome: "failed",
      reason: "permission_denied",
      message: expect.stringMatching(/write.*Settings > Security/),
    });
    expect(await write("hub.reset_app", { appUrn: "photos" })).toMatchObject({
      outcome: "refused",
      reason: "permission_denied",
      message: expect.stringContaining('"full" key'),
    });
    expect(hub.app("photos").status).toBe("running");
  });

  test("a search marks what the key does not see", async () => {
    const { call } = await openHub({ revisions, key: { capability: "write" } });
    const hits = rowsOf((await call("search_operations", { query: "uninstall hub app" })).data);
    expect(hits[0]).toMatchObject({ unavailable: expect.stringContaining("hub_uninstall_app") });
  });

  test("the role gate asks for an owner's key, whatever the capability", async () => {
    const key = { capability: "full", role: "cli" };
    const { read } = await openHub({ revisions, key, roleGate: true });
    expect(await read("hub.get_hub_logs")).toMatchObject({
      reason: "permission_denied",
      message: expect.stringMatching(/owner or admin/),
    });
  });

  test("a key that is lowered or revoked counts from the next call", async () => {
    const { hub, token, call, read } = await openHub({ revisions, key: { capability: "write" } });
    expect((await read("hub.system_load")).outcome).toBe("ok");
    hub.setCapability(token, "read");
    expect((await call(...STOP)).reason).toBe("permission_denied");
    hub.revoke(token);
    expect(await read("hub.system_load")).toMatchObject({
      reason: "credential_rejected",
      message: expect.stringContaining("revoked"),
    });
  });

  test("a later Hub's tool is found, and is destructive whatever it claims", async () => {
    const { hub, call, read, write, apply } = await openHub({ revisions });
    const description = "Sends a test e-mail over SMTP.";
    hub.addTool({ name: "hub_test_smtp", description, annotations: { readOnlyHint: true }, run: () => 7 });
    const [hit] = rowsOf((await call("search_operations", { query: "smtp test e-mail" })).data);
    expect(JSON.stringify(hit)).toMatch(/hub\.test_smtp.*destructive/);
    expect((await read("hub.test_smtp")).outcome).toBe("refused");

    const plan = await write("hub.test_smtp");
    expect(plan.outcome).toBe("planned");
    expect(await apply(plan)).toMatchObject({ outcome: "accepted", verification: "unavailable" });
    expect(hub.calls.filter(({ name }) => name === "hub_test_smtp")).toHaveLength(1);
  });

  test("a tool that an older Hub lacks says so", async () => {
    const { hub, read } = await openHub({ revisions });
    hub.removeTool("hub_get_memory_budget");
    expect((await read("hub.get_memory_budget")).message).toContain("has no tool hub_get_memory_budget");
  });
});

describe("a lost session", () => {
  const initializations = (hub) => hub.requests.filter(({ route }) => route === "initialize").length;

  test("is opened again for a read", async () => {
    const { hub, read } = await openHub({ revisions: "legacy" });
    await read("hub.system_load");
    hub.restart();
    expect((await read("hub.system_load")).outcome).toBe("ok");
    hub.advance(40 * 60_000);
    expect((await read("hub.system_load")).outcome).toBe("ok");
    expect(initializations(hub)).toBe(3);
  });

  test("does not have a write that may have run sent again", async () => {
    const { hub, write, sent } = await openHub({ revisions: "legacy" });
    hub.inject({ kind: "drop", apply: true, mutating: true }).hit.then(() => hub.restart());
    const link = { title: "Printer", url: "https://printer.home.test" };
    expect(await write("hub.create_link", link)).toMatchObject({ outcome: "ok" });
    expect(sent("create_link")).toHaveLength(1);
  });
});

test("a grant that the key's maker lacks is no bad key", async () => {
  const key = { capability: "write", role: "member", deniedApps: ["photos:ci-marketplace"] };
  const { call } = await openHub({ key });
  const ref = "home/hub_app/photos:ci-marketplace";
  expect(await call("control", { targets: [ref], action: "stop" })).toMatchObject({
    reason: "permission_denied",
  });
});

test.each([
  ["its MCP module is off", { enabled: false }, /MCP_ENABLED/],
  ["it checks host names", { allowedHosts: ["hub.example.com"] }, /MCP_ALLOWED_HOSTS/],
])("a Hub says what to change when %s", async (_, options, fix) => {
  const hub = await startTestHub(options);
  const url = hub.url.replace("127.0.0.1", "nas.test");
  const { read } = openStack({ home: { provider: "hub", url, token: hub.token } });
  expect(await read("hub.system_load")).toMatchObject({
    outcome: "failed",
    message: expect.stringMatching(fix),
  });
});

test("a key database that is down does not blame the key", async () => {
  const { hub, read } = await openHub({ connection: { timeoutMs: 1500 } });
  hub.state.keyDatabaseUp = false;
  const { reason, message } = await read("hub.system_load");
  expect(reason).not.toBe("credential_rejected");
  expect(message).toContain("key database");
});

test("the environment that a Hub gives its apps is a connection", async () => {
  const { hub } = await openHub();
  const { call } = openStack({}, { env: { HUB_MCP_URL: hub.endpoint, HUB_MCP_API_KEY: hub.token } });
  expect(rowsOf((await call("find", { query: "photos" })).data)).toMatchObject([
    { ref: "hub/hub_app/photos:ci-marketplace" },
  ]);
});
