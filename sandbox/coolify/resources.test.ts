import { describe, expect, it } from "vitest";
import { checkRequests, specPath } from "../kit/spec-check.ts";
import { COOLIFY_SPEC_FILE, coolifyCorrections } from "./spec-corrections.ts";
import { type Row, setUp } from "./test-client.ts";

async function setUpCreates() {
  const client = await setUp();
  const { projects, servers } = client.sim.state;
  const placement = {
    project_uuid: projects[0]?.uuid,
    server_uuid: servers[0]?.uuid,
    environment_name: "production",
  };
  const create = (variant: string, body: Row) =>
    client.call(`POST /applications/${variant}`, { ...placement, ...body });
  return { ...client, create };
}

describe("applications", () => {
  const git = {
    git_repository: "https://github.com/example/shop",
    git_branch: "main",
    build_pack: "nixpacks",
  };

  it.each([
    ["public", git, { git_repository: "example/shop" }],
    ["dockerfile", { dockerfile: btoa("EXPOSE 9000"), ports_exposes: "9000" }, { ports_exposes: "80" }],
    ["dockerimage", { docker_registry_image_name: "nginx:1.27" }, { docker_registry_image_tag: "1.27" }],
  ])("normalises a %s create", async (variant, body, stored) => {
    const { get, create } = await setUpCreates();
    const { uuid, domains } = (await create(variant, body)).body;
    expect(domains).toBe(`https://${uuid}.web-1.example.com`);
    expect(await get(`/applications/${uuid}`)).toMatchObject({ ...stored, status: "exited:unhealthy" });
  });

  it("refuses a taken domain, a stray query parameter and an ambiguous destination", async () => {
    const { sim, create } = await setUpCreates();
    const taken = { ...git, domains: "https://shop.example.com/" };
    expect((await create("public", taken)).body.conflicts).toMatchObject([{ resource_name: "shop" }]);
    expect((await create("public", { ...taken, force_domain_override: true })).status).toBe(201);
    expect((await create("public?page=1", git)).status).toBe(422);
    sim.addDestination(sim.server("web-1"), "second");
    expect((await create("public", git)).status).toBe(400);
  });

  it.skipIf(!specPath(COOLIFY_SPEC_FILE))(
    "takes a create that the corrected OpenAPI file allows",
    async () => {
      const { sim, create } = await setUpCreates();
      await create("private-github-app", { ...git, github_app_uuid: sim.state.githubApps[0]?.uuid });
      await create("private-deploy-key", { ...git, private_key_uuid: sim.state.privateKeys[0]?.uuid });
      expect(sim.requests.map(({ status }) => status)).toEqual([201, 201]);
      expect(checkRequests(specPath(COOLIFY_SPEC_FILE) ?? "", sim.requests, coolifyCorrections)).toEqual([]);
    },
  );

  it("reads a PATCH back under other names", async () => {
    const { sim, call, get } = await setUp();
    const path = `/applications/${sim.application("blog").uuid}`;
    expect((await call(`PATCH ${path}`, {})).body.error).toBe("Empty JSON.");
    expect((await call(`PATCH ${path}`, { fqdn: "https://a.example.com" })).status).toBe(422);
    expect((await call(`PATCH ${path}`, { build_command: "make; make test" })).status).toBe(422);
    await call(`PATCH ${path}`, { domains: "https://a.example.com", use_build_server: true });
    expect(await get(path)).toMatchObject({
      fqdn: "https://a.example.com",
      settings: { is_build_server_enabled: true },
    });
  });

  it("deletes in the background, with every flag true unless sent", async () => {
    const { sim, call } = await setUp();
    const path = `/applications/${sim.application("blog").uuid}`;
    await call(`DELETE ${path}?docker_cleanup=false`);
    expect((await call(`GET ${path}`)).status).toBe(200);
    sim.settle();
    expect((await call(`GET ${path}`)).status).toBe(404);
    expect(sim.state.deletions).toMatchObject([
      { delete_volumes: true, docker_cleanup: false, progress: "done" },
    ]);
  });

  it("prunes on stop, loses the logs, and does nothing on an unreachable server", async () => {
    const { sim, call, get } = await setUp();
    const [shop, blog] = [sim.application("shop"), sim.application("blog")];
    expect(await get(`/applications/${shop.uuid}/logs?lines=1`)).toEqual({ logs: shop.sim.logs.at(-1) });
    sim.server("web-2").settings.is_reachable = false;
    for (const { uuid } of [shop, blog]) await call(`POST /applications/${uuid}/stop`);
    sim.settle();
    expect(await get(`/applications/${shop.uuid}/logs`)).toEqual({ message: "Application is not running." });
    expect(await get(`/applications/${blog.uuid}`)).toMatchObject({
      status: "running:healthy",
      server_status: false,
    });
    expect(sim.state.dockerCleanups).toMatchObject([{ resource_uuid: shop.uuid }]);
  });

  it("lists by name and tag, without ids or settings", async () => {
    const { get } = await setUp();
    const rows = await get<Row[]>("/applications?tag=storefront&per_page=1");
    expect(rows.map(({ name, id, settings }) => [name, id, settings])).toEqual([
      ["api", undefined, undefined],
      ["shop", undefined, undefined],
    ]);
  });
});

describe("databases and services", () => {
  it("loses a row on old releases, and shows a schedule under the wrong engine on all", async () => {
    const { sim, get } = await setUp({ version: "4.3.0" });
    const backup_configs = [{ database_type: "App\\Models\\StandalonePostgresql" }];
    expect(await get("/databases")).toMatchObject([{ name: "cache", backup_configs }]);
    sim.state.version = "4.3.6";
    expect(await get("/databases")).toMatchObject([{ name: "shop-db" }, { name: "cache", backup_configs }]);
  });

  it("backs up without giving a handle", async () => {
    const { sim, call, get } = await setUp();
    const database = sim.database("shop-db");
    const path = `/databases/${database.uuid}/backups/${database.sim.backups[0]?.uuid}`;
    const statuses = async () =>
      (await get<{ executions: Row[] }>(`${path}/executions`)).executions.map((row) => row.status);
    expect(Object.keys((await call(`PATCH ${path}`, { backup_now: true })).body)).toEqual(["message"]);
    expect(await statuses()).toHaveLength(3);
    sim.advance(sim.state.stepMs);
    expect((await statuses())[0]).toBe("running");
    sim.settle();
    expect(await statuses()).toEqual(Array(4).fill("success"));
  });

  it("refuses to start what runs, and works a service's status out from its containers", async () => {
    const { sim, call, get } = await setUp();
    const { uuid, databases } = sim.service("analytics");
    const path = `/services/${uuid}`;
    expect((await call(`POST ${path}/start`)).body.message).toBe("Service is already running.");
    await call(`POST ${path}/databases/${databases[0]?.uuid}/stop`);
    sim.settle();
    expect((await get(path)).status).toBe("degraded:unhealthy");
    const logs = async (query: string) => (await call(`GET ${path}/logs?sub_service_name=${query}`)).status;
    expect(await Promise.all(["", "other", "postgresql", "umami"].map(logs))).toEqual([400, 404, 400, 200]);
  });
});
