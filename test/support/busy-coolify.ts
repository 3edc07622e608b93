import { databaseUrl } from "../../sandbox/coolify/index.ts";
import { startTestCoolify } from "./coolify.ts";

/** A Coolify that enforces its limit, with applications `app-0` and so on that all use the database `main`. */
export async function startBusyCoolify(applications, rateLimit = true) {
  const sim = await startTestCoolify({ seedData: "empty" });
  const env = { DATABASE_URL: databaseUrl(sim.addDatabase({ name: "main" })) };
  for (let index = 0; index < applications; index++) {
    sim.addApplication({ name: `app-${index}`, fqdn: `https://app-${index}.example.com`, env });
  }
  sim.state.rateLimit = rateLimit;
  return {
    sim,
    connection: { provider: "coolify", url: sim.url, token: sim.token },
    ref: (name) => `apps/application/${sim.application(name).uuid}`,
    refusals: () => sim.requests.filter(({ status }) => status === 429).length,
    /** What a call returns, and how many requests it took. */
    async counting(call) {
      const before = sim.requests.length;
      return { ...(await call()), requests: sim.requests.length - before };
    },
  };
}
