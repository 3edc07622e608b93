import { expect, test } from "vitest";
import { stringify } from "yaml";
import { startTestCoolify } from "./support/coolify.ts";
import { openDemoStack } from "./support/demo-stack.ts";
import { startTestDocker } from "./support/docker.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { journalOf, OLD, openDatabase, openKillableRotations, ROTATE } from "./support/rotation.ts";
import { PLACEMENT, SITE_IMAGE } from "./support/site.ts";
import { openStack } from "./support/stack.ts";
import { startTestDemo } from "./support/whole-demo.ts";

const valuesOf = (resource) =>
  resource.sim.envs.map(({ key, value, is_preview, is_literal }) => ({ key, value, is_preview, is_literal }));
const deploymentsOf = (sim, app) => sim.state.deployments.filter((row) => row.sim.application === app).length;

test("every kind of holder gets the password, and the undo restores each", async () => {
  const far = await startTestCoolify({ seedData: "empty", stepMs: 5 });
  const connection = { provider: "coolify", url: far.url, token: far.token };
  const { sim, db, url, run, addApp, plan, finish, passwordIn, recorded, call } = await openDatabase(
    "postgresql",
    {},
    { far: connection },
  );
  await run("create_shared_team_variable", { key: "SHOP_DB", value: url() });
  const sharing = await addApp("sharing", { DATABASE_URL: "{{team.SHOP_DB}}" });
  const stopped = await addApp("stopped", { DB_PASSWORD: OLD, DB_HOST: db.uuid }, { runs: false });
  await run("set_application_variables", {
    uuid: "stopped",
    variables: { URL: url(OLD, "$DB_HOST") },
    is_literal: false,
  });
  const clone = sim.addDatabase({ name: "clone", password: OLD });
  const staging = await addApp("staging", { DATABASE_URL: url(OLD, clone.uuid) });
  const reports = sim.addDatabase({ name: "reports" });
  const pooled = sim.addApplication({
    name: "pooled",
    status: "exited",
    env: { DB_HOST: "pooler", DB_PASSWORD: OLD, REPORTS_HOST: reports.uuid },
  });
  const compose = stringify({ services: { web: { image: `${SITE_IMAGE}:2.0`, environment: ["DB=$DB"] } } });
  await run("create_service", { ...PLACEMENT, name: "tool", docker_compose_raw: compose });
  await run("set_service_variables", { uuid: "tool", variables: { DB: url() } });
  await run("start_service", { uuid: "tool" });
  const tool = sim.service("tool");
  const remote = far.addApplication({
    name: "remote",
    status: "exited",
    env: { DB: url(OLD, "db.example.com") },
  });
  const all = () => [sharing, stopped, staging, tool, remote, pooled].map(valuesOf);
  const before = all();

  const planned = await plan();
  expect(planned.data.warnings.join()).toMatch(/do not run.*remote, stopped/);
  const result = await finish(planned);
  const password = recorded();
  const rotated = (rows) =>
    JSON.parse(JSON.stringify(rows).replaceAll(encodeURIComponent(OLD), password).replaceAll(OLD, password));
  expect(all()).toEqual(before.map((rows, index) => (index === 2 ? rows : rotated(rows))));
  expect([passwordIn(sharing, "DATABASE_URL"), passwordIn(tool, "DB")]).toEqual([password, password]);
  expect([sharing, stopped, staging].map((app) => deploymentsOf(sim, app))).toEqual([2, 0, 1]);

  await finish(await call("undo", { change: result.change }));
  expect(all()).toEqual(before);
  expect([passwordIn(sharing, "DATABASE_URL"), passwordIn(tool, "DB")]).toEqual([OLD, OLD]);
});

test("holders that cannot be changed are named, and only force goes on", async () => {
  const other = await startTestDocker();
  const { sim, db, url, run, addApp, plan, finish, call, accepts } = await openDatabase(
    "postgresql",
    {},
    { other: other.connection },
  );
  other.addContainer({ name: "reports", env: { DB: url() } });
  const secretive = await addApp("secretive", { NAME: "x" }, { runs: false });
  sim.addEnv(secretive, { key: "DB", value: url(), is_shown_once: true });
  await run("deploy_application", { uuid: "secretive" });
  const compose = stringify({
    services: { web: { image: `${SITE_IMAGE}:2.0`, environment: { DB: url() } } },
  });
  await run("create_service", { ...PLACEMENT, name: "tool", docker_compose_raw: compose });

  await run("create_shared_team_variable", { key: "PASSWORD", value: OLD });
  const clone = sim.addDatabase({ name: "clone", password: OLD });
  await addApp("shop", { DB_HOST: db.uuid, DB_PASSWORD: "{{team.PASSWORD}}" }, { runs: false });
  await addApp("staging", { DB_HOST: clone.uuid, DB_PASSWORD: "{{team.PASSWORD}}" }, { runs: false });
  await run("deploy_application_preview", { uuid: "shop", pull_request_id: 7, docker_tag: "2.1" });

  const refused = await plan();
  expect(refused).toMatchObject({ outcome: "refused", reason: "conflict" });
  const holders = [
    'reports on "other" (DB)',
    'secretive on "apps" (DB)',
    'staging on "apps" ({{team.PASSWORD}} of the team, for another database)',
    'tool on "apps" (docker_compose_raw)',
  ];
  for (const holder of holders) expect(refused.message).toContain(holder);

  const [{ tool, args }] = refused.next;
  const planned = await call(tool, args);
  for (const holder of holders) expect(planned.data.dangers.join()).toContain(holder);
  expect(planned.data.dangers.join()).toMatch(/previews are locked out.*-pr-7/);
  await finish(planned);
  expect(await accepts(OLD)).toBe(false);
});

test("a chosen password is encoded in a URL, is never shown, and is refused with the rule that it breaks", async () => {
  const { sim, db, url, addApp, plan, finish, write, accepts, recorded, passwordIn, env } =
    await openDatabase("redis");
  const password = "Vq7#maple@Tide/48%21!";
  const shop = await addApp("shop", { REDIS_URL: url(), REDIS_PASSWORD: OLD });
  const results = [];
  async function refusalOf(chosen) {
    results.push(await plan({ password: chosen }));
    expect(results.at(-1).outcome).toBe("refused");
    return results.at(-1).message;
  }
  expect(await refusalOf("it's a $ecret")).toContain("Coolify only takes");
  expect(await refusalOf("--maple(Tide)")).toMatch(/start with a letter.*Redis's command line/);
  expect(await refusalOf(`{{apps/database/${db.uuid}#redis_password}}`)).toContain("the password itself");
  expect(await refusalOf(OLD)).toContain("the present password");
  for (const value of [`${db.uuid},password=${OLD}`, `redis://:$REDIS_PASSWORD@${db.uuid}`]) {
    sim.addEnv(shop, { key: "CACHE", value });
    expect(await refusalOf(password)).toMatch(/shop on "apps": CACHE .* only have letters, digits/);
    shop.sim.envs = shop.sim.envs.filter(({ key }) => key !== "CACHE");
  }

  const args = { database: "db", password };
  const calls = [{ tool: "write_operation", args: { operation: ROTATE, args } }];
  results.push(await write(ROTATE, args, { dry_run: true }), await plan({ ...args, database: "dc" }));
  results.push(await write("stack.batch", { calls }));
  results.push(await finish(results.at(-1)));
  expect([recorded(), passwordIn(shop, "REDIS_URL"), passwordIn(shop, "REDIS_PASSWORD")]).toEqual(
    Array(3).fill(password),
  );
  expect([await accepts(password), await accepts(OLD)]).toEqual([true, false]);
  expect(JSON.stringify(results) + journalOf(env)).not.toContain("maple");
});

test("an app that fails to deploy keeps its access, and a resume finishes", async () => {
  const { url, addApp, plan, apply, write, finish, accepts, recorded, passwordIn } =
    await openDatabase("mysql");
  const shop = await addApp("shop", { DATABASE_URL: url() });
  shop.sim.deploymentOutcome = "build_fails";
  const failed = await apply(await plan(), { wait: 300 });
  expect(failed).toMatchObject({ outcome: "failed", undoable: true });
  expect([passwordIn(shop, "DATABASE_URL"), await accepts(OLD)]).toEqual([OLD, true]);

  shop.sim.deploymentOutcome = "succeeds";
  await finish(await write("stack.resume_change", { change: failed.change }));
  expect([passwordIn(shop, "DATABASE_URL"), await accepts(OLD)]).toEqual([recorded(), false]);
});

test("a wrong record, a wrong user, a stopped database and a token without read:sensitive are refused", async () => {
  const { sim, db, run, plan } = await openDatabase("mariadb");
  const why = async (pending) => {
    const { outcome, message } = await pending;
    expect(outcome, message).toBe("refused");
    return message;
  };
  expect(await why(plan({ user: "admin" }))).toContain("only has the password of mariadb and root");
  const token = sim.createToken(["read", "write", "deploy"]);
  const blind = openStack({ apps: { ...sim.connection, token }, box: sim.dockerConnection });
  expect(await why(blind.write(ROTATE, { database: "db" }))).toContain("read:sensitive");
  db.sim.rootPassword = "only-in-the-record";
  expect(await why(plan())).toContain("refuses the password of root");
  db.sim.password = "only-in-the-record";
  expect(await why(plan())).toContain("refuses the present password of mariadb");
  await run("stop_database", { uuid: "db" });
  expect(await why(plan())).toContain("Start it first");
});

test("on the demo, the plan does not list the hidden variables of another platform's machine", async () => {
  const demo = await startTestDemo();
  const { write } = openStack(demo.connections, { env: { ...demo.env, STACKHAND_PROBES: "off" } });
  const { data, message } = await write(ROTATE, { database: "cache", password: "Vq7-maple-Tide-4821" });
  expect(data?.dangers.join(), message).toContain("Restarts cache");
  expect(data.dangers.join()).not.toContain("PHOTOS_DB_PASSWORD");
});

test("without a Docker connection it says how to add one", async () => {
  const { write, writes } = await openDemoStack();
  expect(await write(ROTATE, { database: "shop-db" })).toMatchObject({
    reason: "not_configured",
    message: expect.stringContaining("stackhand init --provider docker --url ssh://root@203.0.113.10"),
  });
  expect(writes()).toEqual([]);
});

// MySQL has the steps of MariaDB, which the lab kills.
test.each([
  ["postgresql", 6],
  ["redis", 9],
])(
  "%s, killed at each write, ends as an undisturbed run does",
  { timeout: 180_000 },
  async (engine, writes) => {
    expect(await expectSameEndAfterEachKill(await openKillableRotations(engine))).toBe(writes);
  },
);
