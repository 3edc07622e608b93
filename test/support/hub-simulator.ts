import { onTestFinished } from "vitest";
import { type HubOptions, startHub } from "../../sandbox/hub/index.ts";

/** A simulated Companion Hub for the length of one test. */
export async function startTestHub(options?: HubOptions) {
  const hub = await startHub(options);
  onTestFinished(() => hub.close());
  return hub;
}
