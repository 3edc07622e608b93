// Lets a model that only has a shell work on the demo through the official MCP client, and records what it does.
//
//   tsx bench/trial/serve.ts <socket> <log.jsonl>
//   curl --unix-socket <socket> trial/tools                  the server's instructions and tools
//   curl --unix-socket <socket> trial/start/7                begins request 7, on a new demo stack
//   curl --unix-socket <socket> trial/call/find -d '{}'      calls a tool
//   curl --unix-socket <socket> trial/answer -d 'Done: ...'  ends the request
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [socket, logFile] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), "stackhand-trial-"));
let client: Client | undefined;
let request: number | undefined;

async function openDemo() {
  await client?.close();
  client = new Client({ name: "trial", version: "0" });
  const args = ["dist/stackhand.js", "demo", "mcp"];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { HOME: home }, stderr: "ignore" }),
  );
  return client;
}

function record(entry) {
  appendFileSync(logFile, `${JSON.stringify({ request, ...entry })}\n`);
}

const ROUTES = {
  async tools() {
    const demo = client ?? (await openDemo());
    return `${demo.getInstructions()}\n\n${JSON.stringify((await demo.listTools()).tools)}`;
  },
  async start(number) {
    await openDemo();
    request = Number(number);
    return `Request ${request} has begun.`;
  },
  async call(name, body) {
    if (request === undefined) throw new Error("Begin a request first.");
    const args = JSON.parse(body || "{}");
    const { content } = await client.callTool({ name, arguments: args }, { timeout: 600_000 });
    record({ tool: name, args, result: JSON.parse(content[0].text) });
    return content[0].text;
  },
  answer(_, answer) {
    record({ answer });
    request = undefined;
    return "Recorded.";
  },
};

const server = createServer(async (incoming, response) => {
  const [, route, name] = incoming.url.split("/");
  try {
    response.end(`${await ROUTES[route](name, await text(incoming))}\n`);
  } catch (error) {
    response.writeHead(400).end(`${error.message}\n`);
  }
}).listen(socket);

process.once("SIGTERM", async () => {
  server.close();
  await client?.close();
  rmSync(home, { recursive: true });
});
