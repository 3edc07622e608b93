import { startTestCoolify } from "./coolify.ts";
import { openStack } from "./stack.ts";

/**
 * An engine on the simulator's demo data, as the connection `apps`.
 * `version` and `statusLagMs` go to the simulator; `abilities` gives the connection a token with only those.
 */
export async function openDemoStack({ version, statusLagMs, abilities, ...settings } = {}, options = {}) {
  const sim = await startTestCoolify({ version, statusLagMs });
  const token = abilities ? sim.createToken(abilities) : sim.token;
  const stack = openStack({ apps: { provider: "coolify", url: sim.url, token, ...settings } }, options);
  return {
    ...stack,
    sim,
    ref: (name) => `apps/application/${sim.application(name).uuid}`,
    variable: (name, key) => sim.env(sim.application(name), key)?.value,
    writes: () => sim.requests.filter(({ mutating }) => mutating),
  };
}
