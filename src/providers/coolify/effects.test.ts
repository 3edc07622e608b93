import { describe, expect, test } from "vitest";
import { openPlatform, WEB_2 } from "../../../test/support/coolify-platform.ts";
import { openScenario, PLACEMENT, SITE_IMAGE } from "../../../test/support/site.ts";
import { type Schema, schemaOf, variantsOf } from "../../provider-api/schema.ts";
import { coolify } from "./entry.ts";

const SHOP = { uuid: "shop" };
const TASK = { name: "sweep", command: "true", frequency: "daily" };
const FILE = { ...SHOP, type: "file", mount_path: "/etc/app.conf" };

test("the plans for a record of a resource name that resource", async () => {
  const { write, run } = await openPlatform();
  for (const uuid of ["shop", "api"]) {
    const owner = `of application "${uuid}"`;
    const created = await write("create_application_task", { uuid, ...TASK });
    expect(created.confirm).toBe(`create scheduled task "sweep" ${owner}`);
    expect(JSON.stringify(created.data)).toContain("/application/");
    await run("create_application_task", { uuid, ...TASK });
    const task = { uuid, task_uuid: "sweep" };
    const plans = [
      await write("update_application_task", { ...task, command: "false" }),
      await write("run_application_task", task),
      await write("delete_application_task", task),
      await write("create_application_storage", { ...FILE, uuid, content: "a" }),
    ];
    for (const { confirm } of plans) expect(confirm).toContain(owner);
  }
});

describe("one change has one effect", () => {
  test("a command, as a field or as the build pack's variable", async () => {
    const { write } = await openPlatform();
    const results = [
      await write("update_application", { ...SHOP, start_command: "env" }),
      await write("set_application_variables", { ...SHOP, variables: { NIXPACKS_START_CMD: "env" } }),
    ];
    expect(results.map(({ outcome }) => outcome)).toEqual(["planned", "planned"]);
  });

  test("running a task, now or by making it due", async () => {
    const { write, run } = await openPlatform();
    await run("create_application_task", { ...SHOP, ...TASK });
    const change = async (fields) =>
      (await write("update_application_task", { ...SHOP, task_uuid: "sweep", ...fields })).outcome;
    expect([
      await change({ frequency: "every_minute" }),
      await change({ enabled: false }),
      await change({ enabled: true }),
    ]).toEqual(["planned", "ok", "planned"]);
  });

  test("another proxy, by either route", async () => {
    const { write } = await openPlatform();
    const args = { uuid: "web-1", proxy_type: "caddy" };
    const [one, other] = [await write("update_server", args), await write("update_server_proxy", args)];
    expect(one.data.affects.length).toBeGreaterThan(1);
    expect([one.data.affects, one.data.dangers]).toEqual([other.data.affects, other.data.dangers]);
  });

  test("deleting unused networks, now or at each cleanup", async () => {
    const { write } = await openPlatform();
    const plan = await write("update_docker_cleanup", { ...WEB_2, delete_unused_networks: true });
    expect(plan.outcome).toBe("planned");
  });

  test("deleting a backup, by name or by pushing it out", async () => {
    const { call, sim } = await openPlatform();
    const [schedule] = sim.database("shop-db").sim.backups;
    schedule.database_backup_retention_amount_locally = schedule.executions.length + 1;
    const backUp = async () => (await call("control", { action: "backup", targets: ["shop-db"] })).outcome;
    expect([await backUp(), await backUp()]).toEqual(["ok", "planned"]);
  });
});

test("what Coolify would refuse is refused before it is planned", async () => {
  const { write, run, read, sim } = await openPlatform({}, ["github", "network"]);
  const github = sim.state.githubApps.at(-1);
  Object.assign(sim.application("api"), { source_type: "App\\Models\\GithubApp", source_id: github.id });
  await run("create_destination", { server_uuid: "web-1", name: "second", network: "second" });
  sim.addService({
    name: "tool",
    docker_compose_raw: "services:\n  web:\n    image: nginx\n    volumes: [data:/data]\n",
  });
  expect((await read("list_service_storages", { uuid: "tool" })).outcome).toBe("ok");
  for (const [operation, args, cause] of [
    ["delete_private_key", { uuid: "localhost's key" }, "in use by"],
    ["delete_github_app", { github_app_id: "hub" }, 'in use by "api"'],
    ["delete_destination", { uuid: sim.application("shop").sim.destination.uuid }, '"shop"'],
    ["add_application_destination", { ...SHOP, destination_uuid: "second" }, "on that server already"],
    ["delete_service_storage", { uuid: "tool", storage_uuid: "/data" }, "coolify.update_service"],
  ]) {
    expect(await write(operation, args)).toMatchObject({
      outcome: "refused",
      message: expect.stringContaining(cause),
    });
  }
});

test("a file that Coolify would trim is refused, and its last line break is a danger of the plan", async () => {
  const { write } = await openPlatform();
  const create = (content) => write("create_application_storage", { ...FILE, content });
  expect((await create("  a: 1\n  b: 2")).outcome).toBe("refused");
  expect((await create("a: 1\n")).data.dangers).toContainEqual(expect.stringContaining("last line break"));
  expect((await create("a: 1")).data.dangers).toHaveLength(1);
});

test("a new application has a public domain only if one is asked for", async () => {
  const { run, sim } = await openScenario();
  const image = { ...PLACEMENT, docker_registry_image_name: `${SITE_IMAGE}:2.0`, ports_exposes: "3000" };
  await run("create_dockerimage_application", { ...image, name: "worker" });
  await run("create_dockerimage_application", { ...image, name: "site", autogenerate_domain: true });
  expect([sim.application("worker").fqdn, sim.application("site").fqdn]).toEqual([null, expect.any(String)]);
});

test.each([
  ["create_dockerfile_application", "dockerfile"],
  ["update_application", "custom_labels"],
  ["update_application", "post_deployment_command"],
  ["create_service", "docker_compose_raw"],
  ["create_application_storage", "content"],
  ["update_application_task", "command"],
  ["run_service_command", "command"],
  ["set_server_proxy_configuration", "configuration"],
  ["create_cloud_init_script", "script"],
  ["create_hetzner_server", "cloud_init_script"],
  ["update_database", "postgres_conf"],
])("whoever approves %s is shown its %s", async (id, argument) => {
  const { operations } = await coolify.load();
  const { args } = operations.find((operation) => operation.id === `coolify.${id}`);
  const schema: Schema = schemaOf(args).properties[argument];
  expect(variantsOf(schema).some(({ script }) => script)).toBe(true);
});
