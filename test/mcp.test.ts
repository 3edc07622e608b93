import { existsSync } from "node:fs";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { startTestCoolify } from "./support/coolify.ts";
import { eventually } from "./support/eventually.ts";
import { connectMcp, guarded, program, REVISIONS, startProgram } from "./support/program.ts";
import { configure, rowsOf, scratchDir } from "./support/stack.ts";

const DELETE_BLOG = { operation: "coolify.delete_application", args: { uuid: "blog" } };

async function coolifyEnv(settings = {}, options = {}) {
  const sim = await startTestCoolify();
  return {
    sim,
    env: configure({ apps: { provider: "coolify", url: sim.url, token: sim.token, ...settings } }, options),
  };
}

describe.each(REVISIONS)("revision %s", (revision) => {
  test("lists what the capability allows, and refuses the rest as a result", async () => {
    const { env } = await coolifyEnv({}, { capability: null });
    const { client, call } = await connectMcp(env, { revision });

    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual([
      "find",
      "get",
      "logs",
      "diagnose",
      "report",
      "search_operations",
      "read_operation",
      "changes",
    ]);
    expect(client.getInstructions()).toMatch(/STACKHAND_CAPABILITY.*apps \(coolify, read\)/s);
    expect(await call("deploy", { targets: ["shop"] })).toMatchObject({
      outcome: "refused",
      reason: "capability",
      isError: true,
    });
  });

  test("a read opens no database", async () => {
    const { env } = await coolifyEnv();
    const { call } = await connectMcp(env, { revision });
    expect(await call("get", { target: "shop" })).toMatchObject({ outcome: "ok", isError: false });
    expect(existsSync(env.STACKHAND_DATA_DIR)).toBe(false);
  });

  test("with no connection, the read tools say how to configure one", async () => {
    const { call } = await connectMcp(
      { HOME: scratchDir(), COOLIFY_URL: "", COOLIFY_TOKEN: "$" + "{COOLIFY_TOKEN}" },
      { revision },
    );
    expect(await call("find")).toMatchObject({
      reason: "not_configured",
      message: expect.stringContaining("COOLIFY_URL"),
    });
  });

  test("sends progress while it waits", async () => {
    const { env } = await coolifyEnv();
    const { call } = await connectMcp(env, { revision });
    const seen = [];
    const result = await call(
      "deploy",
      { targets: ["shop"] },
      { onprogress: (progress) => seen.push(progress) },
    );
    expect(result.outcome).toBe("ok");
    expect(seen.length).toBeGreaterThan(0);
    expect(seen.map(({ progress }) => progress)).toEqual(seen.map((_, index) => index + 1));
    expect(seen.at(-1).message).toContain("shop");
  });

  test("a cancelled call sends no further step, and the journal says how far it got", async () => {
    const { sim, env } = await coolifyEnv();
    const { call } = await connectMcp(env, { revision });
    sim.state.holdDeployments = "in_progress";
    const cancel = new AbortController();
    const onprogress = ({ message }) => message.startsWith("Sending") || cancel.abort();
    await expect(
      call("deploy", { targets: ["shop", "blog"] }, { signal: cancel.signal, onprogress }),
    ).rejects.toThrow();

    await eventually(async () => expect(rowsOf((await call("changes")).data)[0].outcome).toBe("failed"));
    sim.state.holdDeployments = false;
    const result = await call("changes", { change: rowsOf((await call("changes")).data)[0].change });
    expect(result).toMatchObject({ outcome: "failed", reason: "interrupted" });
    expect(rowsOf(result.data.steps).map(({ outcome }) => outcome)).toEqual(["ok", "skipped"]);
    expect(sim.requests.filter(({ mutating }) => mutating)).toHaveLength(1);
  });

  test.each([
    ["says yes", { action: "accept", content: { approve: true } }, "ok"],
    ["says no", { action: "accept", content: { approve: false } }, "planned"],
    ["declines", { action: "decline" }, "planned"],
    ["closes the dialog", { action: "cancel" }, "planned"],
    ["cannot be asked", undefined, "planned"],
  ])("with human approval, when the person %s", async (_, answer, outcome) => {
    const { sim, env } = await coolifyEnv({ approval: "human" });
    const elicit = answer && vi.fn(() => answer);
    const { call } = await connectMcp(env, { revision, elicit });

    const plan = await call("write_operation", DELETE_BLOG);
    const result = await call("apply", { change: plan.change, confirm: plan.confirm });
    expect(result.outcome).toBe(outcome);
    expect(sim.state.deletions).toHaveLength(outcome === "ok" ? 1 : 0);
    if (elicit)
      expect(elicit.mock.calls).toEqual([
        [expect.objectContaining({ message: expect.stringContaining(plan.confirm) })],
      ]);
  });
});

test("an answer that was never asked for approves nothing", async () => {
  const { sim, env } = await coolifyEnv({ approval: "human" });
  const { client, call } = await connectMcp(env, {
    revision: REVISIONS[1],
    elicit: () => ({ action: "decline" }),
  });
  const { change, confirm } = await call("write_operation", DELETE_BLOG);
  const inputResponses = { approval: { action: "accept", content: { approve: true } } };
  const { content } = await client.callTool({
    name: "apply",
    arguments: { change, confirm },
    inputResponses,
  });
  expect(JSON.parse(content[0].text).outcome).toBe("planned");
  expect(sim.state.deletions).toEqual([]);
});

test("the first-generation SDK client works too", async () => {
  const { env } = await coolifyEnv();
  const client = new ClientV1({ name: "test", version: "0" });
  onTestFinished(() => client.close());
  await client.connect(new TransportV1({ command: program, args: ["mcp"], env: guarded(env) }));
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("apply");
  const { content } = await client.callTool({ name: "find", arguments: { query: "shop.example.com" } });
  expect(JSON.parse(content[0].text)).toMatchObject({ outcome: "ok", total: 1 });
});

test("the demo serves MCP, and says on standard error that it is simulated", async () => {
  const { call } = await connectMcp({}, { args: ["demo", "mcp"] });
  expect(await call("get", { target: "shop" })).toMatchObject({ outcome: "ok" });

  const { child, done } = startProgram(["demo", "mcp"], {});
  child.stdin.end();
  expect(await done).toEqual({ code: 0, stdout: "", stderr: expect.stringContaining("simulated") });
});
