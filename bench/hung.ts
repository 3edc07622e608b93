import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { startDemo } from "../sandbox/demo.ts";
import { onDemo } from "./demo.ts";
import { report, timed } from "./report.ts";
import { startServer } from "./server.ts";

const ROUNDS = 100;
const MAX_SLOWDOWN = 1.5;

const CALLS = [
  ["get", { target: "shop" }],
  ["logs", { target: "shop" }],
  ["find", { query: "shop" }],
  ["search_operations", { query: "restart application" }],
];

/** Two servers on two demos, one with a Hub that hangs. They take turns, so that noise falls on both. */
export async function measure(home: string) {
  const [sound, hung] = [await open(join(home, "sound")), await open(join(home, "hung"))];
  try {
    hung.demo.simulators.hub.inject({ kind: "hang", times: Number.POSITIVE_INFINITY });
    await sound.server.call(...CALLS[0]);
    report("the Hub hangs: first call, ms", await timed(() => hung.server.call(...CALLS[0])));

    for (const [tool, args] of CALLS) {
      // Totals, not medians, so that a single wait for the Hub would show.
      let [usualMs, hungMs] = [0, 0];
      for (let round = 0; round < ROUNDS; round++) {
        usualMs += await timed(() => sound.server.call(tool, args));
        hungMs += await timed(async () => requireNamed(await hung.server.call(tool, args)));
      }
      const both = `${(usualMs / ROUNDS).toFixed(1)} to ${(hungMs / ROUNDS).toFixed(1)} ms`;
      report(`the Hub hangs: later ${tool}, ${both}, times`, hungMs / usualMs, { most: MAX_SLOWDOWN });
    }
  } finally {
    for (const { server, demo } of [sound, hung]) {
      await server.stop();
      await demo.close();
    }
  }
}

async function open(home: string) {
  mkdirSync(home);
  const demo = await startDemo();
  return { demo, server: await startServer(onDemo(home, demo)) };
}

function requireNamed(text: string): void {
  if (!text.includes('"source":"home"')) throw new Error(`The Hub is not named as unchecked: ${text}`);
}
