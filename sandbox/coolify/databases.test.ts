import { describe, expect, it } from "vitest";
import type { CoolifyOptions } from "./index.ts";
import { ENGINE_NAMES } from "./model/engines.ts";
import { type Row, STEP_MS, setUp } from "./test-client.ts";

async function withDatabase(engine: string, fields: Row = {}, options: CoolifyOptions = {}) {
  const client = await setUp({ seedData: "empty", ...options });
  const { sim, create } = client;
  const path = await create(`/databases/${engine}`, { name: "db", instant_deploy: true, ...fields });
  sim.settle();
  const database = sim.database("db");
  const host = sim.hostOf(database.sim.server);
  return { ...client, path, database, host, container: () => sim.containersOf(database)[0] };
}

describe("a database's container", () => {
  it.each(ENGINE_NAMES.filter((engine) => engine !== "sqlite"))(
    "of %s has the stored password, and goes with its volumes",
    async (engine) => {
      const { sim, get, send, path, database, host, container } = await withDatabase(engine);
      const { status, internal_db_url, started_at } = await get(path);
      expect([status, started_at, container()?.name]).toEqual(["running:healthy", null, database.uuid]);
      expect(Object.values(container()?.env ?? {})).toContain(new URL(String(internal_db_url)).password);
      expect(host.volumes()).toHaveLength(engine === "mongodb" ? 2 : 1);
      await send(`DELETE ${path}`);
      expect([sim.containersOf(database), host.volumes()]).toEqual([[], []]);
    },
  );

  it("reads as stopped after a restart, until the next check", async () => {
    const { sim, call, get, path, container } = await withDatabase("redis", {}, { statusLagMs: 9 * STEP_MS });
    await call(`POST ${path}/restart`);
    sim.advance(2 * STEP_MS);
    expect([(await get(path)).status, container()?.state]).toEqual(["exited:unhealthy", "running"]);
  });

  it("is made anew by a deployment, and not by a PATCH that asks for one", async () => {
    const { get, send, path, database, container } = await withDatabase("postgresql");
    const before = container()?.startedAt;
    await send(`PATCH ${path}`, { image: "postgres:17", instant_deploy: true });
    expect(container()).toMatchObject({ image: "postgres:16-alpine", startedAt: before });
    await send(`POST /deploy?uuid=${database.uuid}`);
    expect([container()?.image, (await get(path)).started_at]).toEqual(["postgres:17", expect.any(String)]);
  });

  it("lacks a variable of Coolify's that one of the user's mentions", async () => {
    const { send, path, container } = await withDatabase("mysql");
    await send(`POST ${path}/envs`, { key: "NOTE", value: "see MYSQL_USER" });
    await send(`POST ${path}/restart`);
    expect(container()?.env).toHaveProperty("MYSQL_DATABASE");
    expect(container()?.env).not.toHaveProperty("MYSQL_USER");
  });

  it("gets a mounted file as it was created, whatever the row says later", async () => {
    const { sim, send, path, database } = await withDatabase("postgresql");
    const { uuid } = await send(`POST ${path}/storages`, {
      type: "file",
      mount_path: "/a.conf",
      content: "one",
    });
    await send(`PATCH ${path}/storages`, { type: "file", uuid, content: "two" });
    await send(`POST ${path}/restart`);
    expect((await sim.exec(database, "cat /a.conf")).output).toBe("one");
  });
});

it("moves the public port only at the next start", async () => {
  const { send, path, database, host } = await withDatabase("postgresql");
  const proxy = () => host.containers().find(({ name }) => name === `${database.uuid}-proxy`);
  const listens = () => host.readFile(`/data/coolify/databases/${database.uuid}/proxy/nginx.conf`);
  await send(`PATCH ${path}`, { is_public: true, public_port: 5433 });
  await send(`PATCH ${path}`, { public_port: 5434 });
  expect([proxy()?.state, listens()]).toEqual(["running", expect.stringContaining("listen 5433")]);
  await send(`POST ${path}/restart`);
  expect(listens()).toContain("listen 5434");
  await send(`PATCH ${path}`, { is_public: false });
  expect(proxy()).toBeUndefined();
});

it.each([
  ["4.3.11", 200],
  ["4.4.0", 400],
])("in %s, the logs of a stopped database beside another engine's give %i", async (version, status) => {
  const { call, create } = await withDatabase("redis", {}, { version });
  expect((await call(`GET ${await create("/databases/postgresql")}/logs`)).status).toBe(status);
});

it.each([
  ["4.4.9", "first"],
  ["4.5.0", "second"],
])("in %s, a PATCH of redis_password leaves the %s", async (version, kept) => {
  const { get, send, path } = await withDatabase("redis", { redis_password: "first" }, { version });
  await send(`PATCH ${path}`, { redis_password: "second" });
  const row = await get(path);
  expect([row.redis_password, row.internal_db_url]).toEqual([
    undefined,
    expect.stringContaining(`:${kept}@`),
  ]);
});

it.each([
  ["4.3.21", 201],
  ["4.3.22", 422],
])("in %s, a volume with a host_path gives %i", async (version, status) => {
  const { call, path } = await withDatabase("redis", {}, { version });
  const volume = { type: "persistent", name: "more", mount_path: "/more", host_path: "/srv/more" };
  expect((await call(`POST ${path}/storages`, volume)).status).toBe(status);
});

it.each([
  ["4.5.1", "maxmemory 1gb"],
  ["4.5.2", undefined],
])("in %s, a token without read:sensitive sees redis_conf as %s", async (version, shown) => {
  const redis_conf = Buffer.from("maxmemory 1gb").toString("base64");
  const { sim, get, path } = await withDatabase("redis", { redis_conf }, { version });
  expect((await get(path, sim.createToken(["read"]))).redis_conf).toBe(shown);
});

it("dumps each named database in an execution of its own, and fails on one that is missing", async () => {
  const { get, send, path } = await withDatabase("postgresql");
  await send(`POST ${path}/backups`, {
    frequency: "daily",
    databases_to_backup: "postgres, b",
    backup_now: true,
  });
  const executions = [
    { database_name: "b", status: "failed", message: expect.stringContaining("does not exist") },
    { status: "success", filename: expect.stringMatching(/\/db-\w+\/pg-dump-postgres-\d+\.dmp$/) },
  ];
  expect(await get(`${path}/backups`)).toMatchObject([{ executions }]);
});

it("turns save_s3 on unless it is sent, and drops a run during another", async () => {
  const { sim, call, get, path } = await withDatabase("postgresql");
  const { uuid } = (await call(`POST ${path}/backups`, { frequency: "daily", backup_now: true })).body;
  await call(`PATCH ${path}/backups/${uuid}`, { backup_now: true });
  expect(await get(`${path}/backups`)).toMatchObject([{ save_s3: true, databases_to_backup: "postgres" }]);
  sim.settle();
  const executions = [{ status: "success", message: expect.stringContaining("S3 upload failed") }];
  expect(await get(`${path}/backups`)).toMatchObject([{ save_s3: false, executions }]);
});

it.each([
  [{ database_backup_retention_days_locally: 1 }, 1],
  [{ database_backup_retention_max_storage_locally: 0.01 }, 2],
])("keeps of dumps two days apart, with %j, %i", async (limit, kept) => {
  const { sim, send, path, database } = await withDatabase("postgresql");
  const { uuid } = await send(`POST ${path}/backups`, { frequency: "daily", save_s3: false, ...limit });
  for (const _ of [1, 2, 3]) {
    sim.advance(2 * 86_400_000);
    await send(`PATCH ${path}/backups/${uuid}`, { backup_now: true });
  }
  expect(database.sim.backups[0]?.executions).toHaveLength(kept);
});

it("reads as stopped for up to five checks after a restart that fell between two", async () => {
  const lag = 20 * STEP_MS;
  const { sim, call, get, path } = await withDatabase("redis", {}, { statusLagMs: lag });
  await call(`POST ${path}/restart`);
  sim.advance(2 * lag);
  expect((await get(path)).status).toBe("exited:unhealthy");
  sim.advance(3 * lag);
  expect((await get(path)).status).toBe("running:healthy");
});

it("still reads as running, over SSH, while another engine's database of its number is there", async () => {
  const { sim, create, database, host } = await withDatabase("redis");
  await create("/databases/postgresql", { instant_deploy: true });
  database.sim.server.settings.is_sentinel_enabled = false;
  host.remove(database.uuid);
  sim.settle();
  expect(database.status).toBe("running:healthy");
});

it("refuses values out of bounds on a PATCH, and is laxer on a create", async () => {
  const { sim, call, get, placement, path, database } = await withDatabase("mongodb", { limits_cpus: 2 });
  for (const body of [
    { mongo_conf: null },
    { mongo_initdb_root_password: "x".repeat(129) },
    { name: "x".repeat(256) },
    { public_port_timeout: 0 },
    { health_check_start_period: -1 },
  ]) {
    expect((await call(`PATCH ${path}`, body)).status).toBe(422);
  }
  for (const body of [{ databases_to_backup: "a;b" }, { database_backup_retention_days_s3: -1 }]) {
    expect((await call(`POST ${path}/backups`, { frequency: "daily", ...body })).status).toBe(422);
  }
  expect((await call("POST /databases/redis", { ...placement(), environment_name: "none" })).status).toBe(
    422,
  );
  expect((await get(path)).limits_cpus).toBe("2");
  const script = await sim.exec(database, "cat /docker-entrypoint-initdb.d/01-default-database.js");
  expect(script.output).toContain(database.sim.password);
});

it("looks as if it was last online before it was made, until it has run", async () => {
  const { create, get } = await setUp({ seedData: "empty" });
  const { last_online_at, created_at } = await get(await create("/databases/redis"));
  expect(Date.parse(`${last_online_at}Z`)).toBeLessThan(Date.parse(String(created_at)));
});

it("calls a backup a success when its upload failed", async () => {
  const { sim, get, send, path } = await withDatabase("postgresql");
  const s3_storage_uuid = sim.addS3Storage({ sim: { failure: "Access denied" } }).uuid;
  const schedule = { frequency: "daily", save_s3: true, s3_storage_uuid, backup_now: true };
  const { uuid } = await send(`POST ${path}/backups`, schedule);
  const { executions } = await get<{ executions: Row[] }>(`${path}/backups/${uuid}/executions`);
  expect(executions).toMatchObject([
    { status: "success", message: "Warning: S3 upload failed: Access denied" },
  ]);
  expect(executions[0]).not.toHaveProperty("s3_uploaded");
  expect(await get(`${path}/backups`)).toMatchObject([{ executions: [{ s3_uploaded: false }] }]);
});

it("lists backup schedules newest first", async () => {
  const { sim, get, send, path } = await withDatabase("postgresql");
  await send(`POST ${path}/backups`, { frequency: "daily", backup_now: null });
  sim.advance(1000);
  await send(`POST ${path}/backups`, { frequency: "hourly" });
  const newestFirst = [{ frequency: "hourly" }, { frequency: "daily" }];
  expect(await get(`${path}/backups`)).toMatchObject(newestFirst);
  expect(await get("/databases")).toMatchObject([{ backup_configs: newestFirst }]);
});

it("takes the port 0, and drops an application's fields from a PATCH", async () => {
  const { call, send, path, database } = await withDatabase("postgresql", { public_port: 0 });
  await send(`PATCH ${path}`, { description: "x", tags: ["ab"], server_uuid: "other" });
  expect([database.description, database.sim.tags]).toEqual(["x", []]);
  const { uuid } = await send(`POST ${path}/backups`, { frequency: "daily" });
  await send(`PATCH ${path}/backups/${uuid}`, { enabled: false, is_gzip_enabled: true });
  expect((await call(`PATCH ${path}`, { colour: "red" })).status).toBe(422);
});

describe("a storage", () => {
  it("cannot be made twice, nor moved onto another", async () => {
    const { call, send, path, database, host } = await withDatabase("postgresql");
    const file = { type: "file", mount_path: "/a.conf", content: "1" };
    const volume = { type: "persistent", name: "more", mount_path: "more" };
    const { fs_path } = await send(`POST ${path}/storages`, file);
    expect((await send(`POST ${path}/storages`, volume)).mount_path).toBe("/more");
    const { uuid } = await send(`POST ${path}/storages`, { ...file, mount_path: "/b.conf" });
    const replies = [
      await call(`POST ${path}/storages`, { ...file, mount_path: "//a.conf", content: "2" }),
      await call(`POST ${path}/storages`, { ...volume, mount_path: "/other" }),
      await call(`PATCH ${path}/storages`, { ...file, uuid }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([500, 500, 500]);
    expect([host.readFile(String(fs_path)), database.sim.storages.length]).toEqual(["1", 4]);
  });

  it.each([
    [{ type: "file", mount_path: "/etc/../a" }, 422],
    [{ type: "file", mount_path: "/a;b" }, 422],
    [{ type: "file", mount_path: "/a", is_host_file: true, fs_path: "etc/a" }, 422],
    [{ type: "file", mount_path: "/a;b", is_directory: true, fs_path: "/srv" }, 500],
    [{ type: "persistent", mount_path: "/a", name: "a", host_path: "srv" }, 422],
  ])("%j is answered with %i", async (storage, status) => {
    const { call, path } = await withDatabase("postgresql", {}, { version: "4.3.11" });
    expect((await call(`POST ${path}/storages`, storage)).status).toBe(status);
  });
});
