import { once } from "node:events";
import http from "node:http";
import { stringify as toQuery } from "node:querystring";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, vi } from "vitest";
import { SeededRandom } from "../../../sandbox/kit/random.ts";
import { forwardedPorts } from "../../support/loopback-guard.mjs";

const TICK_MS = 10;

/** A case's tool call, for an operation that has no tool of its own. */
export const write = (operation, args = {}) => ["write_operation", { operation, args }];

/** A case's `fault` was injected while the release ran, and is not injected again. */
export const LOST_REPLY = { kind: "drop", mutating: true, apply: true };

/**
 * Starts a suite's simulators as they were before a case's call, with `Date` stopped at `now`.
 * Each simulator answers at a fixed host name, because a step and a plan are bound to their connection's address.
 */
export async function startWorld(suite, { arrange, options }, now) {
  vi.useFakeTimers({ toFake: ["Date"], now });
  onTestFinished(() => vi.useRealTimers());
  separateRandomDraws();
  const world = await suite.start(options);
  for (const [host, { server }] of Object.entries(world.hosts)) {
    forwardedPorts.set(`${host}:80`, Number(new URL(server.url).port));
    onTestFinished(async () => {
      forwardedPorts.delete(`${host}:80`);
      await server.close();
    });
  }
  await arrange?.(world.sim);
  return world;
}

/** Gives each kind and length of random value its own sequence, so that a simulator's new draw seldom shifts an id. */
function separateRandomDraws() {
  const sequences = new Map();
  for (const kind of ["id", "hex", "secret"]) {
    const draw = SeededRandom.prototype[kind];
    SeededRandom.prototype[kind] = (length) => {
      const seed = `${kind} ${length}`;
      if (!sequences.has(seed)) sequences.set(seed, new SeededRandom(seed));
      return draw.call(sequences.get(seed), length);
    };
    onTestFinished(() => {
      SeededRandom.prototype[kind] = draw;
    });
  }
}

export function startClock(now) {
  vi.setSystemTime(now);
  const ticking = setInterval(() => vi.advanceTimersByTime(TICK_MS), TICK_MS);
  onTestFinished(() => clearInterval(ticking));
}

/** Sends recorded requests again, each at its recorded time. `{{name}}` in a body stands for one of the world's ports. */
export async function replay({ hosts, ports = {} }, requests) {
  for (const { at, host, method, path, query, headers, body = "", status } of requests) {
    vi.setSystemTime(at);
    const { server, authorization } = hosts[host];
    const url = new URL(path, server.url);
    url.search = toQuery(query);
    const text = body.replace(/\{\{(\w+)\}\}/g, (whole, name) => ports[name] ?? whole);
    const request = http.request(url, {
      method,
      headers: {
        ...headers,
        ...(authorization && { authorization }),
        "content-length": Buffer.byteLength(text),
      },
      agent: false,
    });
    const [response] = await once(request.end(text), "response");
    const reply = String(await buffer(response));
    // A request whose reply was dropped has no recorded status.
    if (status) expect(response.statusCode, `replaying ${method} ${host}${path}: ${reply}`).toBe(status);
  }
}
