import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { startCoolify } from "../sandbox/coolify/index.ts";

const PROGRAM = "dist/stackhand.js";

/** Runs the built gateway over a simulated Coolify until `work` ends. */
export async function serveWithKey(home: string, work: (url: string) => Promise<void>): Promise<void> {
  const coolify = await startCoolify();
  const env = {
    HOME: home,
    COOLIFY_URL: coolify.url,
    COOLIFY_TOKEN: coolify.token,
    STACKHAND_CAPABILITY: "full",
    STACKHAND_PROBES: "off",
  };
  const create = ["keys", "create", "--name", "conformance", "--capability", "full", "--json"];
  const { key } = JSON.parse(execFileSync(process.execPath, [PROGRAM, ...create], { env, encoding: "utf8" }));
  const gateway = spawn(process.execPath, [PROGRAM, "serve", "--port", "0"], { env });
  const closed = once(gateway, "close");
  const relay = http.createServer();
  try {
    relay.on("request", createKeyProxy(await waitForAddress(gateway), key));
    await once(relay.listen(0, "127.0.0.1"), "listening");
    await work(`http://127.0.0.1:${relay.address().port}/mcp`);
  } finally {
    relay.close().closeAllConnections();
    gateway.kill();
    await closed;
    await coolify.close();
  }
}

function waitForAddress({ stderr }): Promise<string> {
  return new Promise((resolve, reject) => {
    const lines = [];
    createInterface({ input: stderr })
      .on("line", (line) => (line.includes('"listening"') ? resolve(JSON.parse(line).url) : lines.push(line)))
      .on("close", () => reject(new Error(`The gateway did not start:\n${lines.join("\n")}`)));
  });
}

/**
 * A proxy that adds the key, since the suite has no option for one. Every other header, Host too, is passed on
 * unchanged.
 */
function createKeyProxy(url: string, key: string): http.RequestListener {
  return (incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${key}`];
    const request = http.request(url, { method: incoming.method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    incoming.pipe(request).on("error", () => outgoing.destroy());
  };
}
