import { expect, test } from "vitest";
import { stringify } from "yaml";
import { openPlatform } from "../../../../test/support/coolify-platform.ts";
import { POLL } from "../../../../test/support/scenario.ts";
import { openScenario, PLACEMENT, SHOP, SITE_IMAGE, SITE_URL } from "../../../../test/support/site.ts";
import { applicationTiming } from "../applications/timing.ts";
import { routeOf } from "../builders/request.ts";
import { databaseTiming } from "../databases/timing.ts";
import { serviceApplicationTiming, serviceDatabaseTiming, serviceTiming } from "../services/timing.ts";
import { storageTiming } from "../storages/timing.ts";

const UNSTORED = ["instant_deploy", "force_domain_override", "uuid", "id", "type"];
const PLACE = { name: "fresh", project_uuid: "content", server_uuid: "web-2" };
const VOLUME = { type: "persistent", name: "data", mount_path: "/d" };
const FILE = { type: "file", mount_path: "/a.ini", content: "a=1" };

test.each([
  ["/applications/{uuid}", applicationTiming],
  ["/databases/{uuid}", databaseTiming],
  ["/services/{uuid}", serviceTiming],
  ["/services/{uuid}/applications/{app_uuid}", serviceApplicationTiming],
  ["/services/{uuid}/databases/{database_uuid}", serviceDatabaseTiming],
  ...["application", "database", "service"].map((kind) => [
    `/${kind}s/{path_uuid}/storages`,
    storageTiming(kind),
  ]),
])("every field of %s has a timing", (path, table) => {
  const writable = Object.keys(routeOf(`PATCH ${path}`).body).filter((name) => !UNSTORED.includes(name));
  expect(Object.keys(table).sort()).toEqual(writable.sort());
});

test("a result says which fields are in effect and which await a deployment, and suggests that deployment", async () => {
  const { write, ref } = await openPlatform();
  const result = await write("update_application", {
    uuid: "shop",
    description: "x",
    limits_memory: "1g",
    gpu_count: "1",
  });
  for (const part of [
    "now: description.",
    "next deployment: limits_memory.",
    "until is_gpu_enabled is on: gpu_count.",
  ])
    expect(result.message).toContain(part);
  expect(result.next[0]).toEqual({ tool: "deploy", args: { targets: [ref("shop")] } });
  expect((await write("update_application", { uuid: "shop", description: "y" })).next).toMatchObject([
    { tool: "undo" },
  ]);
});

test("a start command asks for a rebuild, since the image holds it", async () => {
  const { run } = await openPlatform();
  const { next } = await run("update_application", { uuid: "shop", start_command: "node a.js" });
  expect(next[0]).toMatchObject({ tool: "deploy", args: { force: true } });
});

test.each([
  ["update_application", { uuid: "shop", github_app_uuid: "example-deploys" }, "4.5.0"],
  ["update_application", { uuid: "shop", health_check_return_code: 204 }, "HEALTHCHECK"],
  ["update_application", { uuid: "shop", dockerfile_location: "/Other" }, "build_pack dockerfile"],
  ["update_application", { uuid: "shop", is_static: true, ports_exposes: "4000" }, "port 80"],
  ["update_application", { uuid: "shop", noindex_domains: ["https://other.example.com"] }, "not among"],
  ["update_database", { uuid: "shop-db", name: "other", postgres_password: "other" }, "inside the database"],
  ["update_database", { uuid: "shop-db", postgres_db: "other" }, "inside the database"],
  [
    "update_database",
    { uuid: "cache", redis_password: "other", redis_conf: "requirepass x1" },
    "requirepass",
  ],
  [
    "update_service_application",
    { uuid: "analytics", app_uuid: "umami", image: "minio/minio", url: "s3.example.com" },
    "MINIO_SERVER_URL",
  ],
  ["create_postgresql_database", { ...PLACE, postgres_initdb_args: "--locale=C" }, "POSTGRES_INITDB_ARGS"],
  [
    "create_service_storage",
    { uuid: "analytics", resource_uuid: "umami", ...VOLUME },
    "coolify.update_service",
  ],
])("%s %j is refused with an alternative that works, and nothing is stored", async (id, args, way) => {
  const { write, writes } = await openPlatform();
  const { outcome, message } = await write(id, args);
  expect([outcome, message, writes()]).toEqual(["refused", expect.stringContaining(way), []]);
});

test.each([
  ["mysql", "mysql_password", "refused"],
  ["mariadb", "mariadb_root_password", "refused"],
  ["mongodb", "mongo_initdb_root_password", "refused"],
  ["clickhouse", "clickhouse_admin_password", "ok"],
  ["keydb", "keydb_password", "ok"],
  ["dragonfly", "dragonfly_password", "ok"],
])("a %s that has started takes %s: %s", async (engine, field, outcome) => {
  const { run, call, sim } = await openPlatform();
  await run(`create_${engine}_database`, { ...PLACE, instant_deploy: true });
  expect((await run("update_database", { uuid: "fresh", [field]: "another-one" })).outcome).toBe(outcome);
  await call("deploy", { targets: ["fresh"] });
  const given = JSON.stringify(sim.containersOf(sim.database("fresh"))[0].env).includes("another-one");
  expect(given).toBe(outcome === "ok");
});

test("a database that runs before its status says so keeps its password", async () => {
  const { run, call, sim } = await openPlatform({ statusLagMs: 600_000 });
  await run("create_postgresql_database", PLACE);
  await call("control", { targets: ["fresh"], action: "start", wait: 0 });
  await expect.poll(() => sim.containersOf(sim.database("fresh")), POLL).toHaveLength(1);
  expect((await run("update_database", { uuid: "fresh", postgres_password: "other" })).outcome).toBe(
    "refused",
  );
});

test("a password that was changed inside the database can be recorded, with a plan", async () => {
  const { write, finish, undo } = await openPlatform();
  const plan = await write("update_database", {
    uuid: "shop-db",
    postgres_password: "rotated",
    as_given: true,
  });
  const result = await finish(plan);
  expect([plan.outcome, result.message]).toEqual(["planned", expect.stringContaining("Only stored")]);
  expect((await undo(result)).outcome).toBe("ok");
});

test("is_static shows the port that it sets, and undo routes the earlier one", async () => {
  const { createFromGit, write, call, page, sim } = await openScenario();
  const shop = await createFromGit();
  const result = await write("coolify.update_application", { uuid: "shop", is_static: true });
  expect(result.data.diff.rows).toContainEqual(["ports_exposes", "3000", "80"]);
  await call("deploy", SHOP);
  expect(await page()).toContain("site");
  await call("undo", { change: result.change });
  await call("deploy", SHOP);
  expect([(await sim.exec(shop, "printenv PORT")).output.trim(), await page()]).toEqual([
    "3000",
    expect.stringContaining("site"),
  ]);
});

test("a compose application has only the domains that are routed, and they can all be taken away", async () => {
  const { sim, run, write, call, update, page } = await openScenario();
  sim.state.composeFiles["example/shop"] = stringify({ services: { web: { image: `${SITE_IMAGE}:2.0` } } });
  const source = {
    git_repository: "https://github.com/example/shop",
    git_branch: "main",
    build_pack: "dockercompose",
  };
  const created = await run("create_public_application", { ...PLACEMENT, ...source, name: "shop" });
  expect([created.data.domains ?? [], sim.application("shop").fqdn]).toEqual([[], null]);
  await call("deploy", SHOP);
  const deployed = async () => (await call("deploy", SHOP)) && page();
  const web = { name: "web", domain: `${SITE_URL}:3000` };

  await update({ docker_compose_domains: [web] });
  const redirected = await update({ docker_compose_domains: [{ ...web, redirect: "www" }] });
  expect(await deployed()).toBe(302);
  await update({ docker_compose_domains: [web] });
  await call("undo", { change: redirected.change });
  expect(await deployed()).toBe("site 2.0");
  await update({ docker_compose_domains: [] });
  expect(await deployed()).toBe(404);

  const stray = { docker_compose_domains: [{ ...web, name: "api" }] };
  for (const fields of [stray, { redirect: "www" }, { ports_exposes: "3000" }, { limits_memory: "1g" }])
    expect((await write("coolify.update_application", { uuid: "shop", ...fields })).outcome).toBe("refused");
  expect((await write("coolify.create_application_storage", { uuid: "shop", ...FILE })).outcome).toBe(
    "refused",
  );
});

test("a service's file is changed by the calls that the refusals suggest", async () => {
  const { sim, run, write, call } = await openScenario();
  const composeWith = (content) => {
    const volumes = [{ type: "bind", source: "./a.ini", target: "/a.ini", content }];
    return { docker_compose_raw: stringify({ services: { web: { image: `${SITE_IMAGE}:2.0`, volumes } } }) };
  };
  await run("create_service", { ...PLACEMENT, name: "shop", ...composeWith("a=1") });
  const edit = await write("coolify.update_service_storage", {
    path_uuid: "shop",
    uuid: "/a.ini",
    content: "a=2",
  });
  const again = await write("coolify.update_service", { uuid: "shop", ...composeWith("a=2") });
  expect([edit.outcome, again.outcome]).toEqual(["refused", "refused"]);

  await run("delete_service_storage", { uuid: "shop", storage_uuid: "/a.ini" });
  await run("update_service", { uuid: "shop", ...composeWith("a=2") });
  await call("deploy", SHOP);
  await expect.poll(async () => (await sim.exec(sim.service("shop"), "cat /a.ini")).output, POLL).toBe("a=2");
});

test("content that only the record has is delivered, and a replacement that fails halfway is undone", async () => {
  const { sim, createFromImage, run, write, apply, call, undo } = await openScenario();
  await createFromImage("2.0");
  await run("create_application_storage", { uuid: "shop", ...FILE });
  const shop = sim.application("shop");
  const deployed = async () => (await call("deploy", SHOP)) && (await sim.exec(shop, "cat /a.ini")).output;
  const edit = (content) =>
    write("coolify.update_application_storage", { path_uuid: "shop", uuid: "/a.ini", content });
  shop.sim.storages[0].content = "a=2";
  await apply(await edit("a=2"));
  expect(await deployed()).toBe("a=2");

  sim.inject({ kind: "reply", method: "POST", path: "/storages", status: 422, body: { message: "No." } });
  const broken = await apply(await edit("a=3"));
  expect(broken).toMatchObject({ outcome: "failed", undoable: true });
  expect((await undo(broken)).outcome).toBe("ok");
  expect(await deployed()).toBe("a=2");
});

test("a file is not mounted into ClickHouse, where it would take the data volume's place", async () => {
  const { run, write } = await openPlatform();
  await run("create_clickhouse_database", PLACE);
  expect((await write("create_database_storage", { uuid: "fresh", ...FILE })).message).toContain(
    "data volume",
  );
});

test("later releases: host_path is refused with a workaround, and a hidden command names the ability", async () => {
  const { write, run } = await openPlatform({ version: "4.5.2", abilities: ["read", "write"] });
  const mount = await write("create_application_storage", { uuid: "shop", ...VOLUME, host_path: "/srv/d" });
  expect([mount.outcome, mount.message]).toEqual(["refused", expect.stringContaining("fs_path")]);
  expect(await run("update_application", { uuid: "shop", build_command: "make" })).toMatchObject({
    outcome: "accepted",
    undoable: false,
    message: expect.stringContaining("read:sensitive"),
  });
});

test("from 4.3.15 a service's domain keeps its port through a change and its undo", async () => {
  const { run, undo, read } = await openPlatform({ version: "4.3.15" });
  const urls = (url) => ({ uuid: "analytics", urls: [{ name: "umami", url }] });
  await run("update_service", urls("https://a.example.com:3000"));
  const result = await run("update_service", urls("https://b.example.com:4000"));
  expect([result.outcome, (await undo(result)).outcome]).toEqual(["ok", "ok"]);
  const { data } = await read("get_service_application", { uuid: "analytics", app_uuid: "umami" });
  expect(JSON.stringify(data)).toContain("https://a.example.com:3000");
});

test.each([
  ["postgresql", "postgres_conf", "max_connections = 7"],
  ["mysql", "mysql_conf", "[mysqld]\nmax_connections = 7"],
  ["mariadb", "mariadb_conf", "[mysqld]\nmax_connections = 7"],
  ["mongodb", "mongo_conf", "net:\n  maxIncomingConnections: 7"],
  ["redis", "redis_conf", "maxclients 7"],
  ["keydb", "keydb_conf", "maxclients 7"],
])(
  "the configuration of %s is taken away by undo after a start, and by null",
  async (engine, field, text) => {
    const { run, undo, call, sim } = await openPlatform();
    await run(`create_${engine}_database`, PLACE);
    const set = (value) => run("update_database", { uuid: "fresh", [field]: value });
    const stored = () => sim.database("fresh").sim.engineColumns[field];
    const first = await set(text);
    await call("deploy", { targets: ["fresh"] });
    expect([(await undo(first)).outcome, stored()]).toEqual(["ok", expect.not.stringContaining("7")]);
    await set(text);
    expect([(await set(null)).outcome, stored()]).toEqual(["ok", expect.not.stringContaining("7")]);
    // Without a file, Coolify turns the append-only log on.
    expect(stored().includes("appendonly yes")).toBe(["redis", "keydb"].includes(engine));
  },
);

test.each(["redis", "keydb", "dragonfly"])(
  "a password that would break the command of %s is refused",
  async (engine) => {
    const { run } = await openPlatform();
    const broken = { [`${engine}_password`]: "pass(word)1" };
    const refusal = { outcome: "refused", message: expect.stringContaining("command line") };
    expect(await run(`create_${engine}_database`, { ...PLACE, ...broken })).toMatchObject(refusal);
    await run(`create_${engine}_database`, PLACE);
    expect(await run("update_database", { uuid: "fresh", ...broken })).toMatchObject(refusal);
  },
);

test("a file that got new ids by its edits is undone step by step, back to its creation", async () => {
  const { run, undo, sim } = await openPlatform();
  const files = () => sim.application("worker").sim.storages.filter(({ content }) => content);
  const edit = (fields) =>
    run("update_application_storage", { path_uuid: "worker", uuid: files()[0].uuid, ...fields });
  const changes = [
    await run("create_application_storage", { uuid: "worker", ...FILE }),
    await edit({ mount_path: "/b.ini" }),
    await edit({ content: "a=2" }),
    await edit({ content: "a=3" }),
  ];
  expect(changes.at(-1).data.uuid).toBe(files()[0].uuid);
  for (const change of changes.toReversed()) expect((await undo(change)).outcome).toBe("ok");
  expect(files()).toEqual([]);
});

test("a file's plan says that its last line break is lost, and that a placeholder cannot bring it back", async () => {
  const { write, sim } = await openPlatform();
  const created = await write("create_application_storage", { uuid: "worker", ...FILE, content: "a=1\n" });
  sim.addFile(sim.application("worker"), { mount_path: "/a.bin", content: "[binary file]" });
  const edited = await write("update_application_storage", {
    path_uuid: "worker",
    uuid: "/a.bin",
    content: "a\n",
  });
  for (const plan of [created, edited]) expect(JSON.stringify(plan)).toContain("trims");
  expect(edited.undoable).toBe(false);
});

test("a configuration that switches Redis's append-only log says what that loses, also as an undo", async () => {
  const { write, finish, call } = await openPlatform();
  const plan = await write("update_database", { uuid: "cache", redis_conf: "maxmemory 1gb" });
  expect(JSON.stringify(plan.data.dangers)).toContain("turns the append-only log off");
  const back = await call("undo", { change: (await finish(plan)).change });
  expect([back.outcome, JSON.stringify(back.data)]).toEqual([
    "planned",
    expect.stringContaining("CONFIG SET"),
  ]);
});

test("a replaced file keeps its preview setting, also through an undo after that was not set again", async () => {
  const { run, undo, sim } = await openPlatform();
  const edit = (fields) =>
    run("update_application_storage", { path_uuid: "worker", uuid: "/a.ini", ...fields });
  await run("create_application_storage", { uuid: "worker", ...FILE });
  await edit({ is_preview_suffix_enabled: false });
  sim.inject({ kind: "reply", method: "PATCH", path: "/storages", status: 500 });
  const broken = await edit({ content: "a=2" });
  expect([broken.outcome, (await undo(broken)).outcome]).toEqual(["failed", "ok"]);
  expect(sim.application("worker").sim.storages.at(-1)).toMatchObject({
    content: "a=1",
    is_preview_suffix_enabled: false,
  });
});

test("from 4.5.0 an application takes another GitHub app, and Redis still gets its password", async () => {
  const { run, call, sim } = await openPlatform({ version: "4.5.0" }, ["github"]);
  await run("update_application", { uuid: "shop", github_app_uuid: "hub" });
  expect(sim.application("shop").source_id).toBe(sim.state.githubApps.find(({ name }) => name === "hub").id);
  await run("create_redis_database", PLACE);
  expect((await run("update_database", { uuid: "fresh", redis_password: "another-one" })).outcome).toBe("ok");
  await call("deploy", { targets: ["fresh"] });
  expect((await sim.exec(sim.database("fresh"), "redis-cli -a another-one ping")).output).toContain("PONG");
});
