import { describe, expect, test } from "vitest";
import { filesIn } from "./support/gateway.ts";
import { confirmDeletion, newApplication, openProfile, PROFILE } from "./support/profile.ts";
import { cli, cliJson, REVISIONS } from "./support/program.ts";
import { rowsOf } from "./support/stack.ts";

const PAGE = "offset? limit?";
const SET_ENV =
  "write | write read read:sensitive | uuid key value is_preview is_literal? is_multiline? is_shown_once?";

/** Effect, permissions and arguments. */
const CONTRACT = {
  cancel_deployment: "destructive | deploy | uuid confirm",
  create_application:
    "write | write read | project_uuid server_uuid environment_name? environment_uuid? git_repository git_branch " +
    "build_pack name? description? domains? ports_exposes? destination_uuid?",
  create_application_env: SET_ENV,
  delete_application:
    "destructive | write read | uuid delete_configurations? delete_volumes? delete_connected_networks? docker_cleanup? confirm",
  delete_application_env: "destructive | write read | uuid env_uuid confirm",
  deploy: "write | deploy | uuid? tag? force? docker_tag?",
  get_application: "read | read | uuid",
  get_application_logs: "read | read read:sensitive | uuid include_sensitive lines? show_timestamps?",
  get_database: "read | read | uuid",
  get_deployment: "read | read | uuid",
  get_project: "read | read | uuid",
  get_server: "read | read | uuid",
  get_service: "read | read | uuid",
  health: "read | public | ",
  list_application_envs: `read | read read:sensitive | uuid include_values? ${PAGE}`,
  list_applications: `read | read | tag? ${PAGE}`,
  list_databases: `read | read | ${PAGE}`,
  list_deployments: `read | read | ${PAGE}`,
  list_projects: `read | read | ${PAGE}`,
  list_resources: `read | read | ${PAGE}`,
  list_servers: `read | read | ${PAGE}`,
  list_services: `read | read | ${PAGE}`,
  restart_application: "destructive | deploy | uuid confirm",
  start_application: "write | deploy | uuid force? instant_deploy?",
  stop_application: "destructive | deploy | uuid docker_cleanup? confirm",
  update_application_env: SET_ENV,
  version: "read | read | ",
};

test("the manifest is the contract's, and needs no settings", async () => {
  const { tools, ...head } = JSON.parse((await cli(["manifest", ...PROFILE], {})).stdout);
  expect(head).toEqual({
    schema_version: 1,
    service: "coolify",
    contract: "vbcdx.coolify/1",
    package_version: expect.any(String),
  });
  const signatures = tools.map(({ name, effect, required_permissions, inputSchema, ...rest }) => {
    expect(Object.keys(rest)).toEqual(["description", "outputSchema"]);
    const { properties, required = [], additionalProperties } = inputSchema;
    expect([additionalProperties, required.includes("credential_file")]).toEqual([false, name !== "health"]);
    const args = Object.keys(properties)
      .filter((key) => key !== "credential_file")
      .map((key) => (required.includes(key) ? key : `${key}?`));
    return [name, `${effect} | ${required_permissions.join(" ")} | ${args.join(" ")}`];
  });
  expect(signatures).toEqual(Object.entries(CONTRACT));
});

test("an unknown profile is a usage error that names the known ones", async () => {
  expect(await cli(["mcp", "--profile", "toString"], {})).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("vbcdx-coolify"),
  });
});

describe.each([
  { transport: "stdio", revision: REVISIONS[0] },
  { transport: "stdio", revision: REVISIONS[1] },
  { transport: "http", revision: REVISIONS[0], sdk: "v1" },
  { transport: "http", revision: REVISIONS[1] },
])("over $transport, $revision", (options) => {
  test("each read shows its projection", async () => {
    const { sim, call, shop, writes } = await openProfile(options);
    const data = async (name, args) => (await call(name, args)).data;
    const names = async (name, args) => (await data(name, args)).items.map((item) => item.name);

    expect(await call("health")).toEqual({
      outcome: "ok",
      effect: "read",
      request: { method: "GET", path: "/api/v1/health", attempted: true },
      verification: "confirmed",
      http_status: 200,
      data: { ok: true, body: "OK" },
    });
    expect(sim.requests.at(-1).headers.authorization).toBeUndefined();
    expect(await data("version")).toEqual({ version: sim.state.version });

    expect(await names("list_applications", { tag: "storefront" })).toEqual(["api", "shop"]);
    expect(await data("list_applications", { offset: 1, limit: 2 })).toMatchObject({
      items: [{ name: "api" }, { name: "blog" }],
      ...{ count: 2, offset: 1, limit: 2, total: 6, next_offset: 3, truncated: true },
    });
    expect(await data("list_applications", { offset: 4, limit: 2 })).toMatchObject({ next_offset: null });
    expect(Object.keys(await data("get_application", { uuid: shop.uuid })).join(" ")).toBe(
      "uuid name fqdn status git_repository git_branch git_commit_sha build_pack environment_id updated_at " +
        "docker_compose_location health_check_path ports_exposes limits_memory limits_cpus",
    );
    expect(await data("get_application", { uuid: sim.application("worker").uuid })).not.toHaveProperty(
      "fqdn",
    );

    for (const [type, row] of [
      ["database", sim.database("shop-db")],
      ["service", sim.service("analytics")],
    ]) {
      const shown = { uuid: row.uuid, name: row.name, status: expect.stringMatching(/^running/), type };
      expect(await data(`get_${type}`, { uuid: row.uuid })).toEqual(shown);
      expect((await data(`list_${type}s`)).items).toContainEqual(shown);
    }
    const resources = (await data("list_resources")).items.map(({ type, uuid }) => `${type} ${uuid}`);
    expect([resources.length, resources]).toEqual([9, resources.toSorted()]);

    const { uuid, name, description } = sim.project("webshop");
    expect(await data("get_project", { uuid })).toEqual({ uuid, name, description });
    expect(await names("list_projects")).toEqual(["webshop", "content"]);
    expect(await names("list_servers")).toEqual(["web-1", "web-2"]);
    expect(await data("get_server", { uuid: sim.server("web-1").uuid })).toMatchObject({
      ...{ ip: "203.0.113.10", port: 22, proxy_type: "TRAEFIK", unreachable_count: 0 },
    });

    expect(await data("list_deployments")).toMatchObject({ items: [], total: 0, limit: 25 });
    const past = await data("get_deployment", { uuid: sim.state.deployments[0].deployment_uuid });
    expect(past).toMatchObject({ status: "finished", application_name: "shop", is_api: false });

    expect(
      await data("get_application_logs", { uuid: shop.uuid, include_sensitive: true, lines: 1 }),
    ).toEqual({
      logs: "POST /cart 201 27ms",
      truncated: false,
      value_state: "available",
    });
    const variables = await data("list_application_envs", { uuid: shop.uuid });
    expect(variables.items[0]).toMatchObject({ key: "NODE_ENV", value_state: "not_requested" });
    expect(variables.items.filter((item) => "value" in item)).toEqual([]);
    expect(writes()).toEqual([]);
  });

  test("each write reaches Coolify once, and the journal without its secrets", async () => {
    const { sim, env, call, writes } = await openProfile(options);
    sim.state.holdDeployments = "queued";
    const confirmed = { outcome: "ok", verification: "confirmed" };
    const queued = { outcome: "accepted", verification: "pending" };

    const created = await call(
      "create_application",
      newApplication(sim, { name: "site", domains: "site.example.com" }),
    );
    const { uuid } = sim.application("site");
    expect(created).toMatchObject({
      ...confirmed,
      http_status: 201,
      data: { uuid, application: { name: "site", fqdn: "https://site.example.com" } },
    });
    expect(writes()[0].body.instant_deploy).toBe(false);

    const variable = { uuid, key: "GREETING", is_preview: false };
    const added = await call("create_application_env", { ...variable, value: "first secret words" });
    const env_uuid = sim.env(sim.application("site"), "GREETING").uuid;
    expect(added.data).toEqual({
      ...{ uuid: env_uuid, key: "GREETING", is_preview: false, verified: true },
      affected_contexts: [{ is_preview: false }, { is_preview: true }],
    });
    expect(await call("update_application_env", { ...variable, value: "second secret words" })).toMatchObject(
      confirmed,
    );
    expect(sim.env(sim.application("site"), "GREETING").value).toBe("second secret words");
    const confirm = `delete env ${env_uuid} of application ${uuid}`;
    expect((await call("delete_application_env", { uuid, env_uuid, confirm })).data).toEqual({
      uuid,
      env_uuid,
      deleted: true,
    });

    const newest = () => sim.state.deployments.at(-1).deployment_uuid;
    const cancelNewest = async () =>
      expect(
        await call("cancel_deployment", { uuid: newest(), confirm: `cancel deployment ${newest()}` }),
      ).toMatchObject({
        ...queued,
        data: { deployment_uuid: newest(), status: "cancelled-by-user" },
      });
    expect(await call("deploy", { uuid })).toMatchObject({
      ...queued,
      request: { method: "POST", path: `/api/v1/deploy?uuid=${uuid}`, attempted: true },
      data: { deployments: [{ resource_uuid: uuid, deployment_uuid: newest() }] },
    });
    expect((await call("list_deployments")).data.items).toMatchObject([{ deployment_uuid: newest() }]);
    await cancelNewest();
    expect(await call("start_application", { uuid })).toMatchObject({
      ...queued,
      data: { deployment_uuid: newest() },
    });
    await cancelNewest();
    expect(
      await call("restart_application", { uuid, confirm: ` restart application ${uuid}\n` }),
    ).toMatchObject({
      ...queued,
      effect: "destructive",
      data: { deployment_uuid: newest() },
    });
    const stopped = await call("stop_application", {
      uuid,
      confirm: `stop application ${uuid} docker_cleanup=false`,
    });
    expect(stopped).toMatchObject({ ...queued, data: { uuid } });
    const deleted = await call("delete_application", {
      uuid,
      delete_volumes: true,
      confirm: confirmDeletion(uuid, true),
    });
    expect([deleted.isError, deleted.data.uuid]).toEqual([undefined, uuid]);
    sim.settle();
    expect(sim.state.deletions).toMatchObject([
      { uuid, delete_volumes: true, delete_configurations: false, delete_connected_networks: false },
    ]);
    expect(sim.state.dockerCleanups).toEqual([]);
    expect(writes()).toHaveLength(11);
    expect(JSON.stringify(writes())).not.toContain("confirm");

    const journal = await cliJson(["changes"], { ...env, COOLIFY_URL: sim.url, COOLIFY_TOKEN: sim.token });
    const changes = rowsOf(journal.data);
    expect(changes).toHaveLength(11);
    expect(changes.at(-1)).toMatchObject({ title: "create application site", outcome: "ok" });
    const stored = filesIn(env.STACKHAND_DATA_DIR);
    expect(stored).toContain("GREETING");
    for (const secret of ["secret words", sim.token]) expect(stored).not.toContain(secret);
  });
});
