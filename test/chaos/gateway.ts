import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { ATTEMPT_HEADER } from "./witness.ts";

const PROGRAM = fileURLToPath(new URL("../../dist/stackhand.js", import.meta.url));
const MAX_SILENCE_MS = 90_000;

/** One `stackhand serve`, through all its lives. */
export class Gateway {
  log = [];
  kills = 0;
  /** A sentence for each time that it ended by itself or fell silent. */
  troubles = [];
  /** The address, once it listens. */
  ready;
  #env;
  #life;

  constructor(env) {
    this.#env = env;
  }

  get isUp() {
    return this.#life.url !== undefined && !this.#life.ending;
  }

  start() {
    this.ready = this.#spawn();
    return this.ready;
  }

  /** The signal goes out at once. Returns false if it is down already. */
  killAndRestart() {
    if (!this.isUp) return false;
    this.kills++;
    this.ready = this.#end().then(() => this.#spawn());
    return true;
  }

  async stop() {
    await this.ready?.catch(() => {});
    if (this.#life) await this.#end();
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
    request.setTimeout(MAX_SILENCE_MS, () => {
      this.troubles.push(`Attempt ${attempt} got no answer.`);
      request.destroy();
    });
    request.on("error", () => {});
    const params = { name: tool, arguments: args };
    request.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    const answer = once(request, "response")
      .then(([response]) => text(response))
      .then(resultIn, () => undefined);
    return { answer, hangUp: () => request.destroy() };
  }

  async #end() {
    const { child, closed } = Object.assign(this.#life, { ending: true });
    child.kill("SIGKILL");
    await closed;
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
