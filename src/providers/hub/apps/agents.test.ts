import { describe, expect, test } from "vitest";
import { openHub } from "../../../../test/support/hub.ts";

describe("an app's API, whose reply the Hub encodes twice,", () => {
  const request = { appUrn: "recipes", path: "/api/recipes" };

  test("gives the body of a GET", async () => {
    const { read } = await openHub();
    const result = await read("hub.call_app_api", request, { select: "[0].name" });
    expect(result).toMatchObject({ outcome: "ok", data: "Lentil soup" });
  });

  test("fails where only the inner result says so", async () => {
    const { hub, read, run } = await openHub();
    expect(await read("hub.call_app_api", { ...request, path: "/none" })).toMatchObject({
      outcome: "failed",
      reason: "not_found",
    });
    expect((await run("hub.call_app_api", { ...request, method: "DELETE" })).outcome).toBe("failed");
    hub.app("recipes").status = "stopped";
    expect((await read("hub.call_app_api", request)).outcome).toBe("failed");
  });

  test.each([
    { method: "POST" },
    { headers: { "X-HTTP-Method-Override": "DELETE" } },
    { queryParams: { _method: "DELETE" } },
    { path: "/api/recipes?_method=DELETE" },
  ])("is no read with %j", async (more) => {
    const { read, write, sent } = await openHub();
    expect((await read("hub.call_app_api", { ...request, ...more })).outcome).toBe("refused");
    expect((await write("hub.call_app_api", { ...request, ...more })).outcome).toBe("planned");
    expect(sent("call_app_api")).toEqual([]);
  });

  test.each(["//other.test/x", "https://other.test/x", "/\\other.test"])(
    "refuses the path %s",
    async (path) => {
      const { read } = await openHub();
      expect((await read("hub.call_app_api", { ...request, path })).reason).toBe("invalid_arguments");
    },
  );

  test("says when the Hub cut the reply", async () => {
    const { hub, read } = await openHub();
    hub.addApp({ name: "big", agent: { api: () => ({ body: "lorem ipsum ".repeat(20_000) }) } });
    const result = await read("hub.call_app_api", { appUrn: "big", path: "/" }, { select: "note" });
    expect(result.data).toContain("100 KiB");
  });
});

describe.each(["passthrough", "wrapped"])("an app's tool, with %s results,", (bridgedResults) => {
  const addNote = (given) => [
    "hub.call_app_tool",
    { appUrn: "notebook", tool: "add_note", arguments: given },
  ];

  test("gives its answer", async () => {
    const { run } = await openHub({ bridgedResults });
    const result = await run(...addNote({ text: "Buy lentils." }));
    expect(result.outcome).toBe("accepted");
    expect(JSON.stringify(result.data)).toContain("Saved as note 2.");
  });

  test("fails when it says so", async () => {
    const { run } = await openHub({ bridgedResults });
    const result = await run(...addNote({}));
    expect(result.outcome).toBe("failed");
    expect(JSON.stringify(result)).toContain("A note needs text.");
  });

  test.each([
    ["down", "failed"],
    ["timeout", "indeterminate"],
  ])("behind a bridge that is %s has %s", async (bridge, outcome) => {
    const { hub, run } = await openHub({ bridgedResults });
    hub.app("notebook").sim.bridge = bridge;
    expect((await run(...addNote({ text: "Buy lentils." }))).outcome).toBe(outcome);
  });
});

test("an unknown tool is refused before anyone approves it", async () => {
  const { write } = await openHub();
  expect(await write("hub.call_app_tool", { appUrn: "notebook", tool: "add_notes" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("add_note"),
  });
});

test("the empty list that the Hub gives for a broken server is an error", async () => {
  const { hub, read } = await openHub();
  hub.app("notebook").sim.bridge = "down";
  expect(await read("hub.list_app_tools", { appUrn: "notebook" })).toMatchObject({
    outcome: "failed",
    message: expect.stringContaining("cannot reach it"),
  });
});

test("the empty log that the Hub gives for a failure says that it may be one", async () => {
  const { hub, call } = await openHub();
  hub.app("photos").sim.logsFail = true;
  expect(JSON.stringify(await call("logs", { target: "photos" }))).toContain("fails to read a log");
});

test("a tool's error is not mistaken for the Hub's, which would say that nothing ran", async () => {
  const { hub, run } = await openHub();
  const failure = { content: [{ type: "text", text: "App shop not found" }], isError: true };
  const agent = { tools: [{ name: "migrate", description: "Moves apps.", run: () => failure }] };
  hub.addApp({ name: "mover", mcp: { transport: "stdio", command: "mover" }, agent });
  expect((await run("hub.call_app_tool", { appUrn: "mover", tool: "migrate" })).message).toContain(
    "perhaps after doing part of its work",
  );
});
