import { setTimeout as sleep } from "node:timers/promises";
import { databaseUrl, startCoolify } from "../sandbox/coolify/index.ts";
import { stackhand } from "./commands.ts";
import { report } from "./report.ts";
import { startServer } from "./server.ts";

const APPLICATIONS = 200;
const DEPLOYMENTS = 10;
/** Longer than Coolify's window, so that the run crosses into a second one. */
const BUILD_MS = 70_000;
const READ_EVERY_MS = 15_000;
const MAX_WAIT_SECONDS = 150;

/** Three processes on one store and one Coolify user: one reads a database, one sweeps, one deploys. */
export async function measure(home: string) {
  const coolify = await startCoolify({ seedData: "empty" });
  const env = { DATABASE_URL: databaseUrl(coolify.addDatabase({ name: "main" })) };
  for (let index = 0; index < APPLICATIONS; index++) {
    coolify.addApplication({ name: `app-${index}`, fqdn: `https://app-${index}.example.com`, env });
  }
  Object.assign(coolify.state, { rateLimit: true, holdDeployments: "in_progress" });

  const variables = { COOLIFY_URL: coolify.url, COOLIFY_TOKEN: coolify.token, STACKHAND_PROBES: "off" };
  const servers = await Promise.all([1, 2, 3].map(() => startServer(stackhand(home, variables, "full"))));
  try {
    const [reader, sweeper, deployer] = servers;
    const builtAt = Date.now() + BUILD_MS;
    const [gets, sweeps, outcomes] = await Promise.all([
      repeat(reader, "get", { target: "main" }, builtAt),
      repeat(sweeper, "diagnose", {}, builtAt),
      deploy(deployer, coolify, builtAt),
    ]);
    const answered = (results) => results.filter(({ outcome }) => outcome === "ok").length;
    const refused = coolify.requests.filter(({ status }) => status === 429).length;
    report(`${APPLICATIONS} applications: replies of 429 to ${coolify.requests.length} requests`, refused, {
      most: 0,
    });
    report(`of ${DEPLOYMENTS} deployments, verified`, answered(outcomes), { least: DEPLOYMENTS });
    report("from the end of the builds to the last verdict, s", (Date.now() - builtAt) / 1000);
    report(`of ${gets.length} gets of the database, answered`, answered(gets), { least: gets.length });
    const whole = sweeps.filter(({ data }) => data?.checked.resources > APPLICATIONS);
    report(`of ${sweeps.length} sweeps, answered for every resource`, answered(whole), {
      least: sweeps.length,
    });
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await coolify.close();
  }
}

function resultOf(server, tool, args) {
  return server.call(tool, args).then(JSON.parse, ({ message }) => ({ outcome: "error", message }));
}

async function repeat(server, tool, args, until: number) {
  const results = [await resultOf(server, tool, args)];
  while (Date.now() + READ_EVERY_MS < until) {
    await sleep(READ_EVERY_MS);
    results.push(await resultOf(server, tool, args));
  }
  return results;
}

/** Each is a call and a change of its own, by name, which costs the most requests. */
async function deploy(server, coolify, builtAt: number) {
  const started = [];
  for (let index = 0; index < DEPLOYMENTS; index++) {
    started.push(await resultOf(server, "deploy", { targets: [`app-${index}`], wait: 1 }));
  }
  await sleep(Math.max(0, builtAt - Date.now()));
  coolify.state.holdDeployments = false;

  const outcomes = [];
  for (const { change } of started.filter(({ outcome }) => outcome === "accepted")) {
    const wait = Math.max(1, MAX_WAIT_SECONDS - Math.round((Date.now() - builtAt) / 1000));
    outcomes.push(await resultOf(server, "changes", { change, wait }));
  }
  return outcomes;
}
