import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

export interface ServerCommand {
  script: string;
  args: string[];
  env: Record<string, string>;
}

/** Starts an MCP server and lists its tools, over bare JSON-RPC so that no client library is in the timing. */
export async function startServer({ script, args, env }: ServerCommand) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, [script, ...args], { env, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let lastId = 0;
  const request = async (method, params) => {
    const id = ++lastId;
    send({ id, method, params });
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${script} ended before it answered ${method}.`);
      const reply = JSON.parse(value);
      if (reply.error) throw new Error(`${script} refused ${method}: ${reply.error.message}`);
      if (reply.id === id) return reply.result;
    }
  };

  const clientInfo = { name: "bench", version: "0" };
  const { instructions = "" } = await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo,
  });
  send({ method: "notifications/initialized" });
  const { tools } = await request("tools/list", {});
  const startMs = performance.now() - startedAt;

  return {
    tools,
    instructions,
    startMs,
    residentMb: () => megabytes(child.pid, "VmRSS"),
    peakMb: () => megabytes(child.pid, "VmHWM"),
    async call(name, args) {
      const { content, isError } = await request("tools/call", { name, arguments: args });
      if (isError) throw new Error(`${name} failed: ${content[0].text}`);
      return content.map(({ text }) => text).join("");
    },
    async stop() {
      child.kill("SIGKILL");
      await once(child, "close");
    },
  };
}

export async function using<Value>(
  command: ServerCommand,
  measure: (server: Awaited<ReturnType<typeof startServer>>) => Value,
) {
  const server = await startServer(command);
  try {
    return await measure(server);
  } finally {
    await server.stop();
  }
}

function megabytes(pid: number, field: string): number {
  return Number.parseInt(readFileSync(`/proc/${pid}/status`, "utf8").split(`${field}:`)[1], 10) / 1024;
}
