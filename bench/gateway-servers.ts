import { execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const PROGRAM = "dist/stackhand.js";
const PEER = "node_modules/@masonator/coolify-mcp/dist/http.js";

/** Loaded into either server, to say what it has used. */
const PROBE = `process.on("message", ({ collect }) => {
  if (collect) gc();
  process.send({ ...process.memoryUsage(), ...process.cpuUsage() });
});`;

/** Stackhand with a key at /mcp, and with the caller's own token at /mcp/uncached. It logs and audits as usual. */
export async function startStackhand(home: string, { url, token }) {
  const config = join(home, "gateway.json");
  const connections = {
    cached: { provider: "coolify", url, tokenEnv: "APPS_TOKEN" },
    uncached: { provider: "coolify", url, tokenFrom: "request" },
  };
  writeFileSync(config, JSON.stringify({ connections }));
  const port = await freePort();
  const env = {
    HOME: home,
    APPS_TOKEN: token,
    STACKHAND_CONFIG: config,
    STACKHAND_PORT: port,
    STACKHAND_RATE_LIMIT: "1000000000",
  };
  const create = [PROGRAM, "keys", "create", "--name", `bench-${port}`, "--json"];
  const { key } = JSON.parse(execFileSync(process.execPath, create, { env, encoding: "utf8" }));
  return { key, ...(await start([PROGRAM, "serve"], env, port)) };
}

export async function startPeer(home: string, { url, token }) {
  const port = await freePort();
  const env = {
    HOME: home,
    COOLIFY_BASE_URL: url,
    COOLIFY_ACCESS_TOKEN: token,
    MCP_HOST: "127.0.0.1",
    MCP_PORT: port,
    MCP_PUBLIC_URL: `http://127.0.0.1:${port}`,
    MCP_ALLOW_INSECURE_HTTP: "true",
    MCP_OAUTH_STATE_FILE: join(home, "oauth.json"),
  };
  return start([PEER], env, port);
}

/** The peer takes only tokens from its own OAuth flow. */
export async function signInToPeer({ origin }, coolifyToken: string): Promise<string> {
  const post = (path, body) => fetch(origin + path, { method: "POST", body, redirect: "manual" });
  const redirect_uri = `${origin}/unused`;
  const { client_id } = await (
    await post("/register", JSON.stringify({ redirect_uris: [redirect_uri] }))
  ).json();
  const form = (fields) => new URLSearchParams({ client_id, redirect_uri, ...fields });
  const code_verifier = randomBytes(32).toString("base64url");
  const { headers } = await post(
    "/authorize",
    form({
      response_type: "code",
      code_challenge: createHash("sha256").update(code_verifier).digest("base64url"),
      code_challenge_method: "S256",
      coolify_token: coolifyToken,
    }),
  );
  const code = new URL(headers.get("location")).searchParams.get("code");
  const granted = await post("/token", form({ grant_type: "authorization_code", code, code_verifier }));
  return (await granted.json()).access_token;
}

async function freePort(): Promise<string> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return String(port);
}

async function start(args: string[], env: Record<string, string>, port: string) {
  const flags = ["--expose-gc", `--import=data:text/javascript,${encodeURIComponent(PROBE)}`];
  const child = spawn(process.execPath, [...flags, ...args], {
    env,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const closed = once(child, "close");
  const origin = `http://127.0.0.1:${port}`;
  const agent = new http.Agent({ keepAlive: true, timeout: 60_000 });
  const stop = async () => {
    agent.destroy();
    child.kill("SIGKILL");
    await closed;
  };

  for (let attempt = 0; !(await fetch(`${origin}/healthz`).catch(() => undefined))?.ok; attempt++) {
    if (attempt === 300 || child.exitCode !== null) {
      await stop();
      throw new Error(`${args[0]} did not start.`);
    }
    await sleep(100);
  }

  return {
    origin,
    stop,
    async usage({ collect = false } = {}) {
      child.send({ collect });
      const [{ heapUsed, rss, user, system }] = await once(child, "message");
      return { heapMb: heapUsed / 2 ** 20, residentMb: rss / 2 ** 20, cpuMs: (user + system) / 1000 };
    },
    /** Bare node:http, because the load shares its cores with the server. */
    async post(path: string, token: string, message) {
      const headers = {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      };
      const request = http.request(origin + path, { method: "POST", headers, agent });
      const [reply] = await once(
        request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, ...message })),
        "response",
      );
      const body = await text(reply);
      if (reply.statusCode !== 200) throw new Error(`${args[0]} answered ${reply.statusCode}: ${body}`);
      return { headers: reply.headers, body };
    },
  };
}
