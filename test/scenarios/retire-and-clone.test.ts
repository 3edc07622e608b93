import { expect, test } from "vitest";
import { databaseUrl } from "../../sandbox/coolify/index.ts";
import { POLL } from "../support/scenario.ts";
import { openScenario, PLACEMENT, SHOP, SITE_URL } from "../support/site.ts";
import { rowsOf } from "../support/stack.ts";

const SESSION_SECRET = "k7Qw2Zr9Xt4Lm8Vb1Nc6";

/** The application `shop` and its PostgreSQL, both running. */
async function openShop() {
  const stack = await openScenario();
  const { sim, run } = stack;
  await run("create_postgresql_database", { ...PLACEMENT, name: "db" });
  const database = sim.database("db");
  database.health_check_interval = 1;
  await stack.createFromImage("2.0");
  const variables = { DATABASE_URL: databaseUrl(database), SESSION_SECRET, ORIGIN: SITE_URL };
  await run("set_application_variables", { uuid: "shop", variables });
  const [, deployed] = await Promise.all([run("start_database", { uuid: "db" }), stack.call("deploy", SHOP)]);
  expect(deployed.outcome, deployed.message).toBe("ok");

  async function runWorkflow(id, args) {
    const plan = await stack.write(id, args);
    expect(plan.outcome, plan.message).toBe("planned");
    const result = await stack.apply(plan, { wait: 100 });
    expect(result.outcome, result.message).toBe("ok");
    return result;
  }
  return { ...stack, database, shop: sim.application("shop"), runWorkflow };
}

test("a retired application's containers are gone, and its last backup and its volume are not", async () => {
  const { sim, database, shop, page, runWorkflow } = await openShop();
  const result = await runWorkflow("stack.retire_app", { app: "shop" });

  const host = sim.hostOf(database.sim.server);
  const [, file] = /is backed up, as (\S+) on localhost/.exec(JSON.stringify(result.data.steps));
  expect(host.pathType(file)).toBe("file");
  expect(host.volumes()).toContain(`postgres-data-${database.uuid}`);
  expect([shop, database].flatMap((each) => sim.containersOf(each))).toEqual([]);
  await expect.poll(page, POLL).toBeOneOf([404, 503]);
});

test("a copy serves its own domain, and its URL opens its own database and not production's", async () => {
  const { sim, database, shop, page, runWorkflow } = await openShop();
  const args = { project: "default", domain: "staging.lab.test", address: "127.0.0.1" };
  const result = await runWorkflow("stack.clone_environment", args);
  expect(rowsOf(result.data.steps).at(-1).message).toContain("http://staging.lab.test/ answers 200");
  expect([await page(), await page("http://staging.lab.test")]).toEqual(["site 2.0", "site 2.0"]);

  const copies = [sim.application("shop-staging"), sim.database("db-staging")];
  const containers = copies.flatMap((copy) => sim.containersOf(copy));
  const production = [shop.uuid, database.uuid, database.sim.password, SESSION_SECRET, "shop.lab.test"];
  expect(production.filter((each) => JSON.stringify(containers).includes(each))).toEqual([]);

  const { hostname, password } = new URL(containers[0].env.DATABASE_URL);
  const login = async (host) =>
    (await sim.exec(copies[1], `PGPASSWORD=${password} psql -h ${host} -U postgres -tAc 'SELECT 1'`)).output;
  expect((await login(hostname)).trim()).toBe("1");
  expect(await login(database.uuid)).toContain("password authentication failed");
});
