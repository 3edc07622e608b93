import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { isUnitRun, outputIfInstalled } from "./installed.ts";
import { freePort } from "./ports.ts";

const DEBIAN_FOLDER = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER).sort((a, b) => b - a) : [];
// Debian keeps the server's programs off the PATH.
const programFolder = versions
  .map((version) => join(DEBIAN_FOLDER, version, "bin"))
  .find((folder) => existsSync(join(folder, "initdb")));
const pathOf = (program) => join(programFolder ?? "", program);

export const hasPostgres = !isUnitRun && outputIfInstalled(pathOf("postgres"), ["--version"]) !== undefined;

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (process.getuid() !== 0) return undefined;
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(outputIfInstalled("id", [flag, "postgres"])));
  return { uid, gid };
}

/** A scratch cluster on loopback for the enclosing suite. */
export function usePostgres() {
  const cluster = scratchCluster();
  beforeAll(() => cluster.create());
  afterAll(() => cluster.remove());
  return cluster;
}

/** A cluster on loopback, from `create` until `remove`. */
export function scratchCluster() {
  const password = randomBytes(12).toString("hex");
  let dir: string;
  let port: number;
  let account: ReturnType<typeof serverAccount>;
  let running = false;
  let databases = 0;

  const run = (program, ...args) =>
    promisify(execFile)(pathOf(program), args, { cwd: dir, env: { PATH: process.env.PATH }, ...account });
  const urlOf = (database) => `postgres://stackhand:${password}@127.0.0.1:${port}/${database}`;

  async function start() {
    if (!running) await run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=server.log");
    running = true;
  }

  /** `fast` is an orderly shutdown, and `immediate` a crash. */
  async function stop(mode = "fast") {
    if (running) await run("pg_ctl", "stop", "--wait", "--pgdata=data", `--mode=${mode}`);
    running = false;
  }

  /** The address of an empty database. The server is started if an earlier test left it stopped. */
  async function createDatabase(options = "") {
    await start();
    const name = `test_${++databases}`;
    await query(urlOf("postgres"), `create database ${name} ${options}`);
    return urlOf(name);
  }

  async function create() {
    dir = mkdtempSync(join(tmpdir(), "postgres-"));
    port = await freePort();
    account = serverAccount();
    if (account) chownSync(dir, account.uid, account.gid);
    writeFileSync(join(dir, "password"), password);
    if (account) chownSync(join(dir, "password"), account.uid, account.gid);
    const login = ["--username=stackhand", "--pwfile=password", "--auth=scram-sha-256"];
    await run("initdb", "--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync", ...login);
    // Without fsync a commit still outlives the server's crash, though not the machine's.
    appendFileSync(
      join(dir, "data", "postgresql.conf"),
      `listen_addresses = '127.0.0.1'\nport = ${port}\nunix_socket_directories = ''\nfsync = off\n`,
    );
    await start();
  }

  async function remove() {
    await stop("immediate");
    rmSync(dir, { recursive: true, force: true });
  }

  return { create, remove, start, stop, createDatabase, dataDir: () => join(dir, "data") };
}

export async function query(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A way to a scratch database that can fail as a network does, for the length of one test. */
export async function startFaultyRoute(databaseUrl) {
  const url = new URL(databaseUrl);
  const serverPort = Number(url.port);
  const pairs = new Set();
  let doomedText: string | undefined;

  const route = net.createServer((client) => {
    const server = net.connect(serverPort, "127.0.0.1");
    const pair = { client, server, silent: false, doomed: false };
    pairs.add(pair);
    client.on("data", (bytes) => {
      if (doomedText && bytes.includes(doomedText)) [pair.doomed, doomedText] = [true, undefined];
      if (!pair.silent) server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (pair.doomed) client.destroy();
      else if (!pair.silent) client.write(bytes);
    });
    client.on("error", () => {}).on("close", () => server.end());
    server.on("error", () => {}).on("close", () => client.destroy());
  });
  await once(route.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    route.close();
    for (const { client } of pairs) client.destroy();
  });

  url.port = route.address().port;
  return {
    url: url.href,
    /** The connections that are open carry nothing more and stay open, as after a failover. New ones work. */
    goSilent() {
      for (const pair of pairs) pair.silent = true;
    },
    /** The next statement with this text is committed, and its connection breaks before the reply. */
    loseReplyTo(text) {
      doomedText = text;
    },
  };
}
