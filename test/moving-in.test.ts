import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../src/config/load.ts";
import { providers } from "../src/providers/registry.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { bearer, INITIALIZE, openDemoGateway, send } from "./support/gateway.ts";
import { scratchHome } from "./support/home.ts";
import { cliJson, guarded, program } from "./support/program.ts";
import { openStack, rowsOf } from "./support/stack.ts";

test('find and report take the connection "*" for all of them', async () => {
  const sim = await startTestCoolify();
  const settings = { provider: "coolify", url: sim.url, token: sim.token };
  const { call } = openStack({ one: settings, two: settings });
  expect(await call("find", { query: "shop.example.com", connection: "*" })).toMatchObject({ total: 2 });
  expect(await call("report", { topic: "overview", connection: "*" })).toMatchObject({ outcome: "ok" });
});

test.each([
  [{ HUB_URL: "http://127.0.0.1:5002", HUB_MCP_API_KEY: "key" }, [5002]],
  [
    {
      HUB_URL: "http://127.0.0.1:5002",
      HUB_MCP_URL: "http://127.0.0.1:5003/api/mcp",
      HUB_MCP_API_KEY: "key",
    },
    [5003],
  ],
  [{ HUB_URL: "http://127.0.0.1:4444" }, []],
])("%j makes a connection to the Hubs at %j", (env, ports) => {
  const { connections } = loadConfig({ ...scratchHome().env, ...env }, providers);
  expect(connections.map(({ url }) => Number(new URL(url).port))).toEqual(ports);
});

test.each(["true", "false"])("with MCP_STATELESS_HTTP=%s, a call needs no session", async (value) => {
  const { url, makeKey } = await openDemoGateway({}, { env: { MCP_STATELESS_HTTP: value } });
  const body = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const { json } = await send(`${url}/mcp`, { headers: bearer(await makeKey()), body });
  expect(json.result.tools.map(({ name }) => name)).toContain("find");
});

test("the stdio server answers a batch in revision 2025-03-26", async () => {
  const child = spawn(program, ["mcp"], { env: guarded(scratchHome().env) });
  onTestFinished(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    return JSON.parse((await lines.next()).value);
  };
  const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
  await ask(request(0, "initialize", { ...INITIALIZE, protocolVersion: "2025-03-26" }));
  const replies = await ask([request(1, "ping"), request(2, "tools/list")]);
  expect(replies.map(({ id }) => id).sort()).toEqual([1, 2]);
});

test("install says which clients need the folder to be trusted", async () => {
  const clients = ["gemini", "claude-code", "cursor"].flatMap((id) => ["--client", id]);
  const { data } = await cliJson(["install", ...clients, "--yes"], scratchHome().env);
  const notes = rowsOf(data.findings).filter(({ message }) => message.includes("you have trusted"));
  expect(notes.map(({ message }) => message.split(" starts")[0])).toEqual(["Gemini CLI", "Claude Code"]);
});

test("install passes on a variable that limits agents, and none that allows them more", async () => {
  const connections = { edge: { provider: "caddy", url: "http://127.0.0.1:2019" } };
  const limitAfter = async (capability, variable, entry) => {
    const home = scratchHome({
      ".config/stackhand/config.json": JSON.stringify({ capability, connections }),
      ".cursor/mcp.json": JSON.stringify({ mcpServers: { stackhand: entry } }),
    });
    await cliJson(["install", "--client", "cursor", "--yes"], {
      ...home.env,
      STACKHAND_CAPABILITY: variable,
    });
    return JSON.parse(home.read(".cursor/mcp.json")).mcpServers.stackhand.env.STACKHAND_CAPABILITY;
  };
  const own = { command: "stackhand", env: { STACKHAND_CAPABILITY: "read" } };
  expect(
    await Promise.all([
      limitAfter("full", "read"),
      limitAfter(undefined, "full"),
      limitAfter("full", "write", own),
    ]),
  ).toEqual(["read", undefined, "read"]);
});
