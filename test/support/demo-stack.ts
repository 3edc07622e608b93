import { startTestCoolify } from "./coolify.ts";
import { openStack } from "./stack.ts";

/** An engine on the simulator's demo estate, as the connection `apps`. */
export async function openDemoStack(settings = {}, options = {}) {
  const sim = await startTestCoolify();
  const stack = openStack(
    { apps: { provider: "coolify", url: sim.url, token: sim.token, ...settings } },
    options,
  );
  return {
    ...stack,
    sim,
    ref: (name) => `apps/application/${sim.application(name).uuid}`,
    variable: (name, key) => sim.env(sim.application(name), key)?.value,
    writes: () => sim.requests.filter(({ mutating }) => mutating),
  };
}
