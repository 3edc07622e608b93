import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { TIMEOUT_MS } from "./faults.ts";
import { Gateway } from "./gateway.ts";

const PRELOADS = ["../support/loopback-guard.mjs", "./tracer.mjs"];

/** Two `stackhand serve` on one store, behind a balancer that passes over one that is down. */
export class Replicas {
  /** By attempt, the index of the replica that got it. */
  routes = new Map();
  #gateways;
  #store;
  #kills = 0;

  constructor(folder, connections, store) {
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      NODE_OPTIONS: PRELOADS.map((path) => `--import=${new URL(path, import.meta.url)}`).join(" "),
      STACKHAND_CONFIG: join(folder, "config.json"),
      STACKHAND_LOG_LEVEL: "debug",
      STACKHAND_PROBES: "off",
      STACKHAND_RATE_LIMIT: "1000000",
    };
    const entries = Object.entries(connections).map(([name, { token, ...settings }]) => {
      const tokenEnv = token && `CHAOS_${name.toUpperCase()}`;
      if (token) env[tokenEnv] = token;
      return [name, { ...settings, tokenEnv, timeoutMs: TIMEOUT_MS, settleMs: 0 }];
    });
    const config = { version: 1, capability: "full", connections: Object.fromEntries(entries) };
    writeFileSync(env.STACKHAND_CONFIG, JSON.stringify(config));
    this.#store = store;
    this.#gateways = [0, 1].map((index) => new Gateway({ ...env, ...store.envOf(index) }));
  }

  /** How often each was killed. */
  get kills() {
    return this.#gateways.map(({ kills }) => kills);
  }

  get troubles() {
    return this.#gateways.flatMap(({ troubles }) => troubles);
  }

  get log() {
    return this.#gateways.flatMap(({ log }) => log).join("\n");
  }

  async start() {
    await Promise.all(this.#gateways.map((gateway) => gateway.start()));
  }

  async stop() {
    await Promise.all(this.#gateways.map((gateway) => gateway.stop()));
  }

  /** Whether this attempt went to the replica whose turn it is to be killed. */
  isDoomed(attempt) {
    return this.routes.get(attempt) === this.#kills % 2;
  }

  killNext() {
    if (!this.#gateways[this.#kills % 2].killAndRestart()) return;
    this.#kills++;
    this.#store.noteKill();
  }

  /** `turn` says which replica gets it, if that is up. */
  post(turn, call) {
    const index = this.#gateways[turn % 2].isUp ? turn % 2 : (turn + 1) % 2;
    this.routes.set(call.attempt, index);
    return this.#gateways[index].post(call);
  }
}
