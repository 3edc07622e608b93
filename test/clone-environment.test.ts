import { describe, expect, test } from "vitest";
import { databaseUrl } from "../sandbox/coolify/index.ts";
import { startTestCoolify } from "./support/coolify.ts";
import { hetznerConnection, startTestHetzner } from "./support/hetzner.ts";
import { expectSameEndAfterEachKill } from "./support/kill.ts";
import { openStack, rowsOf } from "./support/stack.ts";

const IP = "203.0.113.10";
const names = (rows) => rows.map(({ name }) => name);

/** The project `default`, with the application `shop` and its database. */
async function openWorld({ abilities, ...options } = {}) {
  const [hetzner, sim] = await Promise.all([
    startTestHetzner(),
    startTestCoolify({ seedData: "empty", stepMs: 5, ...options }),
  ]);
  sim.server("localhost").ip = IP;
  const database = sim.addDatabase({ name: "db" });
  const env = {
    DATABASE_URL: `${databaseUrl(database)}?sslmode=disable`,
    SESSION_SECRET: "k7Qw2Zr9Xt4Lm8Vb1Nc6",
  };
  const shop = sim.addApplication({ name: "shop", fqdn: "https://shop.example.com", env });
  const zone = hetzner.addZone({ name: "example.com", rrsets: [{ name: "shop", records: [IP] }] });
  const apps = {
    provider: "coolify",
    url: sim.url,
    token: abilities ? sim.createToken(abilities) : sim.token,
  };
  const stack = openStack({ apps, prod: hetznerConnection(hetzner) }, { env: { STACKHAND_PROBES: "off" } });
  const plan = (args) => stack.write("stack.clone_environment", { project: "default", ...args });
  return {
    ...stack,
    ...{ sim, database, shop, zone, plan },
    async clone(args) {
      const planned = await plan(args);
      expect(planned.outcome, planned.message).toBe("planned");
      const result = await stack.apply(planned);
      expect(result.outcome, result.message).toBe("ok");
      return { ...result, plan: planned };
    },
    stateOf: () => ({
      environments: names(sim.state.projects[0].environments),
      records: zone.rrsets.filter(({ type }) => type === "A").map(({ name }) => name),
      databases: sim.state.databases.map(({ name, status }) => [name, status]),
      applications: sim.state.applications.map(({ name, status, fqdn, sim: { envs } }) => {
        const url = envs.find(({ key }) => key === "DATABASE_URL").value;
        const uses = sim.state.databases.find((each) => url.startsWith(databaseUrl(each)));
        return [name, status.split(":")[0], fqdn, uses.name];
      }),
    }),
  };
}

/** Gives production one of each thing that Coolify's own clone would carry over. Returns all that must not be. */
function entangle({ sim, database, shop }) {
  const [project] = sim.state.projects;
  const cache = sim.addDatabase({ name: "cache", engine: "redis" });
  const legacy = sim.addDatabase({ name: "legacy", engine: "mariadb", password: "tiger" });
  const elsewhere = sim.addDatabase({
    name: "crm",
    environment: sim.addProject({ name: "crm" }).environments[0],
  });
  Object.assign(database, { is_public: true, public_port: 5433 });
  sim.addBackup(database);
  const secrets = {
    internal: "Zx81Kq0Pw7Ty3Bn5Hd2Mv9",
    laravel: `base64:${Buffer.alloc(32, "q7Z").toString("base64")}`,
    payment: "pay_9fQ2xL7mB4nV8cZ1kR5t",
    mail: "Hu3Jd8Sk2Lq9Wm4Xn7Bv",
    hidden: "Tr5Ew2Qa8Zs3Xd6Cf1Vg",
  };
  sim.addSharedVariable({
    key: "DB",
    value: databaseUrl(database),
    type: "environment",
    owner: project.environments[0],
  });
  sim.addSharedVariable({ key: "MAIL_TOKEN", value: secrets.mail });
  sim.addSharedVariable({ key: "REGION", value: "eu", type: "project", owner: project });
  const api = sim.addApplication({
    name: "api",
    fqdn: "https://api.example.com",
    custom_network_aliases: "backend",
    ports_mappings: "8080:3000",
    start_command: "node api.js --origin https://shop.example.com",
    tags: ["release"],
    env: {
      DATABASE_URL: "{{environment.DB}}",
      MAILER: "{{team.MAIL_TOKEN}}",
      REGION: "{{project.REGION}}",
      REPORTS_URL: databaseUrl(database).replace(`${database.uuid}:5432`, `${IP}:5433`),
      REDIS_URL: databaseUrl(cache),
      DB_HOST: legacy.uuid,
      DB_PASSWORD: "tiger",
      MASCOT: "tiger",
      QUEUE_URL: "amqp://10.0.0.9:5672",
      CRM_HOST: elsewhere.uuid,
      INTERNAL_SECRET: secrets.internal,
      APP_KEY: secrets.laravel,
      PAYMENT_API_KEY: secrets.payment,
    },
  });
  sim.addEnv(api, { key: "JWT_SECRET", value: secrets.hidden, is_shown_once: true, is_buildtime: false });
  sim.addEnv(api, { key: "DATABASE_URL", value: databaseUrl(database), is_preview: true });
  sim.addTask(api, { name: "invoices", command: "node invoices.js", frequency: "daily" });
  sim.addVolume(api, { name: `${api.uuid}-uploads`, mount_path: "/uploads" });
  sim.addVolume(api, { name: `${api.uuid}-exports`, mount_path: "/exports", host_path: "/srv/exports" });
  sim.addFile(api, { mount_path: "/etc/api.conf", content: `origin shop.example.com\ncache ${cache.uuid}` });
  const toApi = {
    API_URL: "https://api.example.com/v1",
    API_INSIDE: "http://backend:3000",
    API_TOKEN: secrets.internal,
  };
  for (const [key, value] of Object.entries(toApi)) sim.addEnv(shop, { key, value });
  Object.assign(shop, {
    is_http_basic_auth_enabled: true,
    http_basic_auth_username: "team",
    http_basic_auth_password: "Gate4Keeper9x",
  });

  const databases = [database, cache, legacy, elsewhere];
  return {
    secrets: [
      ...Object.values(secrets),
      ...[database, cache, elsewhere].map((each) => each.sim.password),
      ...[legacy.sim.rootPassword, sim.env(shop, "SESSION_SECRET").value, "Gate4Keeper9x"],
      ...[shop, api].map((each) => each.manual_webhook_secret_github),
    ],
    addresses: [
      ...[shop, api, ...databases].map(({ uuid }) => uuid),
      ...[
        "shop.example.com",
        "api.example.com",
        `${IP}:5433`,
        "/srv/exports",
        "10.0.0.9",
        "backend",
        "8080:3000",
        "invoices",
      ],
    ],
  };
}

test("nothing in the copy's records, variables, mounts or containers is production's", async () => {
  const world = await openWorld();
  const { sim } = world;
  const { secrets, addresses } = entangle(world);
  const before = world.sim.requests.length;
  const result = await world.clone({ variables: { "shop/BANNER": "staging" } });

  const copies = [...sim.state.applications, ...sim.state.databases].filter(({ name }) =>
    name.endsWith("-staging"),
  );
  expect(names(copies)).toEqual(["api", "shop", "db", "cache", "legacy"].map((name) => `${name}-staging`));
  const withoutServer = (key, value) => (["server", "destination"].includes(key) ? undefined : value);
  const everything = copies.map((copy) => [copy, atob(copy.custom_labels ?? ""), sim.containersOf(copy)]);
  const text = JSON.stringify(everything, withoutServer);
  expect([...secrets, ...addresses].filter((each) => text.includes(each))).toEqual([]);
  // Nor was any of it in the copy for a while.
  const sent = JSON.stringify(sim.requests.slice(before).filter(({ mutating }) => mutating));
  expect([...secrets, ...addresses].filter((each) => sent.includes(each))).toEqual([]);

  const [api, shop, db, cache, legacy] = copies;
  const [shopEnv, apiEnv] = [shop, api].map((copy) => sim.containersOf(copy)[0].env);
  expect(shopEnv).toMatchObject({
    DATABASE_URL: `${databaseUrl(db)}?sslmode=disable`,
    API_URL: "https://api-staging.example.com/v1",
    API_INSIDE: `http://${api.uuid}:3000`,
    API_TOKEN: apiEnv.INTERNAL_SECRET,
    BANNER: "staging",
  });
  expect(apiEnv).toMatchObject({
    ...{ DATABASE_URL: databaseUrl(db), REPORTS_URL: databaseUrl(db), REDIS_URL: databaseUrl(cache) },
    ...{ DB_HOST: legacy.uuid, DB_PASSWORD: legacy.sim.password, MASCOT: "tiger", REGION: "eu" },
    APP_KEY: expect.stringMatching(/^base64:[\w+/]{43}=$/),
    JWT_SECRET: expect.stringMatching(/^[\da-f]{32}$/),
  });
  expect(api).toMatchObject({
    start_command: "node api.js --origin https://shop-staging.example.com",
    settings: { is_auto_deploy_enabled: false },
    sim: {
      tags: [],
      storages: [
        { mount_path: "/uploads" },
        { content: `origin shop-staging.example.com\ncache ${cache.uuid}` },
      ],
    },
  });
  expect([db.is_public, db.sim.backups, shop.is_http_basic_auth_enabled]).toEqual([false, [], true]);
  for (const { data } of [result, result.plan])
    expect(data.warnings[0]).toMatch(
      /^Left unset: api\/MAILER, .*api\/QUEUE_URL, .*api\/CRM_HOST, .*api\/PAYMENT_API_KEY, /,
    );

  const fresh = [
    db.sim.password,
    cache.sim.password,
    apiEnv.APP_KEY,
    apiEnv.JWT_SECRET,
    shopEnv.SESSION_SECRET,
  ];
  const shown = JSON.stringify([result, await world.call("changes", { change: result.change })]);
  expect([...secrets, ...fresh].filter((secret) => shown.includes(secret))).toEqual([]);
});

test("killed at each step, it ends as an undisturbed run does", async () => {
  const kills = await expectSameEndAfterEachKill(async () => {
    const world = await openWorld();
    return { stack: world, plan: await world.plan(), stateOf: world.stateOf };
  });
  expect(kills).toBe(7);
});

test("the plan names the server and the new secrets, and the result's diff only what was made", async () => {
  const { clone } = await openWorld();
  const { plan, data } = await clone();
  expect(rowsOf(plan.data.steps)[2].title).toBe(
    "create application shop-staging on localhost at https://shop-staging.example.com",
  );
  expect(plan.data.warnings).toContain(
    "Generated anew for the copy: the databases' passwords, SESSION_SECRET.",
  );
  expect(rowsOf(data.diff).map(({ after }) => after)).toEqual([
    ...["staging", "db-staging", "shop-staging", "https://shop-staging.example.com"],
    [IP],
  ]);
});

test("it waits for a rate limit that it meets between two steps", async () => {
  const world = await openWorld();
  const plan = await world.plan();
  // Three attempts of one request are refused, which is more than the HTTP client repeats.
  const headers = { "retry-after": "1" };
  world.sim.inject({ kind: "reply", status: 429, headers, path: "/destinations", times: 3 });
  const result = await world.apply(plan);
  expect(result.outcome, result.message).toBe("ok");
  expect(world.sim.requests.filter(({ status }) => status === 429)).toHaveLength(3);
  expect(names(world.sim.state.databases)).toEqual(["db", "db-staging"]);
});

test("a data store behind production's domain, or in a file or a command, is not handed to the copy", async () => {
  const { sim, shop, plan } = await openWorld();
  // The copy's domain leads to the same server, and so to the same Redis.
  sim.addEnv(shop, { key: "QUEUE", value: "redis://shop.example.com:6379" });
  sim.addEnv(shop, { key: "CACHE", value: "redis://localhost:6379" });
  sim.addFile(shop, { mount_path: "/etc/jobs.yml", content: "store: mongodb://10.0.0.9/jobs" });
  expect((await plan()).data.warnings).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^Left unset: shop\/QUEUE, since it holds the address of a database[^;]*$/),
      "Not copied from shop: the mount at /etc/jobs.yml.",
    ]),
  );
  shop.start_command = "serve --queue amqp://10.0.0.9";
  expect((await plan()).message).toContain("holds the address of a database or a queue that is not copied");
});

test("undo deletes the copy, its record and its environment", async () => {
  const world = await openWorld();
  const before = world.stateOf();
  const result = await world.clone({ name: "demo", domain: "try.example.com" });
  expect(world.stateOf()).toMatchObject({
    records: ["shop", "try"],
    applications: [before.applications[0], ["shop-demo", "running", "https://try.example.com", "db-demo"]],
  });
  expect((await world.plan({ name: "demo" })).message).toContain("already has resources");

  const undone = await world.undo(result);
  expect(undone.outcome, undone.message).toBe("ok");
  expect(world.stateOf()).toEqual(before);
});

test("a copy that has come to hold production's URL is not started", async () => {
  const world = await openWorld();
  const { sim, database } = world;
  sim.inject({ kind: "reply", status: 403, body: { message: "No." }, mutating: true, skip: 3 });
  const { change } = await world.apply(await world.plan());
  sim.addEnv(sim.application("shop-staging"), { key: "OLD_URL", value: databaseUrl(database) });

  const resumed = await world.write("stack.resume_change", { change });
  expect(resumed.message).toContain("shop-staging/OLD_URL holds the address of the database db.");
  expect(
    [sim.application("shop-staging"), sim.database("db-staging")].flatMap((each) => sim.containersOf(each)),
  ).toEqual([]);
});

test("the caller can hand over a key on purpose, and choose what is copied", async () => {
  const world = await openWorld({ version: "4.1.0" });
  const { sim, shop } = world;
  sim.addEnv(shop, { key: "MAPS_KEY", value: "Mp4Sx9Qe2Rt7Yu1Io5Pa" });
  sim.addService({ name: "stats", applications: [{ name: "web", image: "umami" }] });
  const refused = await world.plan();
  expect(refused).toMatchObject({ reason: "unsupported", data: { only: ["shop", "db"] } });

  const variables = { MAPS_KEY: `{{apps/application/${shop.uuid}#env.MAPS_KEY}}` };
  const result = await world.clone({ only: ["shop"], variables, branch: "develop" });
  expect(result.plan.data.dangers.join()).toContain("Copies the secret");
  const created = rowsOf(result.data.diff).filter(({ field }) => field === "name");
  expect(created.map(({ after }) => after)).toEqual(["staging", "db-staging", "shop-staging"]);
  const copy = sim.application("shop-staging");
  expect([copy.git_branch, sim.env(copy, "MAPS_KEY").value]).toEqual(["develop", "Mp4Sx9Qe2Rt7Yu1Io5Pa"]);
});

test("each application keeps its source, on another server and below one domain", async () => {
  const { sim, shop, clone } = await openWorld();
  const other = sim.addServer({ name: "spare", ip: "203.0.113.20" });
  const github = sim.addGithubApp({ name: "deploys" });
  github.sim.repositories.push("example/shop");
  Object.assign(shop, { source_type: "App\\Models\\GithubApp", source_id: github.id });
  shop.fqdn += ",https://www.shop.example.com";
  const git = {
    git_repository: "git@git.example.net:team/wiki.git",
    private_key_id: sim.state.privateKeys[0].id,
  };
  sim.addApplication({ name: "wiki", fqdn: "https://docs.example.com/wiki", ...git });
  const inline = { build_pack: "dockerfile", dockerfile: "FROM nginx" };
  sim.addApplication({ name: "cron", ...inline, status: "exited:unhealthy" });

  await clone({ server: "spare", domain: "qa.example.com" });
  const copies = ["shop", "wiki", "cron"].map((name) => sim.application(`${name}-staging`));
  expect(copies).toMatchObject([
    { source_id: github.id, fqdn: "https://shop.qa.example.com" },
    { ...git, fqdn: "https://docs.qa.example.com/wiki" },
    { ...inline, fqdn: null, status: expect.stringMatching(/^exited/) },
  ]);
  expect(copies.map((copy) => copy.sim.server.name)).toEqual([other.name, other.name, other.name]);
});

describe("is refused before anything is made", () => {
  test.each([
    ["is in use by", { domain: "shop.example.com" }],
    ["Did you mean", { variables: { SESION_SECRET: "x" } }],
    ["It has: shop, db", { only: ["cart"] }],
    ["already has resources", { name: "production" }],
    [
      "Another application is named shop-staging",
      {},
      {},
      ({ sim }) =>
        sim.addApplication({
          name: "shop-staging",
          environment: sim.addProject({ name: "crm" }).environments[0],
        }),
    ],
    ["read:sensitive", {}, { abilities: ["read", "write", "deploy"] }],
    [
      "Move that into a variable",
      {},
      {},
      ({ shop, database }) => (shop.start_command = `serve --db ${database.uuid}`),
    ],
  ])("with: %s", async (message, args, options, arrange) => {
    const world = await openWorld(options);
    arrange?.(world);
    expect(await world.plan(args)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(message),
    });
  });
});
