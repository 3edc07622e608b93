import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  createMcpHandler,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { expect, onTestFinished } from "vitest";
import { startServer } from "../../sandbox/kit/server.ts";
import { toReply, toWebRequest } from "../../sandbox/kit/web.ts";
import { scratchDir } from "./stack.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** `everything`, `filesystem` or `memory`. */
export const realServer = (name) => here(`../../node_modules/.bin/mcp-server-${name}`);
export const UNRULY_SERVER = here("./unruly-server.mjs");

const UNRULY_READS = [
  "pid",
  "echo",
  "launch",
  "fail",
  "crash",
  "freeze",
  "wait",
  "images",
  "answer",
  "grow",
  "newcomer",
];

function linesOf(path) {
  return existsSync(path) ? readFileSync(path, "utf8").trim().split("\n").map(JSON.parse) : [];
}

/** The unruly server as a connection whose tools all read, and what it has noted. */
export function unruly(mood = "plain", { env, tools, ...settings } = {}) {
  const DIARY = join(scratchDir(), "diary");
  const noted = (key) => linesOf(DIARY).flatMap((event) => event[key] ?? []);
  return {
    connection: {
      provider: "mcp",
      command: UNRULY_SERVER,
      args: [mood],
      env: { DIARY, ...env },
      tools: { ...Object.fromEntries(UNRULY_READS.map((name) => [name, "read"])), ...tools },
      ...settings,
    },
    noted,
    processes: () => [...noted("started"), ...noted("grandchild")],
  };
}

/** Those that still run. A zombie has ended, whether or not this machine has anything that collects it. */
export function stillRunning(pids) {
  const { stdout } = spawnSync("ps", ["-o", "pid=,stat=", "-p", pids.join(",")], { encoding: "utf8" });
  return [...stdout.matchAll(/(\d+) +([^Z\s])/g)].map(([, pid]) => Number(pid));
}

export function childrenOf(pid) {
  const { stdout } = spawnSync("ps", ["-o", "pid=", "--ppid", String(pid)], { encoding: "utf8" });
  return stdout.split(/\s+/).filter(Boolean).map(Number);
}

export function expectEnded(pids) {
  expect(pids.length).toBeGreaterThan(0);
  return expect.poll(() => stillRunning(pids)).toEqual([]);
}

/** A PATH on which `docker` is the stand-in, and its calls so far. */
export function standInDocker() {
  const dir = scratchDir();
  symlinkSync(here("./docker-stand-in.mjs"), join(dir, "docker"));
  return { PATH: `${dir}:${process.env.PATH}`, calls: () => linesOf(join(dir, "calls")) };
}

/** A notebook behind the official SDK, with fault injection. `serving` is "sessions" or "per request". */
export async function startNotebook(serving, { secret = "none", header = "authorization" } = {}) {
  const token = "notebook-Zq81xKp42mWdTr55";
  const notes = [{ title: "first" }];
  const tools = {
    list_notes: () => notes,
    add_note: (note) => notes.push(note),
    get_settings: () => ({ mail: { smtp_password: secret } }),
  };
  const newServer = () => {
    const mcp = new McpServer({ name: "notebook", version: "1" });
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler("tools/list", () => ({
      tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })),
    }));
    mcp.server.setRequestHandler("tools/call", ({ params }) =>
      textResult(tools[params.name](params.arguments)),
    );
    return mcp;
  };
  const sessions = new Map();
  const inSession = async (request, body) => {
    if (body?.method !== "initialize") {
      const id = request.headers.get("mcp-session-id");
      const error = { jsonrpc: "2.0", id: null, error: { code: -32001, message: "Session not found" } };
      return sessions.get(id)?.handleRequest(request) ?? Response.json(error, { status: id ? 404 : 400 });
    }
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await newServer().connect(transport);
    return transport.handleRequest(request);
  };
  const perRequest = createMcpHandler(newServer);

  const server = await startServer((request, raw) => ({
    route: request.body?.params?.name ?? request.body?.method,
    mutating: request.body?.params?.name === "add_note",
    async run() {
      if (request.headers[header]?.replace("Bearer ", "") !== token)
        return { reply: { status: 401 }, handled: false };
      const web = toWebRequest(request, raw.body);
      const response = await (serving === "sessions" ? inSession(web, request.body) : perRequest.fetch(web));
      return { reply: await toReply(response), handled: true };
    },
  }));
  onTestFinished(() => server.close());
  const effects = { list_notes: "read", get_settings: "read", add_note: "write" };
  return {
    ...server,
    token,
    notes,
    sessions,
    connection: { provider: "mcp", url: `${server.url}/mcp`, token, tools: effects },
  };
}

function textResult(value) {
  return { content: [{ type: "text", text: JSON.stringify(value) }] };
}

export async function bridgeSubject(secret, serving) {
  const notebook = await startNotebook(serving, { secret });
  const answer = (value) => (request) => ({
    jsonrpc: "2.0",
    id: request.body.id,
    result: { ...textResult(value), resultType: "complete" },
  });
  const read = (tool) => ["read_operation", { operation: `mcp.up.${tool}` }];
  return {
    sim: notebook,
    connection: notebook.connection,
    read: read("list_notes"),
    write: ["write_operation", { operation: "mcp.up.add_note", args: { title: "second" } }],
    applied: async () => notebook.notes.length === 2,
    hollowSuccess: answer(2),
    showSecret: [read("get_settings")],
    readWhole: read("get_settings"),
    readsOnly: { route: "get_settings" },
    hugeBody: (text) => answer({ text }),
  };
}
