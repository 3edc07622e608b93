#!/usr/bin/env node
// An MCP server on bare JSON-RPC, which misbehaves as its tools or its first argument ask.
// It notes what happens to it, a line each, in the file that DIARY names.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [mood] = process.argv.slice(2);
const note = (event) => process.env.DIARY && appendFileSync(process.env.DIARY, `${JSON.stringify(event)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const never = () => new Promise(() => {});
const DEAF = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 120000)';

note({ started: process.pid });
if (mood === "stubborn") {
  process.on("SIGTERM", () => {});
  setTimeout(() => {}, 120_000);
  note({ grandchild: spawn(process.execPath, ["-e", DEAF], { stdio: "inherit" }).pid });
}
if (mood === "broken") {
  console.error(`${"noise\n".repeat(9000)}cannot sign in with ${process.env.SECRET ?? process.argv.at(-1)}`);
  process.exitCode = 3;
  setImmediate(() => process.stdin.destroy());
}
console.log("a banner that is no JSON");
console.log('{"level": "info", "message": "nor is this JSON-RPC"}');

const tools = {
  pid: () => text({ pid: process.pid }),
  echo: (args) => text(args),
  launch: () => text({ argv: process.argv.slice(2), env: process.env }),
  fail: () => ({ ...text("the disk is full"), isError: true }),
  crash() {
    console.error("fatal: out of cheese");
    process.exit(7);
  },
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000),
  wait: never,
  images: ({ count = 1, bytes = 10, holding = "" }) => {
    const data = Buffer.from(holding.padEnd(bytes, "\0")).toString("base64");
    return { content: Array(count).fill({ type: "image", mimeType: "image/png", data }) };
  },
  answer: ({ result }) => result,
  grow() {
    tools.newcomer = () => text("here");
    return text("grown");
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: mood === "toolless" ? {} : { tools: {} },
    serverInfo: { name: "unruly", version: "1" },
  }),
  "tools/list"({ cursor = "0" } = {}) {
    const names = Object.keys(tools);
    const end = Number(cursor) + 2;
    const properties = {
      api_key: { type: "string" },
      note: { type: "string", kind: "server", required: true },
    };
    return {
      tools: names
        .slice(Number(cursor), end)
        .map((name) => ({ name, inputSchema: { type: "object", properties } })),
      nextCursor: end < names.length ? String(end) : undefined,
    };
  },
  "tools/call": ({ name, arguments: args }) => tools[name](args),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  note({ method, tool: params?.name, args: params?.arguments });
  if (id === undefined || mood === "mute" || mood === "broken") return;
  if (methods[method]) send({ id, result: await methods[method](params) });
  else send({ id, error: { code: -32601, message: "Method not found" } });
});
