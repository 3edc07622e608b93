import { onTestFinished } from "vitest";
import { startDemo } from "../../sandbox/demo.ts";
import { openStack } from "./stack.ts";

let isWarm = false;

/**
 * Starts every simulator of the demo for one test. In a new worker, their first requests compile so much that on a busy
 * machine a connection seems hung. So a demo that is thrown away takes those.
 */
export async function startTestDemo(options) {
  if (!isWarm) {
    const first = await startDemo();
    const { call } = openStack(first.connections, { env: { ...first.env, STACKHAND_PROBES: "off" } });
    await call("report", { topic: "overview" });
    await call("report", { topic: "exposure" });
    await first.close();
    isWarm = true;
  }
  const demo = await startDemo(options);
  onTestFinished(() => demo.close());
  return demo;
}

/** An engine on the whole demo, without probes, and the simulators. */
export async function openWholeDemo() {
  const { simulators, connections, env } = await startTestDemo();
  return { ...openStack(connections, { env: { ...env, STACKHAND_PROBES: "off" } }), ...simulators };
}
