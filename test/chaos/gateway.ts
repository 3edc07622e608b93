import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Store } from "../../src/store/store.ts";
import { TIMEOUT_MS } from "./faults.ts";
import { ATTEMPT_HEADER } from "./witness.ts";

const PROGRAM = fileURLToPath(new URL("../../dist/stackhand.js", import.meta.url));
const PRELOADS = ["../support/loopback-guard.mjs", "./tracer.mjs"];
const LONGEST_SILENCE_MS = 90_000;

/** `stackhand serve` on one data folder, through all its lives. */
export class Gateway {
  log = [];
  /** The write-ahead log as each kill left it, and the whole data folder at the end. */
  files = [];
  kills = 0;
  /** A sentence for each time that it ended by itself or fell silent. */
  troubles = [];
  /** The address, once it listens. */
  ready;
  #env;
  #dataDir;
  #life;

  constructor(folder, connections) {
    this.#dataDir = join(folder, "data");
    this.#env = {
      PATH: process.env.PATH,
      HOME: folder,
      NODE_OPTIONS: PRELOADS.map((path) => `--import=${new URL(path, import.meta.url)}`).join(" "),
      STACKHAND_CONFIG: join(folder, "config.json"),
      STACKHAND_DATA_DIR: this.#dataDir,
      STACKHAND_LOG_LEVEL: "debug",
      STACKHAND_PROBES: "off",
      STACKHAND_RATE_LIMIT: "1000000",
    };
    const entries = Object.entries(connections).map(([name, { token, ...settings }]) => {
      const tokenEnv = `CHAOS_${name.toUpperCase()}`;
      this.#env[tokenEnv] = token;
      return [name, { ...settings, tokenEnv, timeoutMs: TIMEOUT_MS, settleMs: 0 }];
    });
    const config = { version: 1, capability: "full", connections: Object.fromEntries(entries) };
    writeFileSync(this.#env.STACKHAND_CONFIG, JSON.stringify(config));
  }

  async withStore(work) {
    const store = await Store.open({ dataDir: this.#dataDir });
    try {
      return await work(store);
    } finally {
      await store.close();
    }
  }

  start() {
    this.ready = this.#spawn();
    return this.ready;
  }

  /** The signal goes out at once, and callers wait for the next life. */
  killAndRestart() {
    if (this.#life.ending || !this.#life.url) return;
    this.kills++;
    this.ready = this.#end(/^journal\.db-/).then(() => this.#spawn());
  }

  async stop() {
    await this.ready?.catch(() => {});
    if (this.#life) await this.#end(/./);
  }

  /** One tool call on a connection of its own. `answer` gives nothing if the call was lost. */
  async post({ key, attempt, tool, args }) {
    const url = await this.ready;
    const request = http.request(`${url}/mcp`, {
      method: "POST",
      agent: false,
      headers: {
        authorization: `Bearer ${key}`,
        accept: "application/json",
        "content-type": "application/json",
        [ATTEMPT_HEADER]: attempt,
      },
    });
    request.setTimeout(LONGEST_SILENCE_MS, () => {
      this.troubles.push(`Attempt ${attempt} got no answer.`);
      request.destroy();
    });
    const params = { name: tool, arguments: args };
    const sent = new Promise((resolve) => request.on("finish", resolve).on("error", resolve));
    request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    const answer = once(request, "response")
      .then(([response]) => text(response))
      .then(resultIn, () => undefined);
    return { sent, answer, hangUp: () => request.destroy() };
  }

  async #end(filesToKeep) {
    const { child, closed } = Object.assign(this.#life, { ending: true });
    child.kill("SIGKILL");
    await closed;
    const names = existsSync(this.#dataDir) ? readdirSync(this.#dataDir) : [];
    for (const name of names.filter((each) => filesToKeep.test(each)))
      this.files.push({ place: name, text: readFileSync(join(this.#dataDir, name), "latin1") });
  }

  #spawn() {
    const child = spawn(process.execPath, [PROGRAM, "serve", "--port", "0"], { env: this.#env });
    const life = { child, closed: once(child, "close"), ending: false };
    this.#life = life;
    return new Promise((resolve, reject) => {
      for (const output of [child.stdout, child.stderr]) {
        createInterface(output).on("line", (line) => {
          this.log.push(line);
          if (!line.includes('"msg":"listening"')) return;
          life.url = new URL(JSON.parse(line).url).origin;
          resolve(life.url);
        });
      }
      life.closed.then(([code]) => {
        if (!life.ending) this.troubles.push(`The gateway ended by itself, with ${code}.`);
        reject(new Error(`The gateway ended with ${code}: ${this.log.slice(-5).join("\n")}`));
      });
    });
  }
}

function resultIn(body) {
  const { result } = JSON.parse(body);
  if (!result) throw new Error(`The gateway answered a call without a result: ${body}`);
  return JSON.parse(result.content[0].text);
}
