import { type ChildProcess, execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { isUnitRun } from "./installed.ts";
import { freePort } from "./ports.ts";

const CANDIDATES = ["caddy", fileURLToPath(new URL("../../.tools/caddy/bin/caddy", import.meta.url))];

/** The Caddy programs that are installed, as `{version, path}`. */
export const caddyPrograms = (isUnitRun ? [] : CANDIDATES).flatMap((path) => {
  const version = spawnSync(path, ["version"], { encoding: "utf8" }).stdout?.match(/\d+\.\d+\.\d+/)?.[0];
  if (version) return [{ version, path }];
  if (process.env.CI) throw new Error(`${path} is not installed, and CI may not skip its tests.`);
  process.stderr.write(`${path} is not installed: skipping the tests that need it.\n`);
  return [];
});

/**
 * Runs Caddy on loopback, and gives `atEnd` the function that removes it.
 * - `caddyfile({port})` gives the site blocks, such as `http://a.test:${port} { ... }`.
 * - `files({port, adminListen, globalOptions})` gives whole files by relative path, among them `Caddyfile`.
 * - `env` holds more variables for Caddy, or is a function of the same argument that gives them.
 * - `json` is a config, or a function of `{port}` that gives one. The admin address is added to it.
 * - `socket` puts the admin API on a Unix socket.
 */
export async function runCaddy(program, atEnd, { caddyfile, files, env: more, json, socket = false } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "caddy-"));
  const [port, adminPort] = await Promise.all([freePort(), freePort()]);
  const socketPath = socket ? join(dir, "admin.sock") : undefined;
  const adminListen = socket ? `unix/${socketPath}` : `127.0.0.1:${adminPort}`;
  const globalOptions = `{\nadmin ${adminListen}\nauto_https off\nskip_install_trust\ndefault_bind 127.0.0.1\n}\n`;

  const file = join(dir, caddyfile || files ? "Caddyfile" : "caddy.json");
  const given = typeof json === "function" ? json({ port }) : json;
  const config = { ...given, admin: { listen: adminListen, ...given?.admin } };
  writeFileSync(file, caddyfile ? globalOptions + caddyfile({ port }) : JSON.stringify(config));
  const addresses = { port, adminListen, globalOptions };
  for (const [path, content] of Object.entries(files?.(addresses) ?? {})) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }

  // CADDY_ADMIN is where a config without an admin block puts the API, in place of port 2019.
  // Caddy 2.6.2 does not know that variable, so no test may take the admin block away from it.
  const own = { HOME: dir, XDG_CONFIG_HOME: dir, XDG_DATA_HOME: dir, CADDY_ADMIN: adminListen };
  const env = { PATH: process.env.PATH, ...own, ...(typeof more === "function" ? more(addresses) : more) };
  let child: ChildProcess;
  let exited: Promise<unknown>;
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  const start = async () => {
    child = spawn(program.path, ["run", "--config", file], { env, stdio: ["ignore", "ignore", "pipe"] });
    exited = once(child, "close");
    let log = "";
    child.stderr.on("data", (chunk) => {
      log += chunk;
    });
    const started = () => log.includes("serving initial configuration");
    const deadline = Date.now() + 20_000;
    while (!started() && child.exitCode === null && Date.now() < deadline) await sleep(10);
    if (!started()) throw new Error(`Caddy ${program.version} did not start:\n${log}`);
  };
  atEnd(async () => {
    await stop();
    rmSync(dir, { recursive: true, force: true });
  });
  await start();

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

  return {
    adminUrl: socket ? `unix://${socketPath}` : `http://${adminListen}`,
    adminListen,
    globalOptions,
    port,
    admin,
    config: () => withRetries(async () => JSON.parse((await admin("GET", "/config/")).text)),
    /** A visitor's request, as `{status, headers, text}`. */
    fetch: (host, path = "/") => withRetries(() => request({ port, path, headers: { host } })),
    exited,
    stop,
    dir,
    file,
    /** Runs `caddy reload` with the file that Caddy was started from. */
    reload: () => promisify(execFile)(program.path, ["reload", "--force", "--config", file], { env }),
    /** Kills Caddy, and starts it again without `--resume`. */
    restart: () => stop().then(start),
  };
}

/** Every reload replaces the listeners, and a connection made at that moment can be reset. */
async function withRetries(read, deadline = Date.now() + 2000) {
  try {
    return await read();
  } catch (error) {
    if (Date.now() > deadline) throw error;
    await sleep(20);
    return withRetries(read, deadline);
  }
}

async function request(options, body) {
  const [response] = await once(
    http.request({ host: "127.0.0.1", agent: false, ...options }).end(body),
    "response",
  );
  return { status: response.statusCode, headers: response.headers, text: await readText(response) };
}
