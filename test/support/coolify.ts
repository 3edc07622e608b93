import { expect, onTestFinished } from "vitest";
import { startCoolify } from "../../sandbox/coolify/index.ts";
import { COOLIFY_SPEC_FILE, coolifyCorrections } from "../../sandbox/coolify/spec-corrections.ts";
import { checkRequests, specPath } from "../../sandbox/kit/spec-check.ts";

export const coolifySpec = specPath(COOLIFY_SPEC_FILE);

/** A simulator for the length of one test. With the provider's spec at hand, all that it received is held against it. */
export async function startTestCoolify(options) {
  const sim = await startCoolify(options);
  onTestFinished(async () => {
    await sim.close();
    if (coolifySpec) expect(checkRequests(coolifySpec, sim.requests, coolifyCorrections)).toEqual([]);
  });
  return sim;
}
