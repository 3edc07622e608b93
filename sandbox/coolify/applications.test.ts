import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import type { CoolifyOptions } from "./index.ts";
import { ADDRESS, createApplication, type SOURCES } from "./test-applications.ts";
import { type Row, STEP_MS, setUp } from "./test-client.ts";

async function setUpSite(source: keyof typeof SOURCES, fields: Row = {}, options: CoolifyOptions = {}) {
  const { sim } = await setUp({ seedData: "empty", ...options });
  const site = await createApplication(sim, async () => sim.settle(), source, fields);
  const labels = async () => String((await site.get(site.path)).custom_labels);
  return { sim, ...site, labels };
}

describe("stored labels", () => {
  it("are plain text until a deployment, and again after they are remade", async () => {
    const { app, deploy, patch, labels } = await setUpSite("dockerimage");
    const plain = await labels();
    expect(plain).toContain(`traefik.http.services.https-0-${app.uuid}.loadbalancer.server.port=3000\n`);
    await deploy();
    expect(await labels()).toBe(btoa(plain));
    await patch({ domains: ADDRESS, custom_labels: btoa("a=b") });
    expect(await labels()).toBe(plain);
  });

  it.each([
    [{}, 3000],
    [{ redirect: "www" }, 3000],
    [{ is_gzip_enabled: true }, 3000],
    [{ noindex_domains: [] }, 4000],
    [{ is_http_basic_auth_enabled: false }, 4000],
  ])("after a new port sent with %o lead to %i", async (more, port) => {
    const { patch, labels } = await setUpSite("dockerimage");
    await patch({ ports_exposes: "4000", ...more });
    expect(await labels()).toContain(`server.port=${port}`);
  });

  it("never route a new domain while they are not read-only", async () => {
    const { sim, app, deploy, patch } = await setUpSite("dockerimage");
    app.settings.is_container_label_readonly_enabled = false;
    await patch({ domains: "https://new.lab.test" });
    await deploy();
    expect((await sim.visit("https://new.lab.test")).status).toBe(503);
    expect((await sim.visit(ADDRESS)).status).toBe(200);
  });
});

it("sets port 80 with is_static, unless the request names another", async () => {
  const { app, patch } = await setUpSite("public");
  await patch({ is_static: true });
  expect(app.ports_exposes).toBe("80");
  await patch({ is_static: true, ports_exposes: "3000" });
  expect(app.ports_exposes).toBe("3000");
});

it("creates a compose application on port 80 with an fqdn, and ignores an empty list of domains", async () => {
  const fields = { build_pack: "dockercompose", domains: undefined };
  const { app, patch } = await setUpSite("public", fields);
  expect(app).toMatchObject({ ports_exposes: "80", fqdn: `https://${app.uuid}.apps.example.com` });
  app.docker_compose_raw = "services:\n  web:\n    image: nginx\n";
  const after = async (docker_compose_domains: Row[]) => {
    await patch({ docker_compose_domains });
    return JSON.parse(app.docker_compose_domains ?? "");
  };
  await after([{ name: "web", domain: ADDRESS, redirect: "www" }]);
  expect(await after([])).toEqual({ web: { domain: ADDRESS, redirect: "www" } });
  expect(await after([{ name: "web", domain: "" }])).toEqual({ web: { domain: null, redirect: "www" } });
});

it("gives a build other bytes than the container", async () => {
  const { app, deploy, setEnv } = await setUpSite("public");
  await setEnv(
    { key: "A", value: "one" },
    { key: "B", value: '$A #"b" $2y' },
    { key: "C", value: "'c'", is_literal: true, is_runtime: false },
    { key: "D", value: "d", is_buildtime: false },
  );
  await deploy();
  expect(app.sim.runningEnv).toEqual({ A: "one", B: "one", D: "d" });
  const bash = execFileSync("bash", ["-c", String.raw`A=one; printf %s "$A #\\\"b\\\" $2y"`]).toString();
  expect(app.sim.buildEnv).toMatchObject({ A: "one", B: bash, C: "c", COOLIFY_URL: ADDRESS });
  expect(app.sim.buildEnv).not.toHaveProperty("D");
});

it("starts a seeded application with the variables from before a write", async () => {
  const { sim, call } = await setUp();
  const api = sim.application("api");
  await call(`PATCH /applications/${api.uuid}/envs`, { key: "LOG_LEVEL", value: "debug" });
  expect(await sim.exec(api, "printenv LOG_LEVEL")).toEqual({ code: 0, output: "info\n" });
});

it("runs the post-deployment command after `finished`, and leaves no trace of a silent failure", async () => {
  const { sim, path, call, get } = await setUpSite("dockerimage", { post_deployment_command: "false" });
  const row = `/deployments/${(await call(`POST ${path}/start`)).body.deployment_uuid}`;
  sim.advance(3 * STEP_MS);
  expect(await get(row)).toMatchObject({ status: "finished", finished_at: null });
  sim.advance(STEP_MS);
  const { logs, ...ended } = await get(row);
  expect(ended).toMatchObject({ status: "finished", finished_at: expect.any(String) });
  expect(logs).toContain("Executing post-deployment command");
  expect(logs).not.toContain("failed");
});

it("deploys the newest commit to a further server after a rollback, and is degraded without that server", async () => {
  const { sim, app, path, call, get, deploy } = await setUpSite("public");
  const second = sim.addServer({ name: "second" });
  await call(`POST ${path}/destinations`, { destination_uuid: second.sim.destinations[0]?.uuid });
  await deploy("rollback", { commit: "old" });
  expect((await sim.visit(ADDRESS, {}, app.sim.server)).body).toContain("site old");
  expect((await sim.visit(ADDRESS, {}, second)).body).toContain(`site ${app.sim.headCommit}`);
  expect((await get(path)).status).toBe("running:unknown");

  second.settings.is_reachable = false;
  await deploy();
  expect((await get(`/deployments${path}?take=2`)).deployments).toMatchObject([
    { server_name: "second", status: "failed", is_api: false },
    { server_name: "localhost", status: "finished" },
  ]);
  expect((await get(path)).status).toBe("degraded:unhealthy");
});

it("finds no container for logs on Swarm, though the site runs and can be stopped", async () => {
  const { sim, app, path, call, deploy } = await setUpSite("dockerimage");
  app.sim.server.settings.is_swarm_manager = true;
  await deploy();
  expect([app.status, (await sim.visit(ADDRESS)).status]).toEqual(["running:healthy", 200]);
  expect((await call(`GET ${path}/logs`)).status).toBe(400);
  await call(`POST ${path}/stop`);
  sim.settle();
  expect(sim.containersOf(app)).toEqual([]);
});

it("names the current image only with consistent container names", async () => {
  const { path, get, deploy } = await setUpSite("dockerimage", {
    is_consistent_container_name_enabled: true,
  });
  await deploy();
  expect(await get(`${path}/rollback-images`)).toMatchObject({
    current: "2.0",
    images: [{ is_current: true }],
  });
});

describe("the status", () => {
  const statusLagMs = 100 * STEP_MS;

  it("trails a container that dies, and moves last_online_at when it catches up", async () => {
    const { sim, app, path, call, get, deploy } = await setUpSite("dockerimage", {}, { statusLagMs });
    await deploy();
    const before = await get(path);
    await sim.hostOf(app.sim.server).stop(sim.containersOf(app)[0]?.name ?? "");
    sim.advance(STEP_MS);
    expect([(await get(path)).status, (await call(`GET ${path}/logs`)).status]).toEqual([
      "running:unknown",
      400,
    ]);
    sim.advance(statusLagMs);
    expect(app.status).toBe("exited:unhealthy");
    expect(app.last_online_at).not.toBe(before.last_online_at);
  });

  it("is refreshed after a deployment, but not after a restart that reuses the image", async () => {
    const { sim, app, path, call } = await setUpSite("public", {}, { statusLagMs });
    const after = async (verb: string) => {
      await call(`POST ${path}/${verb}`);
      sim.advance(5 * STEP_MS);
      return app.status;
    };
    expect([await after("start"), await after("stop"), await after("restart")]).toEqual([
      "running:unknown",
      "exited:unhealthy",
      "exited:unhealthy",
    ]);
    expect((await sim.visit(ADDRESS)).status).toBe(200);
  });

  it("counts restarts without Sentinel, and stops the application at the limit", async () => {
    const fields = { docker_registry_image_tag: "crash", max_restart_count: 1 };
    const { sim, app, deploy } = await setUpSite("dockerimage", fields);
    app.sim.server.settings.is_sentinel_enabled = false;
    await deploy();
    expect(app).toMatchObject({ status: "exited:unhealthy", last_restart_type: "crash" });
    expect(app.restart_count).toBeGreaterThan(0);
    expect(sim.containersOf(app)).toEqual([]);
  });
});

describe("later releases", () => {
  it("hide a domain's port from 4.3.15, and keep it while the domain stays", async () => {
    const { app, patch, labels } = await setUpSite(
      "dockerimage",
      { domains: `${ADDRESS}:8080` },
      { version: "4.3.15" },
    );
    expect(app.fqdn).toBe(ADDRESS);
    await patch({ domains: ADDRESS });
    expect(await labels()).toContain("server.port=8080");
    await patch({ domains: "https://new.lab.test" });
    await patch({ domains: ADDRESS });
    expect(await labels()).not.toContain("8080");
  });

  it.each([
    ["4.3.11", 200, "coolify.applicationId", true, 422],
    ["4.4.0", 403, "coolify.applicationUuid", true, 422],
    ["4.5.2", 403, "coolify.applicationUuid", false, 200],
  ])(
    "on %s answer a plain reader's request for logs with %i",
    async (version, logs, label, showsCommands, patched) => {
      const { sim, app, path, call, get, deploy, patch } = await setUpSite("public", {}, { version });
      await deploy();
      const reader = sim.createToken(["read"]);
      expect((await call(`GET ${path}/logs`, undefined, reader)).status).toBe(logs);
      expect(Object.keys(sim.containersOf(app)[0]?.labels ?? {})).toContain(label);
      expect("start_command" in (await get(path, reader))).toBe(showsCommands);
      expect((await patch({ github_app_uuid: sim.state.githubApps[0]?.uuid })).status).toBe(patched);
    },
  );
});
