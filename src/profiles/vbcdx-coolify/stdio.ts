import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Environment } from "../../config/types.ts";
import { LOCAL_AGENT } from "../../engine/runtime/caller.ts";
import { untilStopped } from "../../mcp/stdio.ts";
import { StdioTransport } from "../../mcp/stdio-transport.ts";
import type { Credentials } from "./call.ts";
import { readCredentialFile } from "./credential-file.ts";
import { Service } from "./service.ts";
import { readSettings } from "./settings.ts";

const fromFile: Credentials = {
  token: ({ credential_file }) => readCredentialFile(String(credential_file)),
  caller: async () => LOCAL_AGENT.id,
};

export async function serveOverStdio(env: Environment): Promise<void> {
  const service = new Service(readSettings(env, "warn"), "stdio");
  const { engine } = service;
  const handle = serveStdio(() => service.createServer(fromFile), {
    transport: new StdioTransport(),
    onerror: ({ message }) =>
      engine.log.write("warn", "protocol error", { message: engine.redactor.text(message) }),
  });
  await untilStopped();
  await service.drain();
  await engine.close();
  await handle.close();
}
