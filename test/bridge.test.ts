import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  childrenOf,
  expectEnded,
  realServer,
  standInDocker,
  stillRunning,
  unruly,
} from "./support/bridge.ts";
import { freePort } from "./support/caddy.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { cliJson, connectMcp, guarded, program, REVISIONS } from "./support/program.ts";
import { configure, rowsOf, scratchDir } from "./support/stack.ts";

const { NODE_OPTIONS } = guarded({});
const trusted = (settings) => ({ provider: "mcp", trustAnnotations: true, ...settings });
const real = (name, { env, ...settings } = {}) =>
  trusted({ command: realServer(name), env: { NODE_OPTIONS, ...env }, ...settings });

async function connect(connections, options) {
  const env = configure(connections, options);
  const mcp = await connectMcp(env, options);
  return {
    ...mcp,
    env,
    read: (operation, args, more) => mcp.call("read_operation", { operation, args, ...more }),
    write: (operation, args) => mcp.call("write_operation", { operation, args }),
  };
}

async function everythingOverHttp() {
  const PORT = String(await freePort());
  const child = spawn(realServer("everything"), ["streamableHttp"], { env: guarded({ PORT }) });
  onTestFinished(() => child.kill("SIGKILL"));
  child.stdout.resume();
  await once(child.stderr, "data");
  return trusted({ url: `http://127.0.0.1:${PORT}/mcp` });
}

describe.each([
  ["stdio", REVISIONS[0], async () => real("everything")],
  ["HTTP", REVISIONS[1], everythingOverHttp],
])("server-everything over %s, for a client of %s", (_, revision, start) => {
  test("is searched and called, with images, progress and cancellation", async () => {
    const { client, call, read } = await connect({ all: await start() }, { revision });
    expect((await client.listTools()).tools.filter(({ name }) => /sum|echo/.test(name))).toEqual([]);
    const [hit] = rowsOf((await call("search_operations", { query: "sum of two numbers" })).data);
    expect(hit).toMatchObject({ id: "mcp.all.get-sum", effect: "read", args: "a:number, b:number" });
    expect((await read(hit.id, { a: 2, b: "3" })).data).toContain("is 5");
    expect(await read(hit.id, { a: 2 })).toMatchObject({ outcome: "refused", reason: "invalid_arguments" });
    const task = { operation: "mcp.all.simulate-research-query", args: { topic: "a" } };
    expect(await call("write_operation", task)).toMatchObject({ outcome: "refused", reason: "unsupported" });

    const { content } = await client.callTool({
      name: "read_operation",
      arguments: { operation: "mcp.all.get-tiny-image" },
    });
    expect(JSON.parse(content[0].text).data[1]).toMatchObject({ type: "image", attached: true });
    expect(Buffer.from(content[1].data, "base64").toString("latin1", 1, 4)).toBe("PNG");

    // The first step is reported long before the last, which only the cancellation keeps from being waited for.
    const cancel = new AbortController();
    const seen = [];
    const onprogress = ({ message }) => {
      seen.push(message);
      cancel.abort();
    };
    const slow = { operation: "mcp.all.trigger-long-running-operation", args: { duration: 100, steps: 500 } };
    await expect(call("read_operation", slow, { onprogress, signal: cancel.signal })).rejects.toThrow();
    expect(seen[0]).toBe("trigger-long-running-operation: 1 of 500");
    expect((await read("mcp.all.echo", { message: "still here" })).data).toContain("still here");
  });
});

test("server-filesystem: a destructive tool is planned, then run by another process, and journalled", async () => {
  const dir = scratchDir();
  const path = join(dir, "note.txt");
  writeFileSync(join(dir, ".env"), "DB_PASSWORD=pl4nted-Xk29fQ7mLw03zRb8\n");
  const { env, call, read, write } = await connect({ files: real("filesystem", { args: [dir] }) });
  expect((await read("mcp.files.read_text_file", { path: join(dir, ".env") })).data).toBe(
    "DB_PASSWORD=***\n",
  );
  expect((await read("mcp.files.read_media_file", { path: join(dir, ".env") })).data.withheld).toContain(
    "secret",
  );
  expect(await read("mcp.files.read_text_file", { path: join(dir, "absent") })).toMatchObject({
    outcome: "failed",
  });

  const plan = await write("mcp.files.write_file", { path, content: "hello" });
  expect([plan.outcome, existsSync(path)]).toEqual(["planned", false]);
  const applied = await cliJson(["apply", plan.change, "--confirm", plan.confirm], env);
  expect(applied).toMatchObject({ outcome: "accepted", verification: "unavailable", undoable: false });
  expect(readFileSync(path, "utf8")).toBe("hello");
  expect((await call("changes", { change: plan.change })).data.result).toContain("Successfully wrote");
});

test("server-memory: a write and a selection from its JSON", async () => {
  const env = { MEMORY_FILE_PATH: join(scratchDir(), "memory.jsonl") };
  const { read, write } = await connect({
    memory: real("memory", { env, tools: { create_entities: "write", read_graph: "read" } }),
  });
  const entities = [{ name: "shop", entityType: "app", observations: ["runs on web-1"] }];
  expect((await write("mcp.memory.create_entities", { entities })).outcome).toBe("accepted");
  expect((await read("mcp.memory.read_graph", {}, { select: "entities[].name" })).data).toEqual(["shop"]);
});

test("a second Stackhand keeps its own gate, and its own children end with the first", async () => {
  const sim = await startTestCoolify();
  const innermost = unruly("stubborn");
  const { TEST_TOKEN_0, ...inner } = configure(
    { apps: { provider: "coolify", url: sim.url, token: sim.token }, deep: innermost.connection },
    { capability: "write" },
  );
  const env = { ...inner, NODE_OPTIONS, TEST_TOKEN_0: { tokenEnv: "INNER" } };
  const { client, read, write } = await connect(
    { second: trusted({ command: program, args: ["mcp"], env }) },
    { env: { INNER: TEST_TOKEN_0 } },
  );
  expect((await read("mcp.second.find", { query: "shop" })).data.data.rows[0][0]).toMatch(
    /^apps\/application\//,
  );
  const set = await write("mcp.second.set_env", { targets: ["shop"], set: { LOG_LEVEL: "debug" } });
  expect(set.data.result).toMatchObject({ outcome: "ok", verification: "confirmed" });
  expect(sim.env(sim.application("shop"), "LOG_LEVEL").value).toBe("debug");
  expect((await write("mcp.second.apply", {})).reason).toBe("not_found");

  expect((await read("mcp.second.read_operation", { operation: "mcp.deep.pid" })).outcome).toBe("ok");
  await client.close();
  await expectEnded(innermost.processes());
});

test.each(["its input closes", "SIGTERM", "SIGKILL"])(
  "after 200 calls, a crash and a hang, nothing is left when Stackhand ends by %s",
  async (ending) => {
    const server = unruly("stubborn", { timeoutMs: 2000 });
    const { client, transport, read } = await connect({ up: server.connection });
    const calls = await Promise.all(Array.from({ length: 200 }, () => read("mcp.up.pid")));
    expect(new Set(calls.map(({ data }) => data.pid)).size).toBe(1);
    expect((await read("mcp.up.crash")).outcome).toBe("failed");
    expect((await read("mcp.up.pid")).outcome).toBe("ok");
    expect((await read("mcp.up.freeze")).reason).toBe("timeout");
    await expectEnded(server.processes());
    expect((await read("mcp.up.pid")).outcome).toBe("ok");

    // The server and its watchdog.
    const children = childrenOf(transport.pid);
    expect(stillRunning(children)).toHaveLength(2);
    expect(server.processes()).toHaveLength(6);
    const all = [transport.pid, ...children, ...server.processes()];
    if (ending.startsWith("SIG")) process.kill(transport.pid, ending);
    else await client.close();
    await expectEnded(all);
  },
);

test("a container is removed even if Stackhand is killed", async () => {
  const { PATH, calls } = standInDocker();
  const server = unruly("plain", { command: "docker", args: ["run", "-i", "image:1"] });
  const { transport, read } = await connect({ up: server.connection }, { env: { PATH } });
  await read("mcp.up.pid");
  process.kill(transport.pid, "SIGKILL");
  await expect.poll(() => calls()[1]?.args).toEqual(["rm", "-f", calls()[0].args[2]]);
});
