import { describe, expect, it } from "vitest";
import { type Row, setUp } from "./test-client.ts";

async function setUpPlaced() {
  const client = await setUp();
  const placement = {
    project_uuid: client.sim.project("webshop").uuid,
    server_uuid: client.sim.server("web-1").uuid,
    environment_name: "production",
  };
  const create = (path: string, body: Row) => client.call(`POST ${path}`, { ...placement, ...body });
  return { ...client, create };
}

describe("databases and services", () => {
  it("creates a stopped database, gives its password away, and drops a portless is_public", async () => {
    const { get, create } = await setUpPlaced();
    expect((await create("/databases/redis", { postgres_db: "x" })).body.errors).toEqual(["postgres_db"]);
    expect((await create("/databases/redis", { redis_conf: "not base64" })).status).toBe(422);
    const sent = {
      postgres_user: "app",
      postgres_password: "pw",
      postgres_conf: btoa("a = 1"),
      is_public: true,
    };
    const { uuid, internal_db_url } = (await create("/databases/postgresql", sent)).body;
    expect(internal_db_url).toBe(`postgres://app:pw@${uuid}:5432/postgres`);
    expect(await get(`/databases/${uuid}`)).toMatchObject({
      status: "exited:unhealthy",
      is_public: false,
      postgres_conf: "a = 1",
    });
  });

  it("undoes a service create on a taken domain, but keeps half of a PATCH", async () => {
    const { sim, call, get, create } = await setUpPlaced();
    const urls = [{ name: "ghost", url: "https://shop.example.com" }];
    expect((await create("/services", { type: "ghost", urls })).status).toBe(409);
    expect(sim.state.services).toHaveLength(1);
    expect((await create("/services", { docker_compose_raw: btoa("a: [") })).status).toBe(500);

    const { uuid, domains } = (await create("/services", { type: "ghost" })).body;
    expect(domains).toEqual([`https://ghost-${uuid}.web-1.example.com:2368`]);
    expect((await call(`PATCH /services/${uuid}`, { name: "news", urls })).status).toBe(409);
    expect(await get(`/services/${uuid}`)).toMatchObject({
      name: "news",
      status: "exited",
      databases: [{ name: "mysql" }],
    });
    const { storages } = sim.service("news").sim;
    expect((await call(`DELETE /services/${uuid}/storages/${storages[0]?.uuid}`)).status).toBe(422);
  });

  it("stops the source while a clone's volumes are copied", async () => {
    const { sim, call } = await setUp();
    const source = sim.database("shop-db");
    const destination_uuid = source.sim.destination.uuid;
    await call(`POST /databases/${source.uuid}/clone`, {
      destination_uuid,
      name: "copy",
      clone_volumes: true,
    });
    sim.advance(3 * sim.state.stepMs);
    expect(source.status).toBe("exited:unhealthy");
    sim.settle();
    expect(source.status).toBe("running:healthy");
    expect(sim.database("copy").sim).toMatchObject({
      password: source.sim.password,
      backups: [{ executions: [] }],
    });
  });

  it("keeps a schedule, without its off-site copy, when the S3 storage goes", async () => {
    const { sim, call, get } = await setUp();
    const database = sim.addDatabase({ name: "orders" });
    database.sim.backupFailure = "No space left on device";
    const s3_storage_uuid = sim.state.s3Storages[0]?.uuid;
    const path = `/databases/${database.uuid}/backups`;
    await call(`POST ${path}`, { frequency: "daily", save_s3: true, s3_storage_uuid, backup_now: true });
    await call(`DELETE /s3-storages/${s3_storage_uuid}`);
    sim.settle();
    expect(await get(path)).toMatchObject([{ save_s3: false, executions: [{ status: "failed" }] }]);
  });
});

it("runs a task in the background, and overflows on a long command", async () => {
  const { sim, call, get } = await setUp();
  const api = sim.application("api");
  api.sim.exec = (command) => ({ output: `${command}: not found`, status: "failed" });
  const path = `/applications/${api.uuid}/scheduled-tasks`;
  const task = { name: "job", command: "migrate", frequency: "daily" };
  expect((await call(`POST ${path}`, { ...task, command: "x".repeat(256) })).status).toBe(500);
  const { uuid } = (await call(`POST ${path}`, task)).body;
  await call(`POST ${path}/${uuid}/execute`);
  expect(await get(`${path}/${uuid}/executions`)).toEqual([]);
  sim.settle();
  expect(await get(`${path}/${uuid}/executions`)).toMatchObject([
    { status: "failed", message: "migrate: not found" },
  ]);
});

it("resolves a shared variable only within its own project", async () => {
  const { sim, call, get } = await setUp();
  await call(`POST /projects/${sim.project("webshop").uuid}/envs`, { key: "A", value: "shared" });
  const resolved = async (name: string) => {
    const application = sim.application(name);
    sim.addEnv(application, { key: "A", value: "{{project.A}}" });
    return (await get<Row[]>(`/applications/${application.uuid}/envs`)).find(({ key }) => key === "A")
      ?.real_value;
  };
  expect([await resolved("shop"), await resolved("blog")]).toEqual(["shared", "{{project.A}}"]);
});

describe("servers and the instance", () => {
  it("keeps the old verdict until a validation ends", async () => {
    const { sim, call } = await setUp();
    const server = sim.server("web-2");
    server.sim.host = "no_docker";
    await call(`POST /servers/${server.uuid}/validate`);
    expect(server.settings.is_usable).toBe(true);
    sim.settle();
    expect(server.settings).toMatchObject({ is_reachable: true, is_usable: false });
    await call(`POST /servers/${server.uuid}/validate`, { install: true });
    sim.settle();
    expect([server.settings.is_usable, server.validation_logs]).toEqual([true, null]);
  });

  it("takes every resource and its volumes with a forced delete", async () => {
    const { sim, call } = await setUp();
    const line = `DELETE /servers/${sim.server("web-2").uuid}`;
    expect((await call(line)).status).toBe(400);
    await call(`${line}?force=true`);
    expect(sim.state.deletions).toMatchObject(Array(3).fill({ delete_volumes: true }));
  });

  it("can answer 500 after buying a machine", async () => {
    const { sim, call } = await setUp();
    const token = sim.addCloudToken({ sim: { behaviour: "fails_after_purchase" } });
    const { status } = await call("POST /servers/hetzner", {
      cloud_provider_token_uuid: token.uuid,
      private_key_uuid: sim.state.privateKeys[0]?.uuid,
      location: "fsn1",
      server_type: "cx23",
      image: 114_690_387,
    });
    expect([status, sim.state.purchases.length, sim.state.servers.length]).toEqual([500, 1, 2]);
  });

  it.each([
    ["4.1.2", "GET", "POST", 404],
    ["4.2.0", "POST", "GET", 405],
  ])("on %s turns the API back on with a %s only", async (version, method, other, refusal) => {
    const { sim, call } = await setUp({ version });
    await call(`${method} /disable`);
    expect((await call("GET /version")).status).toBe(403);
    expect((await call(`${other} /enable`)).status).toBe(refusal);
    expect(
      (await call(`${method} /enable`, undefined, sim.createToken(["write"], { teamId: 3 }))).status,
    ).toBe(403);
    await call(`${method} /enable`);
    expect((await call("GET /version")).status).toBe(200);
  });

  it("shows the team's credentials to a sensitive token only", async () => {
    const { sim, call } = await setUp();
    const { state } = sim;
    const secrets = {
      "/security/keys": state.privateKeys[0]?.private_key.split("\n")[1],
      "/s3-storages": state.s3Storages[0]?.secret,
      "/cloud-tokens": state.cloudTokens[0]?.token,
      "/cloud-init-scripts": "fail2ban",
      "/github-apps": state.githubApps[0]?.client_secret,
      "/notifications/slack": state.notifications.slack.slack_webhook_url,
      "/team/envs": state.sharedVariables[0]?.value,
      [`/servers/${sim.server("web-1").uuid}/sentinel`]: sim.server("web-1").settings.sentinel_token,
      [`/applications/${sim.application("docs").uuid}/storages`]: "User-agent",
    };
    const plain = sim.createToken(["read"]);
    for (const [path, secret] of Object.entries(secrets)) {
      expect((await call(`GET ${path}`)).text).toContain(secret);
      expect((await call(`GET ${path}`, undefined, plain)).text).not.toContain(secret);
    }
  });
});
