import { randomBytes } from "node:crypto";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Environment } from "../config/types.ts";
import { LOCAL_AGENT } from "../engine/runtime/caller.ts";
import { openEngine, requireConnection } from "../open.ts";
import { stateCodec } from "./approval.ts";
import { createServer, type RunTool } from "./server.ts";
import { StdioTransport } from "./stdio-transport.ts";

/** Serves until the client closes its end or a signal arrives, then lets running writes reach the journal. */
export async function serveMcp(env: Environment, only?: string): Promise<void> {
  const engine = openEngine(env);
  if (only !== undefined) requireConnection(engine, only);
  const caller = { ...LOCAL_AGENT, only };
  const run: RunTool = async (tool, args, request) => {
    const { callTool } = await import("../tools/call.ts");
    return callTool(engine, tool, args, { ...request, caller });
  };
  const codec = stateCodec(randomBytes(32));
  const handle = serveStdio(() => createServer(engine, caller, { run, codec }), {
    transport: new StdioTransport(),
    onerror: ({ message }) =>
      engine.log.write("warn", "protocol error", { message: engine.redactor.text(message) }),
  });
  await untilStopped();
  await engine.close();
  await handle.close();
}

export function untilStopped(): Promise<unknown> {
  return new Promise((stop) => {
    process.stdin.once("end", stop).once("close", stop);
    process.once("SIGINT", stop).once("SIGTERM", stop);
  });
}
