import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import type { CoolifyOptions } from "./index.ts";
import { type Row, STEP_MS, setUp } from "./test-client.ts";

const image = "registry.lab.test/site:2.0";
const encode = (services: Row) => Buffer.from(stringify({ services })).toString("base64");

async function withService(services: Row, options: CoolifyOptions = {}) {
  const client = await setUp({ seedData: "empty", ...options });
  const { sim, create, get } = client;
  const path = await create("/services", {
    name: "tool",
    docker_compose_raw: encode(services),
    instant_deploy: true,
  });
  sim.settle();
  const service = sim.service("tool");
  const variables = async () =>
    Object.fromEntries((await get<Row[]>(`${path}/envs`)).map(({ key, value }) => [key, value]));
  return {
    ...client,
    path,
    service,
    variables,
    child: `${path}/applications/${service.applications[0]?.uuid}`,
  };
}

describe("a service", () => {
  it("gets a variable for each value that begins with a reference", async () => {
    const environment = [
      "A=$SERVICE_PASSWORD_64_A",
      "B=$SERVICE_PASSWORD_TWO_WORDS",
      `C=\${LEVEL:-\${FALLBACK:-info}}`,
      "D=see $UNSEEN",
      "E=fixed",
    ];
    const { sim, send, path, service, variables } = await withService({ web: { image, environment } });
    expect(await variables()).toEqual({
      SERVICE_PASSWORD_64_A: expect.stringMatching(/^\w{64}$/),
      SERVICE_PASSWORD_TWO_WORDS: null,
      A: "$SERVICE_PASSWORD_64_A",
      B: "$SERVICE_PASSWORD_TWO_WORDS",
      LEVEL: `\${FALLBACK:-info}`,
      FALLBACK: "info",
    });
    await send(`PATCH ${path}/envs/bulk`, {
      data: ["E", "F", "SERVICE_PASSWORD_64_A"].map((key) => ({ key, value: "mine" })),
    });
    await send(`POST ${path}/restart`);
    expect(sim.containersOf(service)[0]?.env).toMatchObject({ A: "mine", E: "fixed", F: "mine" });
  });

  it("gets a cleared domain back at the next start, if its file declares one", async () => {
    const { sim, get, send, path, child, service } = await withService({
      web: { image, environment: ["SERVICE_URL_WEB_3000"] },
    });
    expect((await send(`PATCH ${child}`, { url: null })).fqdn).toBeNull();
    await send(`POST ${path}/restart`);
    const url = `https://web-${service.uuid}.apps.example.com`;
    expect([(await get(child)).fqdn, (await sim.visit(url)).body]).toEqual([`${url}:3000`, "site 2.0"]);
  });

  it("gives a domain's port under url from 4.3.15, and still routes to it", async () => {
    const web = { image, environment: ["PORT=8080"] };
    const { sim, send, path, child } = await withService({ web }, { version: "4.3.15" });
    const url = "https://tool.example.com";
    expect(await send(`PATCH ${child}`, { url: `${url}:8080` })).toMatchObject({
      fqdn: url,
      url: `${url}:8080`,
    });
    expect((await sim.visit(url)).status).toBe(503);
    await send(`POST ${path}/restart`);
    expect((await sim.visit(url)).body).toBe("site 2.0");
  });

  it("starts one container without those it depends on, and refuses it a sibling's domain", async () => {
    const { sim, call, send, path, child, service } = await withService({
      web: { image, depends_on: ["api"] },
      api: { image },
    });
    const url = "https://api.example.com";
    await send(`PATCH ${path}`, { urls: [{ name: "api", url }] });
    expect((await call(`PATCH ${child}`, { url })).status).toBe(409);
    await send(`POST ${path}/stop`);
    await send(`POST ${child}/start`);
    expect(sim.containersOf(service).map(({ name }) => name)).toEqual([`web-${service.uuid}`]);
  });

  it("refuses malformed files and urls, and takes an override for one container only in the query", async () => {
    const { call, path, child } = await withService({ web: { image }, api: { image } });
    const url = "https://coolify.example.com";
    for (const body of [
      { docker_compose_raw: Buffer.from("a: b").toString("base64") },
      { urls: [{ name: "web", domain: "https://a.example.com" }] },
      { urls: [{ name: "web", url: "https://a.example.com/$x" }] },
      { urls: ["web", "api"].map((name) => ({ name, url: "https://a.example.com" })) },
    ]) {
      expect((await call(`PATCH ${path}`, body)).status).toBe(422);
    }
    expect((await call(`PATCH ${child}`, { url, force_domain_override: true })).status).toBe(422);
    expect((await call(`PATCH ${child}?force_domain_override=true`, { url })).status).toBe(200);
    const db = { image: "redis:7.2", ports: [{ target: 6379 }] };
    expect((await call(`PATCH ${path}`, { docker_compose_raw: encode({ db }) })).status).toBe(500);
  });

  it("keeps its containers when a restart with latest cannot pull", async () => {
    const { sim, send, path, child, service } = await withService({ web: { image } });
    const before = sim.containersOf(service);
    await sim.hostOf(service.sim.server).build("registry.lab.test/local:1", `FROM ${image}`, {});
    await send(`PATCH ${child}`, { image: "registry.lab.test/local:1" });
    await send(`POST ${path}/restart?latest=true`);
    expect(sim.containersOf(service)).toEqual(before);
    await send(`POST ${child}/start`);
    expect(sim.containersOf(service)[0]?.image).toBe("registry.lab.test/local:1");
  });

  it("gets its file through PHP's YAML, and through a parser that carries a mount's mode over", async () => {
    const volumes = ["./a:/a:ro", { type: "bind", source: "./b", target: "/b", content: "b" }];
    const { sim, service } = await withService({
      web: { image, command: [], environment: { DAY: "2026-01-02" }, volumes },
    });
    expect(sim.containersOf(service)).toEqual([]);
    expect(service.docker_compose).toMatch(/command: \{\}.*DAY: 1767312000.*\/b:\/b:ro/s);
  });

  it("routes MinIO by its variables and not by its domain", async () => {
    const environment = [
      "MINIO_SERVER_URL=$MINIO_SERVER_URL",
      "MINIO_BROWSER_REDIRECT_URL=$MINIO_BROWSER_REDIRECT_URL",
    ];
    const { sim, send, path, service, variables } = await withService({
      s3: { image: "minio/minio", environment },
    });
    await send(`PATCH ${path}`, {
      urls: [{ name: "s3", url: "https://s3.example.com" }],
      instant_deploy: true,
    });
    const visit = async (url: string) => (await sim.visit(url, {}, service.sim.server)).status;
    expect([
      await visit("https://s3.example.com"),
      await visit((await variables()).MINIO_SERVER_URL),
    ]).toEqual([503, 200]);
  });

  it("generates passwords with symbols, and signed tokens", async () => {
    const keys = ["SERVICE_PASSWORDWITHSYMBOLS_64_A", "SERVICE_PASSWORD_JWT", "SERVICE_SUPABASEANON_KEY"];
    const { variables } = await withService({
      web: { image, environment: keys.map((key) => `${key}=$${key}`) },
    });
    expect(await variables()).toMatchObject({
      SERVICE_PASSWORDWITHSYMBOLS_64_A: expect.stringMatching(/\W/),
      SERVICE_SUPABASEANON_KEY: expect.stringMatching(/^eyJ.+\.eyJ.+\..+$/),
    });
  });

  it("gives one container's logs without stamps or colours, and names it in the list of storages", async () => {
    const { get, path, child, service } = await withService({ web: { image, volumes: ["data:/data"] } });
    service.applications[0]?.sim.logs.push("\u001b[31mred\u001b[0m");
    expect(await get(`${child}/logs?show_timestamps=true`)).toEqual({ logs: "red" });
    const owner = { resource_uuid: service.applications[0]?.uuid, resource_type: "application" };
    expect(await get(`${path}/storages`)).toMatchObject({ persistent_storages: [owner] });
  });

  it("reads as starting while Compose runs, and as it was when Compose fails", async () => {
    const { sim, call, get, send, path, child, service } = await withService({ web: { image } });
    await send(`PATCH ${child}`, { image: "registry.lab.test/site:missing" });
    await call(`POST /deploy?uuid=${service.uuid}`);
    expect((await get(path)).status).toBe("starting:unhealthy");
    expect((await get<Row[]>("/services"))[0]).not.toHaveProperty("applications");
    sim.advance(STEP_MS);
    expect([(await get(path)).status, sim.containersOf(service)[0]?.image]).toEqual([
      "running:unknown",
      image,
    ]);
    await send(`POST ${path}/restart`);
    expect((await get(path)).status).toBe("exited");
  });

  it("stays degraded by a container that has left its file, but not by a one-off", async () => {
    const once = { image: "registry.lab.test/site:crash", restart: "no" };
    const { sim, get, send, path, service } = await withService({ web: { image }, old: { image }, once });
    expect((await get(path)).status).toBe("running:unknown");
    await send(`PATCH ${path}`, { docker_compose_raw: encode({ web: { image } }), instant_deploy: true });
    expect([(await get(path)).status, sim.containersOf(service).length]).toEqual(["degraded:unhealthy", 1]);
  });

  it("saves the urls after an unknown name or a taken domain, and none beside a malformed one", async () => {
    const { call, path, service } = await withService({ web: { image }, api: { image } });
    const patch = async (urls: Record<string, string>) => {
      const entries = Object.entries(urls).map(([name, url]) => ({ name, url }));
      const { status } = await call(`PATCH ${path}`, { urls: entries });
      return [status, ...service.applications.map(({ fqdn }) => fqdn)];
    };
    const [a, b, taken] = ["https://a.test", "https://b.test", "https://coolify.example.com"];
    expect(await patch({ web: a, api: "ftp://b.test" })).toEqual([422, null, null]);
    expect(await patch({ api: taken, nope: b, web: a })).toEqual([422, a, null]);
    expect(await patch({ web: taken, api: b })).toEqual([409, a, b]);
  });

  it.each([
    ["redis:7", "valkey/valkey:8", "databases"],
    ["valkey/valkey:8", "redis:7", "applications"],
  ] as const)("stays degraded when %s becomes %s", async (first, second, oldKind) => {
    const { get, send, path, service } = await withService({ web: { image }, cache: { image: first } });
    await send(`PATCH ${path}`, { docker_compose_raw: encode({ web: { image }, cache: { image: second } }) });
    await send(`POST ${path}/restart`);
    expect([service.applications.length, service.databases.length]).toEqual([2, 1]);
    expect([service[oldKind].at(-1)?.status, (await get(path)).status]).toEqual([
      "exited",
      "degraded:unhealthy",
    ]);
  });

  it.each([
    [["share:/a", "data:/b"], "exited"],
    [["data:/b", "share:/a"], "running:unknown"],
  ])("with the volumes %j, of which the share is dropped, ends as %s", async (volumes, status) => {
    const { get, send, path } = await withService({ web: { image } });
    const file = {
      services: { web: { image, volumes } },
      volumes: { share: { driver_opts: { type: "nfs" } } },
    };
    await send(`PATCH ${path}`, { docker_compose_raw: btoa(stringify(file)) });
    await send(`POST ${path}/restart`);
    expect((await get(path)).status).toBe(status);
  });

  it("turns gzip off for PocketBase at every parse", async () => {
    const { get, send, path, child } = await withService({ web: { image: "example/pocketbase:1" } });
    expect((await get(child)).is_gzip_enabled).toBe(false);
    await send(`PATCH ${child}`, { is_gzip_enabled: true });
    await send(`POST ${path}/restart`);
    expect((await get(child)).is_gzip_enabled).toBe(false);
  });

  it.each([
    ["n8n", 2, /:5678$/],
    ["vaultwarden", 1, /\.com$/],
    ["wordpress-with-mysql", 2, /\.com$/],
  ])("from the template %s gets healthy", async (type, count, domain) => {
    const { sim, create, get } = await setUp({ seedData: "empty" });
    const path = await create("/services", { name: "tool", type, instant_deploy: true });
    const service = sim.service("tool");
    expect([(await get(path)).status, sim.containersOf(service).length]).toEqual(["running:healthy", count]);
    expect(service.applications[0]?.fqdn).toMatch(domain);
  });

  it("mounts only what its file names, and locks its volumes and read-only files", async () => {
    const volumes = ["my_data:/data", "./conf:/conf:ro"];
    const { sim, call, get, send, path, service } = await withService({ web: { image, volumes } });
    const resource_uuid = service.applications[0]?.uuid;
    await send(`POST ${path}/storages`, { type: "file", resource_uuid, mount_path: "/extra", content: "x" });
    await send(`POST ${path}/restart`);
    expect((await sim.exec(service, "cat /extra")).code).toBe(1);
    const rows = Object.values(await get<Record<string, Row[]>>(`${path}/storages`)).flat();
    expect(rows[0]?.name).toBe(`${service.uuid}_my-data`);
    const replies = await Promise.all(rows.map(({ uuid }) => call(`DELETE ${path}/storages/${uuid}`)));
    expect(replies.map(({ status }) => status)).toEqual([422, 422, 200]);
  });
});

describe("a compose application", () => {
  async function withApplication(services: Row) {
    const client = await setUp({ seedData: "empty" });
    const { sim, create, send } = client;
    const git_repository = "https://git.example.com/stack";
    const push = (next: Row) =>
      Object.assign(sim.state.composeFiles, { [git_repository]: stringify({ services: next }) });
    push(services);
    const source = { git_repository, git_branch: "main", build_pack: "dockercompose" };
    const path = await create("/applications/public", { name: "stack", ...source });
    sim.settle();
    const deploy = async () => {
      const { deployment_uuid } = await send(`POST ${path}/start`);
      return (await client.get(`/deployments/${deployment_uuid}`)).status;
    };
    return { ...client, path, push, deploy, application: sim.application("stack") };
  }

  it("takes its addresses from its domains, and not from stored variables", async () => {
    const { sim, send, path, deploy, application } = await withApplication({ "my-web": { image } });
    const domain = "https://web.example.com";
    await send(`PATCH ${path}`, { docker_compose_domains: [{ name: "my-web", domain: `${domain}:3000` }] });
    await send(`POST ${path}/envs`, { key: "SERVICE_URL_MY_WEB", value: "mine" });
    await deploy();
    expect((await sim.visit(domain)).body).toBe("site 2.0");
    expect(sim.containersOf(application)[0]?.env.SERVICE_URL_MY_WEB).toBe(domain);
  });

  it("holds its services' domains against others, and refuses one twice", async () => {
    const { call, send, path, placement } = await withApplication({ web: { image }, api: { image } });
    const domain = "https://web.example.com";
    const to = (...names: string[]) => ({ docker_compose_domains: names.map((name) => ({ name, domain })) });
    expect(await call(`PATCH ${path}`, to("web", "api"))).toMatchObject({
      status: 422,
      body: { errors: { docker_compose_domains: [expect.stringContaining(domain)] } },
    });
    await send(`PATCH ${path}`, to("api"));
    await send(`PATCH ${path}`, to("web"));
    const service = { ...placement(), type: "gitea", urls: [{ name: "gitea", url: domain }] };
    expect(await call("POST /services", service)).toMatchObject({
      status: 409,
      body: { conflicts: [{ domain, resource_name: "stack", service_name: "web" }] },
    });
  });

  it("loses the stored address of its last service to any later entry without a domain", async () => {
    const { get, send, path, deploy } = await withApplication({ worker: { image }, web: { image } });
    const stored = async (docker_compose_domains: Row[]) => {
      await send(`PATCH ${path}`, { docker_compose_domains });
      await deploy();
      const rows = await get<Row[]>(`${path}/envs`);
      return rows.find(({ key, is_preview }) => key === "SERVICE_URL_WEB" && !is_preview)?.value;
    };
    const web = { name: "web", domain: "https://web.example.com" };
    const worker = { name: "worker", domain: "" };
    expect([await stored([web, worker]), await stored([worker, web])]).toEqual([null, web.domain]);
  });

  it.each([
    ["a misspelt key", { restrt: "always" }],
    ["a required variable that is empty", { command: `serve \${DB_URL:?}` }],
    ["a bare name beside a map of arguments", { environment: ["A"], build: { args: { B: "b" } } }],
    ["a bare argument beside a map of variables", { environment: { A: "a" }, build: { args: ["B"] } }],
  ])("keeps its containers when Compose refuses %s", async (_, fault) => {
    const { sim, push, deploy, application } = await withApplication({ web: { image } });
    await deploy();
    const before = sim.containersOf(application);
    push({ web: { image, ...fault } });
    expect([await deploy(), before.length, sim.containersOf(application)]).toEqual(["failed", 1, before]);
  });

  it("generates no domain for a bare address beside a map of arguments", async () => {
    const web = { environment: ["SERVICE_URL_WEB_3000"], build: { args: { A: "b" } } };
    expect((await withApplication({ web })).application.docker_compose_domains).toBeNull();
  });

  it("needs a required variable at build time too, and no apostrophe in a literal one", async () => {
    const { send, path, deploy } = await withApplication({
      web: { image, environment: [`DATABASE_URL=\${DB_URL:?}`] },
    });
    const deployWith = async (fields: Row) => {
      await send(`PATCH ${path}/envs`, { key: "DB_URL", value: "db", ...fields });
      return deploy();
    };
    expect(await deployWith({ is_buildtime: false })).toBe("failed");
    expect(await deployWith({ is_buildtime: true })).toBe("finished");
    expect(await deployWith({ is_buildtime: true, is_literal: true, value: "a\\'b" })).toBe("failed");
  });

  it("expands its branch and id, unless its start command is its own", async () => {
    const { sim, send, path, deploy, application } = await withApplication({
      web: { image, environment: [`RELEASE=app-\${COOLIFY_BRANCH}-\${COOLIFY_RESOURCE_UUID}`] },
    });
    await deploy();
    expect(sim.containersOf(application)[0]?.env.RELEASE).toBe(`app-main-${application.uuid}`);
    await send(`PATCH ${path}`, { docker_compose_custom_start_command: "docker compose up -d" });
    await deploy();
    expect(sim.containersOf(application)[0]?.env.RELEASE).toBe("app--");
  });

  it.each([
    [["a=b"], "finished"],
    [{ a: "b" }, "failed"],
  ])("deployed raw with the labels %j has %s", async (labels, status) => {
    const { send, path, deploy } = await withApplication({ web: { image, labels } });
    await send(`PATCH ${path}`, { is_raw_compose_deployment_enabled: true });
    expect(await deploy()).toBe(status);
  });

  it("finishes with a container that crashes, and is down after an image that cannot be pulled", async () => {
    const worker = { image: "registry.lab.test/site:crash" };
    const { sim, get, path, push, deploy, application } = await withApplication({ web: { image }, worker });
    application.max_restart_count = 0;
    expect([await deploy(), (await get(path)).status]).toEqual(["finished", "restarting:unknown"]);
    push({ web: { image: "registry.lab.test/site:missing" } });
    expect([await deploy(), sim.containersOf(application)]).toEqual(["failed", []]);
  });

  it.each([
    ["", 1],
    ["?delete_configurations=false", 0],
  ])("leaves of its volumes, when deleted%s, %i", async (query, left) => {
    const { sim, send, path, deploy, application } = await withApplication({
      web: { image, volumes: ["data:/data"] },
    });
    await deploy();
    await send(`DELETE ${path}${query}`);
    expect(sim.hostOf(application.sim.server).volumes()).toHaveLength(left);
  });

  it("starts what its custom command names, and is down after one that fails", async () => {
    const { sim, send, path, deploy, application } = await withApplication({
      web: { image },
      api: { image },
    });
    const deployWith = async (kind: string, command: string | null) => {
      await send(`PATCH ${path}`, { [`docker_compose_custom_${kind}_command`]: command });
      return [await deploy(), sim.containersOf(application).length];
    };
    expect(await deployWith("start", "docker compose up -d web")).toEqual(["finished", 1]);
    expect(await deployWith("build", "false")).toEqual(["failed", 1]);
    await deployWith("build", null);
    expect(await deployWith("start", "false")).toEqual(["failed", 0]);
  });

  it("gets an edited file only when the repository is preserved", async () => {
    const volumes = [{ type: "bind", source: "./motd", target: "/motd", content: "one" }];
    const { sim, send, path, deploy, application } = await withApplication({ web: { image, volumes } });
    await send(`PATCH ${path}/storages`, {
      type: "file",
      uuid: application.sim.storages[0]?.uuid,
      content: "two",
    });
    await deploy();
    expect((await sim.exec(application, "cat /motd")).output).toBe("one");
    await send(`PATCH ${path}`, { is_preserve_repository_enabled: true });
    await deploy();
    expect((await sim.exec(application, "cat /motd")).output).toBe("two");
  });
});
