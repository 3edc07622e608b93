import { onTestFinished } from "vitest";
import { startDemo } from "../../sandbox/demo.ts";
import { openStack } from "./stack.ts";

/** An engine on every simulator of the demo, without probes, as `stackhand demo` runs it. */
export async function openWholeDemo() {
  const { simulators, connections, env, close } = await startDemo();
  onTestFinished(close);
  return { ...openStack(connections, { env: { ...env, STACKHAND_PROBES: "off" } }), ...simulators };
}
