import { describe, expect, test } from "vitest";
import { databaseUrl } from "../sandbox/coolify/index.ts";
import { openCdnStack } from "./support/cdn-stack.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { startTestDocker } from "./support/docker.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { IPS, openLiveStack } from "./support/live-stack.ts";
import { openStack, rowsOf } from "./support/stack.ts";
import { openWholeDemo } from "./support/whole-demo.ts";

const IP = "203.0.113.10";
const NO_PROBES = { STACKHAND_PROBES: "off" };
const names = (rows) => rows.map(({ name }) => name);
const recordsIn = ({ rrsets }) =>
  rrsets.filter(({ type }) => !["NS", "SOA"].includes(type)).map(({ name, type }) => `${name} ${type}`);

/** The application `shop` with its record and its database. `more` adds connections. */
async function openWorld({ abilities, more } = {}) {
  const [hetzner, coolify] = await Promise.all([
    startTestHetzner(),
    startTestCoolify({ seedData: "empty", stepMs: 5 }),
  ]);
  coolify.server("localhost").ip = IP;
  const database = coolify.addDatabase({ name: "shop-db" });
  const env = { DATABASE_URL: databaseUrl(database) };
  const shop = coolify.addApplication({ name: "shop", fqdn: "https://shop.example.com", env });
  const zone = hetzner.addZone({ name: "example.com", rrsets: [{ name: "shop", records: [IP] }] });
  const token = abilities ? coolify.createToken(abilities) : coolify.token;
  const apps = { provider: "coolify", url: coolify.url, token };
  const stack = openStack({ apps, prod: hetznerConnection(hetzner), ...more }, { env: NO_PROBES });
  return {
    ...stack,
    ...{ hetzner, coolify, database, shop, zone },
    plan: (args) => stack.write("stack.retire_app", { app: "shop", ...args }),
    dumps: () => database.sim.backups.flatMap(({ executions }) => executions.map(({ filename }) => filename)),
    hasFile: (path) => coolify.hostOf(database.sim.server).pathType(path) === "file",
  };
}

async function retire(stack, args) {
  const plan = await stack.write("stack.retire_app", args);
  expect(plan.outcome, plan.message).toBe("planned");
  const result = await stack.apply(plan);
  expect(result.outcome, result.message).toBe("ok");
  return result;
}

const operationsOf = (plan) => rowsOf(plan.data.steps).map(({ operation }) => operation);

test("killed at each step, it ends as an undisturbed run does, with one backup", async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    const world = await openWorld();
    const { applications, databases } = world.coolify.state;
    expect([...names(applications), ...names(databases)]).toEqual(["shop", "shop-db"]);
    const stateOf = () => {
      const { state } = world.coolify;
      const left = [...names(state.applications), ...names(state.databases), ...recordsIn(world.zone)];
      expect([left, world.dumps().map(world.hasFile)]).toEqual([[], [true]]);
      return state.deletions.map(({ name, delete_volumes }) => [name, delete_volumes]);
    };
    return { stack: world, plan: await world.plan(), stateOf };
  });
  expect(kills).toBe(7);
});

test("a failed backup deletes nothing, and undo starts the application again", async () => {
  const world = await openWorld();
  world.database.sim.backupFailure = "pg_dumpall: error: out of disk space";
  const plan = await world.plan();
  expect(plan.data.dangers.join()).toContain("After that nothing can be undone");
  const failed = await world.apply(plan);
  expect(failed, failed.message).toMatchObject({ outcome: "failed", undoable: true });
  expect([world.coolify.state.deletions, recordsIn(world.zone)]).toEqual([[], ["shop A"]]);

  const undone = await world.undo(failed);
  expect(undone.outcome, undone.message).toBe("ok");
  expect([world.shop.status, world.database.sim.backups]).toEqual(["running:healthy", []]);
});

test("if the deletion is refused, undo brings the record back", async () => {
  const world = await openWorld();
  world.coolify.inject({ kind: "reply", status: 403, body: { message: "No." }, mutating: true, skip: 3 });
  const failed = await world.apply(await world.plan());
  expect([failed.outcome, recordsIn(world.zone)]).toEqual(["failed", []]);
  const undone = await world.undo(failed);
  expect(undone.outcome, undone.message).toBe("ok");
  expect([world.shop.status, recordsIn(world.zone)]).toEqual(["running:healthy", ["shop A"]]);
});

test("a stopped database is started for its backup, which also goes to S3 if its schedule does", async () => {
  const world = await openWorld();
  const { id } = world.coolify.addS3Storage({ name: "offsite" });
  world.coolify.addBackup(world.database, { save_s3: true, s3_storage_id: id, dump_all: true });
  world.database.status = "exited:unhealthy";
  const result = await retire(world, { app: "shop.example.com" });
  expect(world.dumps()).toHaveLength(1);
  expect(JSON.stringify(result.data.steps)).toContain(`${world.dumps()[0]} on localhost and in S3`);
});

test("Redis goes without a backup, and the plan says where its data is left", async () => {
  const world = await openWorld();
  const cache = world.coolify.addDatabase({ name: "cache", engine: "redis" });
  world.coolify.addEnv(world.shop, { key: "REDIS", value: `host=${cache.uuid} port=6379` });
  const dangers = async (args) => (await world.plan(args)).data.dangers.join("\n");
  expect(await dangers()).toContain(
    "cache: Coolify cannot back up redis, so the only copy of its data is in its volumes",
  );
  expect(await dangers({ delete_volumes: true })).toContain(
    "cannot back up redis, so what its volumes hold is lost",
  );
  world.coolify.server("localhost").settings.delete_unused_volumes = true;
  expect(await dangers()).toContain("The cleanup of localhost deletes unused volumes");
});

test("the plan names who calls the application, and is stale once its database has another user", async () => {
  const world = await openWorld();
  const worker = world.coolify.addApplication({
    name: "worker",
    env: { SHOP: "https://shop.example.com/hooks" },
  });
  const plan = await world.plan();
  expect(plan.data.dangers).toContain("The variables of worker name shop, which will no longer answer.");
  world.coolify.addEnv(worker, { key: "DATABASE_URL", value: databaseUrl(world.database) });
  expect(await world.apply(plan)).toMatchObject({ outcome: "refused", reason: "stale" });
});

test("the plan and the result name the volumes and paths that stay, or the volumes that go", async () => {
  const world = await openWorld();
  const { coolify, shop, database } = world;
  coolify.addVolume(shop, { name: "uploads", mount_path: "/uploads" });
  coolify.addVolume(shop, { name: "exports", mount_path: "/exports", host_path: "/srv/exports" });
  const { data } = await world.plan({ delete_volumes: true });
  expect(data.warnings).toEqual(["Kept of shop on localhost: the path /srv/exports."]);
  expect(data.dangers).toContain("Deletes the Docker volumes uploads on localhost.");

  const plan = await world.plan();
  for (const { data } of [plan, await world.apply(plan)]) {
    expect(data.warnings).toEqual([
      "Kept of shop on localhost: the Docker volume uploads, the path /srv/exports.",
      `Kept of shop-db on localhost: the Docker volume postgres-data-${database.uuid}.`,
    ]);
  }
});

test.each([false, true])(
  "Docker shows whether the demo's service left its volume (delete_volumes: %s)",
  async (delete_volumes) => {
    const demo = await openWholeDemo();
    const volume = `${demo.coolify.service("analytics").uuid}_postgresql-data`;
    const plan = await demo.write("stack.retire_app", { app: "analytics", delete_volumes });
    expect(plan.data.dangers.join()).toContain("gets no last backup");
    expect(JSON.stringify(plan.data)).toContain(volume);
    expect((await demo.apply(plan)).outcome).toBe("ok");
    const { data } = await demo.read("docker.list_volumes", {}, { connection: "docker-2" });
    expect(JSON.stringify(data).includes(volume)).toBe(!delete_volumes);
  },
);

test("a batch is refused if another call would use the database or the record that goes", async () => {
  const { coolify, database, write } = await openWorld();
  coolify.addApplication({ name: "worker" });
  const call = (operation, args) => ({ tool: "write_operation", args: { operation, args } });
  const retireShop = call("stack.retire_app", { app: "shop" });
  const set = (DB) => ({ tool: "set_env", args: { targets: ["worker"], set: { DB } } });
  const batch = (...calls) => write("stack.batch", { calls });

  expect((await batch(set(database.uuid), retireShop)).message).toContain(
    `Call 2 removes ${database.uuid} as unused`,
  );
  expect((await batch(retireShop, set("{{apps/database/shop-db#internal_db_url}}"))).message).toContain(
    "Call 1 removes database/shop-db as unused, and call 2 names it",
  );
  const redirect = call("stack.redirect", { from: "shop.example.com", to: "https://example.org" });
  expect((await batch(retireShop, redirect)).message).toContain("Call 1 removes shop.example.com as unused");
  expect((await batch(set("new.shop.example.com"), retireShop)).outcome).toBe("planned");
});

describe("a database stays", () => {
  const withVariable =
    (variable) =>
    ({ coolify, database }) =>
      coolify.addEnv(coolify.addApplication({ name: "worker" }), variable(database));
  test.each([
    ["also used by worker", withVariable(({ uuid }) => ({ key: "DSN", value: `user=a host=${uuid}` }))],
    ["also used by worker", withVariable(({ uuid }) => ({ key: "DB", value: uuid, is_preview: true }))],
    ["hides DB_URL of worker", withVariable(() => ({ key: "DB_URL", value: "x", is_shown_once: true }))],
    ["publishes a port", ({ database }) => Object.assign(database, { is_public: true, public_port: 5433 })],
    ["keep_databases is set", () => {}, { keep_databases: true }],
  ])("if %s", async (why, arrange, args) => {
    const world = await openWorld();
    arrange(world);
    const plan = await world.plan(args);
    expect(plan.data.warnings.join()).toMatch(new RegExp(`The database shop-db stays, since .*${why}`));
    expect(operationsOf(plan).filter((id) => id.includes("database"))).toEqual([]);
  });

  test("if the token cannot read variables", async () => {
    const world = await openWorld({ abilities: ["read", "write", "deploy"] });
    const result = await retire(world, { app: "shop" });
    expect(result.data.warnings.join()).toContain("read:sensitive");
    expect(names(world.coolify.state.databases)).toEqual(["shop-db"]);
  });

  test("if a container on its host names it, or that host does not answer", async () => {
    const docker = await startTestDocker({ name: "localhost" });
    const world = await openWorld({ more: { box: docker.connection } });
    const { uuid } = world.database;
    docker.addContainer({ name: uuid, image: "postgres:16", labels: { "com.docker.compose.project": uuid } });
    docker.addContainer({ name: "reports", image: "metabase", env: { MB_DB_HOST: uuid } });
    expect((await world.plan()).data.warnings.join()).toContain("also used by box/container/reports");

    docker.inject({ kind: "reply", status: 403, body: { message: "No." }, times: 100 });
    const plan = await world.plan();
    expect(plan.data.warnings.join()).toContain(
      'shop-db stays, since its other users cannot be checked: "box"',
    );
    expect(operationsOf(plan)).toEqual(["coolify.stop_application", "coolify.delete_application"]);
  });
});

describe("a record stays", () => {
  const add = (rrset) => (world) => world.hetzner.addRrset(world.zone, rrset);
  test.each([
    ["old.example.com points at it", add({ name: "old", type: "CNAME", records: ["shop.example.com."] })],
    ["mail", add({ name: "@", type: "MX", records: ["10 shop.example.com."] })],
    [
      "also serves that name",
      ({ coolify }) => coolify.addApplication({ name: "api", fqdn: "https://shop.example.com/api" }),
    ],
    [
      "may serve something else",
      ({ zone }) => Object.assign(zone.rrsets.at(-1).records[0], { value: "198.51.100.7" }),
    ],
    ["other names may need it", ({ zone }) => Object.assign(zone.rrsets.at(-1), { name: "*", id: "*/A" })],
  ])("if %s", async (why, arrange) => {
    const world = await openWorld();
    arrange(world);
    const plan = await world.plan();
    expect(plan.data.warnings.join()).toMatch(new RegExp(`record .*shop.example.com stays, since .*${why}`));
    expect(operationsOf(plan).filter((id) => id.startsWith("hetzner"))).toEqual([]);
  });
});

test("its own alias goes with its record, and the name's mail records stay", async () => {
  const world = await openWorld();
  world.shop.fqdn += ",https://www.example.com";
  world.hetzner.addRrset(world.zone, { name: "www", type: "CNAME", records: ["shop.example.com."] });
  world.hetzner.addRrset(world.zone, { name: "shop", type: "MX", records: ["10 mail.example.net."] });
  await retire(world, { app: "shop" });
  expect(recordsIn(world.zone)).toEqual(["shop MX"]);
});

test("its sites and paths in Caddy and its host in CaddyUI go, and other routes stay", async () => {
  const stack = await openLiveStack();
  const { port } = stack.backends.notes;
  const [backend, other] = [`${IPS.web}:${port}`, `127.0.0.1:${stack.backends.wiki.port}`];
  stack.caddyui.addProxyHost({
    domains: "memo.example.com,jot.example.com",
    forward_host: IPS.web,
    forward_port: port,
  });
  await stack.caddyui.sync();
  await stack.write("caddy.add_proxy", { domain: "team.example.com", to: other });
  const path = await stack.write("caddy.set_path_proxy", {
    site: "team.example.com",
    path: "/notes",
    to: backend,
  });
  expect(path.outcome, path.message).toBe("ok");

  await retire(stack, { app: "apps/application/notes" });
  const config = JSON.stringify((await stack.read("caddy.get_config", {})).data);
  expect([config.includes(backend), config.includes(other)]).toEqual([false, true]);
  expect(stack.caddyui.state.proxyHosts.map(({ domains }) => domains)).toEqual(["wiki.example.com"]);
  expect(recordsIn(stack.zone)).toEqual(["shop A", "api A", "wiki A", "www CNAME"]);
});

test("its tunnel rule goes with its alias, and a wildcard's rule stays", async () => {
  const stack = await openCdnStack({ env: NO_PROBES });
  const others = [
    { hostname: "*.example.com", service: "http://localhost:80" },
    { service: "http_status:404" },
  ];
  const tunnel = stack.addTunnel([
    { hostname: "shop.example.com", service: "http://localhost:80" },
    ...others,
  ]);
  await retire(stack, { app: "shop" });
  expect([tunnel.config.ingress, stack.zone.records]).toMatchObject([others, []]);
});

test("a service keeps its volumes, and one on a server that is down is refused", async () => {
  const { coolify, ...stack } = await openWorld();
  coolify.addService({ name: "stats", applications: [{ name: "web", image: "umami" }] });
  const { settings } = coolify.server("localhost");
  settings.is_reachable = false;
  expect(await stack.plan()).toMatchObject({
    reason: "conflict",
    message: expect.stringContaining("cannot reach"),
  });
  settings.is_reachable = true;
  const result = await retire(stack, { app: "stats" });
  expect(result.data.warnings).toEqual(["stats has no volume, so no data of its containers is kept."]);
  expect(coolify.state.deletions).toMatchObject([{ name: "stats", delete_volumes: false }]);
});
