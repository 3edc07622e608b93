// The upstreams that are real programs. Each stands behind a server of the sandbox, which injects the faults and lets
// the witness in. `refresh()` reads the program's state anew, and `cells()` gives what it read last.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { startFaultProxy } from "../../sandbox/kit/fault-proxy.ts";
import { startServer } from "../../sandbox/kit/server.ts";
import { caddyPrograms, runCaddy } from "../support/caddy-process.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const MEMORY_SERVER = here("../../node_modules/.bin/mcp-server-memory");
const MEMORY_TOOLS = { read_graph: "read", create_entities: "write", delete_entities: "destructive" };

export async function caddy({ dice, options, atEnd }) {
  const secret = dice.secret(32);
  const route = (host, more) => ({
    match: [{ host: [host] }],
    handle: [{ handler: "reverse_proxy", upstreams: [{ dial: "first:3000" }], ...more }],
  });
  const names = ["one.front.test", "two.front.test"];
  const routes = [
    ...names.map((name) => route(name)),
    route("private.front.test", { headers: { request: { set: { "X-Chosen": [secret] } } } }),
  ];
  const json = ({ port }) => {
    const srv0 = { listen: [`127.0.0.1:${port}`], automatic_https: { disable: true }, routes };
    return { apps: { http: { servers: { srv0 } } } };
  };
  const program = await runCaddy(caddyPrograms.at(-1), atEnd, { json });
  const sim = await startFaultProxy(program.adminUrl, options);

  let sites = [];
  const dialsIn = (handle) => JSON.stringify(handle).match(/(?<="dial":")[^"]+/g) ?? [];
  async function refresh() {
    const present = (await program.config()).apps.http.servers.srv0.routes;
    const hosts = present.flatMap(({ match, handle }) => match[0].host.map((name) => ({ name, handle })));
    sites = hosts.map(({ name }) => {
      const withSameName = hosts.filter((each) => each.name === name);
      return { name, backend: withSameName.flatMap(({ handle }) => dialsIn(handle)).join() };
    });
  }
  await refresh();
  return {
    sim,
    names,
    refresh,
    sites: () => sites,
    connection: { provider: "caddy", persist: "resume", url: sim.url },
    secrets: () => [secret],
    cells: () => sites.map(({ name, backend }) => [name, backend]),
  };
}

/** `server-memory`, bridged over HTTP. */
export async function memoryByUrl(setup) {
  const memory = await startMemory(setup, "by-url");
  const connection = { provider: "mcp", url: `${memory.sim.url}/mcp`, tools: MEMORY_TOOLS };
  return { ...memory, connection: { ...connection, token: setup.dice.secret(32) } };
}

/** The same through a child process of each replica, which crashes whenever a fault breaks its request. */
export async function memoryByCommand(setup) {
  const memory = await startMemory(setup, "by-command");
  const args = [here("./relay.mjs"), `${memory.sim.url}/mcp`];
  return { ...memory, connection: { provider: "mcp", command: process.execPath, args, tools: MEMORY_TOOLS } };
}

async function startMemory({ options, atEnd, folder }, name) {
  const file = join(folder, `memory-${name}.jsonl`);
  writeFileSync(file, "");
  const ask = startStdioServer(MEMORY_SERVER, { MEMORY_FILE_PATH: file }, atEnd);
  const sim = await startServer(({ method, body }) => {
    const tool = body?.method === "tools/call" ? body.params.name : undefined;
    return {
      route: tool ?? body?.method,
      mutating: tool !== undefined && MEMORY_TOOLS[tool] !== "read",
      async run() {
        if (method !== "POST") return { reply: { status: 405 }, handled: false };
        const reply = "id" in body ? { status: 200, body: await ask(body) } : { status: 202 };
        return { reply, handled: true };
      },
    };
  }, options);

  let entities = [];
  return {
    sim,
    refresh() {
      entities = readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse);
    },
    entities: () => entities,
    secrets: () => [],
    cells: () => entities.map((entity) => [`entity/${entity.name}`, true]),
  };
}

/** Gives a function that puts one JSON-RPC request to the program. All clients share it, so ids are made anew. */
function startStdioServer(program, env, atEnd) {
  const child = spawn(process.execPath, [program], { env, stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(child, "close");
  atEnd(() => child.kill("SIGKILL") && closed);
  const waiting = new Map();
  let ids = 0;
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  return (request) =>
    new Promise((resolve) => {
      waiting.set(++ids, (answer) => resolve({ ...answer, id: request.id }));
      child.stdin.write(`${JSON.stringify({ ...request, id: ids })}\n`);
    });
}
