import { expect, test } from "vitest";
import { startNotebook } from "../../../test/support/bridge.ts";
import { openStack, rowsOf } from "../../../test/support/stack.ts";

async function open(serving, settings, options) {
  const notebook = await startNotebook(serving, options);
  const stack = openStack({ up: { ...notebook.connection, ...settings } });
  const routes = () => notebook.requests.map(({ route }) => route);
  return { ...stack, notebook, routes, list: () => stack.read("mcp.up.list_notes") };
}

test.each([
  ["sessions", ["server/discover", "initialize", "notifications/initialized"]],
  ["per request", ["server/discover"]],
])("callers share one handshake with a server that works with %s", async (serving, handshake) => {
  const { list, routes, notebook } = await open(serving);
  const results = await Promise.all([list(), list(), list()]);
  expect(results.map(({ data }) => rowsOf(data))).toEqual(Array(3).fill([{ title: "first" }]));
  expect(routes()).toEqual([...handshake, "tools/list", "list_notes", "list_notes", "list_notes"]);
  expect(notebook.requests.flatMap(({ headers }) => Object.keys(headers))).not.toContain(
    "x-stackhand-ticket",
  );
});

test("a lost session costs neither a read nor a write, and is ended at the close", async () => {
  const { list, write, notebook, engine } = await open("sessions");
  await list();
  notebook.sessions.clear();
  expect((await list()).outcome).toBe("ok");
  notebook.sessions.clear();
  expect((await write("mcp.up.add_note", { title: "second" })).outcome).toBe("accepted");
  expect(notebook.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
  await engine.close();
  expect(notebook.sessions.size).toBe(0);
});

test("a write that itself meets a lost session is not repeated", async () => {
  const { write, notebook } = await open("sessions");
  const body = { jsonrpc: "2.0", id: null, error: { code: -32001, message: "Session not found" } };
  notebook.inject({ kind: "reply", status: 404, body, mutating: true });
  const result = await write("mcp.up.add_note", { title: "second" });
  expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining("did nothing") });
  expect(notebook.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
});

test("an event stream that ends without the answer is not waited on", async () => {
  const { list, notebook } = await open("sessions", { timeoutMs: 600_000 });
  const headers = { "content-type": "text/event-stream" };
  notebook.inject({ kind: "reply", status: 200, headers, body: "id: 1\ndata:\n\n", route: "list_notes" });
  expect(await list()).toMatchObject({ outcome: "failed", reason: "unexpected_response" });
});

test("cancelling a call tells a server that has sessions", async () => {
  const { call, notebook, routes } = await open("sessions");
  const cancel = new AbortController();
  notebook.inject({ kind: "hang", route: "list_notes" }).hit.then(() => cancel.abort());
  const result = await call("read_operation", { operation: "mcp.up.list_notes" }, { signal: cancel.signal });
  expect(result.reason).toBe("interrupted");
  await expect.poll(routes).toContain("notifications/cancelled");
});

test("the token can go in a header of its own, and a final slash is kept", async () => {
  const notebook = await startNotebook("per request", { header: "x-api-key" });
  const { read } = openStack({
    up: { ...notebook.connection, url: `${notebook.url}/mcp/`, tokenHeader: "X-Api-Key" },
  });
  expect((await read("mcp.up.list_notes")).outcome).toBe("ok");
  expect(notebook.requests.at(-1).path).toBe("/mcp/");
  expect(notebook.requests.at(-1).headers.authorization).toBeUndefined();
});

test.each([
  [{ tools: {} }, "planned", "refused"],
  [{ tools: {}, trustAnnotations: true }, "planned", "refused"],
  [{ destructive: ["mcp.up.add_*"] }, "planned", "ok"],
  [{ deny: ["mcp.up.*"] }, "refused", "refused"],
  [{ capability: "read" }, "refused", "ok"],
])("with %j a write is %s and a read %s", async (settings, written, read) => {
  const { write, list, notebook } = await open("per request", settings);
  expect([(await write("mcp.up.add_note", {})).outcome, (await list()).outcome]).toEqual([written, read]);
  expect(notebook.notes).toHaveLength(1);
});
