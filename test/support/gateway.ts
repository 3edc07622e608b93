import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { createKey } from "../../src/gateway/keys.ts";
import { startGateway } from "../../src/serve.ts";
import { startTestCoolify } from "./coolify.ts";
import { guarded, program, REVISIONS } from "./program.ts";
import { configure, openStackIn } from "./stack.ts";

/** Each official client, with each revision that it speaks. */
export const CLIENTS = [
  { sdk: "v1", revision: REVISIONS[0] },
  { sdk: "v2", revision: REVISIONS[0] },
  { sdk: "v2", revision: REVISIONS[1] },
];

export const INITIALIZE = {
  protocolVersion: REVISIONS[0],
  capabilities: {},
  clientInfo: { name: "test", version: "0" },
};

/** A gateway in this process for the length of one test. `env` comes from `configure`. */
export async function openGateway(env, { port = 0 } = {}) {
  const started = await startGateway({ STACKHAND_LOG_LEVEL: "silent", ...env }, { port: String(port) });
  const close = onlyOnce(started.close);
  onTestFinished(close);
  const { engine, store } = started.gateway;
  return { ...clientSide(started.url, () => engine), env, gateway: started.gateway, engine, store, close };
}

/** The same on the simulator's demo data, as the connection `apps` with `settings`. */
export async function openDemoGateway(settings = {}, options = {}) {
  const { sim, env } = await demoEnvironment(settings, options);
  return { ...(await openGateway(env)), sim, writes: () => sim.requests.filter(({ mutating }) => mutating) };
}

export async function demoEnvironment(settings = {}, options = {}) {
  const sim = await startTestCoolify();
  const token = settings.tokenFrom ? undefined : sim.token;
  return {
    sim,
    env: configure({ apps: { provider: "coolify", url: sim.url, token, ...settings } }, options),
  };
}

/** The built program's `serve`. `lines` grows with its standard error, and `exited` gives its exit code. */
export async function spawnGateway(env, args = ["serve", "--port", "0"]) {
  const child = spawn(program, args, { env: guarded(env), stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => child.kill("SIGKILL"));
  const exited = once(child, "close").then(([code]) => code);
  const lines = [];
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      lines.push(line);
      if (line.includes('"msg":"listening"')) resolve(new URL(JSON.parse(line).url).origin);
    });
    exited.then((code) => reject(new Error(`The gateway ended with ${code}: ${lines.join("\n")}`)));
  });
  const engineOf = onlyOnce(() => openStackIn(env).engine);
  return { ...clientSide(url, engineOf), env, child, exited, lines };
}

function onlyOnce(work) {
  let result: unknown;
  return () => (result ??= work());
}

function clientSide(url, engineOf) {
  let keys = 0;
  /** Settings are `capability`, `expires`, `connections`, `allow`, `spendLimit` and `approval`. */
  const makeKey = async ({ name = `agent-${++keys}`, ...settings } = {}) =>
    (await createKey(engineOf(), name, { capability: "full", ...settings })).key;
  const connect = (key, { path = "/mcp", ...options } = {}) => connectHttp(url + path, key, options);
  return {
    url,
    port: Number(new URL(url).port),
    makeKey,
    connect,
    /** A client with a new key of these settings. */
    agent: async (settings, options) => connect(await makeKey(settings), options),
    /** One 2025 request without a client. */
    rpc: (key, method, params, { path = "/mcp", headers, ...options } = {}) =>
      send(url + path, {
        headers: { ...bearer(key), ...headers },
        body: { jsonrpc: "2.0", id: 1, method, params },
        ...options,
      }),
  };
}

export function bearer(key) {
  return key === undefined ? {} : { authorization: `Bearer ${key}` };
}

/** An official client over Streamable HTTP. `elicit` answers the server's questions, if the client can be asked. */
export async function connectHttp(url, key, { sdk = "v2", revision = REVISIONS[0], elicit } = {}) {
  const isV1 = sdk === "v1";
  const transport = new (isV1 ? TransportV1 : StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers: bearer(key) },
  });
  const client = new (isV1 ? ClientV1 : Client)(
    { name: "test", version: "0" },
    {
      capabilities: elicit ? { elicitation: { form: {} } } : {},
      versionNegotiation: revision === REVISIONS[0] ? undefined : { mode: "auto" },
    },
  );
  if (elicit)
    client.setRequestHandler(isV1 ? ElicitRequestSchema : "elicitation/create", ({ params }) =>
      elicit(params),
    );
  onTestFinished(() => client.close());
  await client.connect(transport);
  expect(transport.protocolVersion).toBe(revision);

  const call = async (name, args = {}, options = undefined) => {
    const params = { name, arguments: args };
    const { content, isError } = await (isV1
      ? client.callTool(params, undefined, options)
      : client.callTool(params, options));
    return { isError, ...JSON.parse(content[0].text) };
  };
  return {
    key,
    client,
    transport,
    call,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    apply: ({ change, confirm }, options) => call("apply", { change, confirm }, options),
  };
}

/** A plain request, which unlike `fetch` may set any header. An object as `body` goes as JSON. */
export async function send(
  url,
  { body, method = body === undefined ? "GET" : "POST", headers, ...options } = {},
) {
  const request = (url.startsWith("https:") ? https : http).request(url, {
    method,
    agent: false,
    headers: {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      ...headers,
    },
    ...options,
  });
  request.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = await once(request, "response");
  const received = await text(response);
  const isJson = response.headers["content-type"]?.includes("json") && received !== "";
  return {
    status: response.statusCode,
    headers: response.headers,
    text: received,
    json: isJson ? JSON.parse(received) : undefined,
  };
}

/** Every byte in a folder, to search. By another process, since closing a file here would drop SQLite's locks. */
export function filesIn(folder) {
  return execFileSync("cat", readdirSync(folder), { cwd: folder, encoding: "latin1", maxBuffer: 2 ** 28 });
}
