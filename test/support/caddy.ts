import { spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { openStack } from "./stack.ts";

const CANDIDATES = ["caddy", fileURLToPath(new URL("../../.tools/caddy/bin/caddy", import.meta.url))];

/** The Caddy programs that are installed, as `{version, path}`. */
export const caddyPrograms = CANDIDATES.flatMap((path) => {
  const version = spawnSync(path, ["version"], { encoding: "utf8" }).stdout?.match(/\d+\.\d+\.\d+/)?.[0];
  if (version) return [{ version, path }];
  if (process.env.CI) throw new Error(`${path} is not installed, and CI may not skip its tests.`);
  process.stderr.write(`${path} is not installed: skipping the tests that need it.\n`);
  return [];
});

/**
 * Below the ports that the system hands out, where any other socket could take one before its user has bound it.
 * Each worker walks through a block of its own, from a random place in case a second run is under way.
 */
const PORTS_PER_WORKER = 500;
const FIRST_PORT = 17_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 20) * PORTS_PER_WORKER;
let portsTried = randomInt(PORTS_PER_WORKER);

export async function freePort() {
  for (let left = PORTS_PER_WORKER; left > 0; left--) {
    const port = FIRST_PORT + (portsTried++ % PORTS_PER_WORKER);
    const server = createServer().listen(port, "127.0.0.1");
    const isFree = await once(server, "listening").catch(() => false);
    if (isFree) return once(server.close(), "close").then(() => port);
  }
  throw new Error(`No port is free among the ${PORTS_PER_WORKER} from ${FIRST_PORT}.`);
}

/** An HTTP server for the length of one test. `answer` is the text of every reply, or a request listener. */
export async function startBackend(answer) {
  const listener = typeof answer === "function" ? answer : (_, response) => response.end(answer);
  const server = http.createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const servers = [server];
  const listenAlsoOn = (host) => {
    servers.push(http.createServer(listener).listen(port, host));
    return once(servers.at(-1), "listening");
  };
  const stop = () => {
    for (const each of servers) each.close().closeAllConnections();
  };
  onTestFinished(stop);
  return { port, address: `127.0.0.1:${port}`, stop, listenAlsoOn };
}

/**
 * Runs Caddy on loopback for the length of one test.
 * - `caddyfile({port})` gives the site blocks, such as `http://a.test:${port} { ... }`.
 * - `json` is a config, or a function of `{port}` that gives one. The admin address is added to it.
 * - `socket` puts the admin API on a Unix socket.
 */
export async function startCaddy(program, { caddyfile, json, socket = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "caddy-"));
  const [port, adminPort] = await Promise.all([freePort(), freePort()]);
  const socketPath = socket ? join(dir, "admin.sock") : undefined;
  const adminListen = socket ? `unix/${socketPath}` : `127.0.0.1:${adminPort}`;
  const globalOptions = `{\nadmin ${adminListen}\nauto_https off\nskip_install_trust\ndefault_bind 127.0.0.1\n}\n`;

  const file = join(dir, caddyfile ? "Caddyfile" : "caddy.json");
  const given = typeof json === "function" ? json({ port }) : json;
  const config = { ...given, admin: { listen: adminListen, ...given?.admin } };
  writeFileSync(file, caddyfile ? globalOptions + caddyfile({ port }) : JSON.stringify(config));

  // CADDY_ADMIN is where a config without an admin block puts the API, in place of port 2019.
  // Caddy 2.6.2 does not know that variable, so no test may take the admin block away from it.
  const env = { HOME: dir, XDG_CONFIG_HOME: dir, XDG_DATA_HOME: dir, CADDY_ADMIN: adminListen };
  const child = spawn(program.path, ["run", "--config", file], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const exited = once(child, "close");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(async () => {
    await stop();
    rmSync(dir, { recursive: true, force: true });
  });

  const started = () => log.includes("serving initial configuration");
  await vi.waitUntil(() => started() || child.exitCode !== null, { timeout: 20_000, interval: 10 });
  if (!started()) throw new Error(`Caddy ${program.version} did not start:\n${log}`);

  /** Calls the admin API directly, as somebody else would. */
  const admin = (method, path, body) => {
    const address = socket ? { socketPath, setHost: false } : { port: adminPort };
    const headers = {
      "content-type": "application/json",
      ...(socket && { host: "" }),
      ...(config.admin.enforce_origin && { origin: `http://${adminListen}` }),
    };
    return request({ ...address, method, path, headers }, JSON.stringify(body));
  };
  // Every reload replaces the listeners, and a connection made at that moment can be reset.
  const patiently = (read) => vi.waitFor(read, { timeout: 2000, interval: 20 });

  return {
    adminUrl: socket ? `unix://${socketPath}` : `http://${adminListen}`,
    adminListen,
    globalOptions,
    port,
    admin,
    config: () => patiently(async () => JSON.parse((await admin("GET", "/config/")).text)),
    /** A visitor's request, as `{status, headers, text}`. */
    fetch: (host, path = "/") => patiently(() => request({ port, path, headers: { host } })),
    exited,
    stop,
  };
}

async function request(options, body) {
  const [response] = await once(
    http.request({ host: "127.0.0.1", agent: false, ...options }).end(body),
    "response",
  );
  return { status: response.statusCode, headers: response.headers, text: await readText(response) };
}

export const ROUTES = ["apps", "http", "servers", "srv0", "routes"];
export const ROUTES_URL = `/config/${ROUTES.join("/")}`;

/** For `startCaddy`: one plain HTTP server, `srv0`, with these routes and other settings. */
export function plainServer(routes, settings = {}) {
  return ({ port }) => {
    const srv0 = { listen: [`127.0.0.1:${port}`], automatic_https: { disable: true }, routes, ...settings };
    return { apps: { http: { servers: { srv0 } } } };
  };
}

/** A route that answers with fixed text, for these hosts or, without any, for all. */
export function textRoute(body, ...host) {
  return { ...(host.length > 0 && { match: [{ host }] }), handle: [{ handler: "static_response", body }] };
}

/** A Caddy, and a stack that has it as the connection `edge`. `run` plans a write and applies it. */
export async function openCaddy(program, setup, stackOptions) {
  const caddy = await startCaddy(program, setup);
  const stack = openStack({ edge: { provider: "caddy", url: caddy.adminUrl } }, stackOptions);
  const run = async (operation, args) => {
    const plan = await stack.write(operation, args);
    expect(plan.outcome, plan.message).toBe("planned");
    return stack.apply(plan);
  };
  const undo = ({ change }) => stack.call("undo", { change });
  const expose = (domain, to, more) => stack.call("expose", { domain, to, ...more });
  const page = async (host, path) => (await caddy.fetch(host, path)).text;
  return { caddy, ...stack, run, undo, expose, page };
}
