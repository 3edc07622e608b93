import { expect, test } from "vitest";
import { openPlatform } from "../../../../test/support/coolify-platform.ts";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { rowsOf } from "../../../../test/support/stack.ts";

const PLACE = { name: "fresh", project_uuid: "content", server_uuid: "web-2" };
const TASK = { uuid: "worker", task_uuid: "expire-baskets" };
const VOLUME = { uuid: "shop", type: "persistent", name: "x", mount_path: "/x" };

test.each([
  ["update_application", { uuid: "shop", git_repository: "https://github.com/other/shop" }],
  ["update_application", { uuid: "shop", docker_registry_image_name: "other/shop" }],
  ["update_application", { uuid: "shop", pre_deployment_command: "id" }],
  ["update_application", { uuid: "shop", build_pack: "static" }],
  ["update_application", { uuid: "shop", domains: "https://shop.example.com:5432" }],
  ["update_application", { uuid: "shop", ports_exposes: "6379" }],
  ["update_application", { uuid: "shop", is_pr_deployments_public_enabled: true }],
  ["update_application", { uuid: "shop", is_force_https_enabled: false }],
  ["create_postgresql_database", { ...PLACE, is_public: true, public_port: 5433 }],
  ["create_postgresql_database", { ...PLACE, postgres_host_auth_method: "trust", as_given: true }],
  ["update_database", { uuid: "shop-db", postgres_host_auth_method: "trust ", as_given: true }],
  ["update_application", { uuid: "shop", manual_webhook_secret_github: "{{generate}}" }],
  ["add_application_destination", { uuid: "shop", destination_uuid: "web-2" }],
  ["update_database", { uuid: "shop-db", image: "postgres:18" }],
  ["update_service", { uuid: "analytics", docker_compose_raw: "services: {a: {image: b}}" }],
  ["update_service_application", { uuid: "analytics", app_uuid: "umami", image: "other" }],
  ["update_application_task", { ...TASK, command: "id" }],
  ["create_application_storage", { ...VOLUME, host_path: "/etc" }],
  [
    "create_application_storage",
    { uuid: "shop", type: "file", is_directory: true, fs_path: "/", mount_path: "/x" },
  ],
])("%s %j is planned", async (id, args) => {
  const { write, writes } = await openDemoStack();
  expect([(await write(`coolify.${id}`, args)).outcome, writes()]).toEqual(["planned", []]);
});

test.each([
  ["create_mysql_database", { ...PLACE, is_public: true }, "needs a public_port"],
  ["create_database_backup", { uuid: "cache", frequency: "daily" }, "set_database_volume_backup"],
  ["create_service", { ...PLACE, docker_compose_raw: "services: [" }, "not valid YAML"],
  ["create_service", { ...PLACE, docker_compose_raw: btoa("services: {}") }, "not base64"],
  ["create_dockerfile_application", { ...PLACE, dockerfile: `${btoa("FROM nginx")}\n` }, "not base64"],
  ["update_database", { uuid: "cache", redis_conf: btoa("maxmemory 1gb") }, "not base64"],
  ["update_database", { uuid: "shop-db", redis_conf: "maxmemory 1gb" }, "begin with postgres_"],
  ["update_application", { uuid: "shop", git_repository: "https://github.com/a/b/tree/dev" }, "git_branch"],
  [
    "update_application",
    { uuid: "shop", docker_registry_image_name: "a:1", docker_registry_image_tag: "2" },
    "Two tags",
  ],
  ["create_service", PLACE, "either type"],
  ["update_service", { uuid: "analytics", name: "x", urls: [{ name: "web", url: "a.b" }] }, "It has: umami"],
  ["update_application", { uuid: "shop" }, "Pass a field"],
  ["update_application_task", { ...TASK, task_uuid: "expire", enabled: false }, "expire-baskets"],
  ["run_application_command", { uuid: "worker", command: "x".repeat(256) }, "at most 255"],
  ["run_service_command", { uuid: "analytics", command: "ls" }, "umami, postgresql"],
  ["remove_application_destination", { uuid: "shop", destination_uuid: "web-1" }, "main destination"],
])("%s is refused before Coolify gets it wrong (%#)", async (id, args, advice) => {
  const { write, writes } = await openDemoStack();
  const result = await write(`coolify.${id}`, args);
  expect([result.outcome, result.message, writes()]).toEqual([
    "refused",
    expect.stringContaining(advice),
    [],
  ]);
});

test.each([
  ["4.1.2", "move_application", { uuid: "shop", project_uuid: "content" }, "4.2.0"],
  ["4.1.2", "attach_service_tag", { uuid: "analytics", tag_name: "blue" }, "4.2.0"],
  ["4.1.2", "stop_service_database", { uuid: "analytics", database_uuid: "postgresql" }, "4.2.0"],
  ["4.0.0", "create_tag", { name: "blue" }, "4.3.0"],
  ["4.0.0", "update_destination", { uuid: "coolify", name: "inner" }, "4.3.0"],
  ["4.0.0", "enable_mcp", {}, "4.1.0"],
  ["4.2.0", "clone_application", { uuid: "shop" }, "4.3.0"],
  ["4.2.0", "create_tag", { name: "blue" }, "4.3.0"],
  ["4.2.0", "run_application_command", { uuid: "worker", command: "ls" }, "4.3.0"],
])("on %s, %s names the version that has it", async (version, id, args, needed) => {
  const result = await (await openDemoStack({ version })).write(`coolify.${id}`, args);
  expect(result).toMatchObject({ reason: "unsupported", message: expect.stringContaining(needed) });
});

test.each([
  [{ version: "4.1.2" }, "update_application", { uuid: "shop", is_auto_deploy_enabled: false }],
  [
    { abilities: ["read", "write"] },
    "update_application",
    { uuid: "shop", manual_webhook_secret_gitea: "{{generate}}" },
  ],
])("with %j a hidden field is neither confirmed nor undone", async (options, id, args) => {
  const result = await (await openPlatform(options)).run(id, args);
  expect(result).toMatchObject({ outcome: "accepted", verification: "unavailable", undoable: false });
});

test.each([
  ["create_dragonfly_database", PLACE],
  ["create_service", { ...PLACE, type: "uptime-kuma" }],
  ["create_database_backup", { uuid: "shop-db", frequency: "hourly" }],
  ["create_application_storage", VOLUME],
  ["update_application", { uuid: "shop", git_branch: "next" }],
  ["attach_application_tag", { uuid: "shop", tag_name: "blue" }],
  ["move_database", { uuid: "cache", project_uuid: "content" }],
])("%s finds out what a lost reply would have said", async (id, args) => {
  const { write, sim, writes } = await openDemoStack();
  sim.inject({ kind: "drop", mutating: true, apply: true });
  expect([(await write(`coolify.${id}`, args)).outcome, writes().length]).toEqual(["ok", 1]);
});

test("a new database's password is never shown, and reaches an application by reference", async () => {
  const { write, call, apply, sim, variable } = await openDemoStack();
  const created = await write("coolify.create_postgresql_database", PLACE);
  const plan = await call("set_env", {
    targets: ["blog"],
    set: { DATABASE_URL: created.data.url_reference },
  });
  const shown = JSON.stringify([created, plan, await apply(plan)]);
  const { password } = sim.database("fresh").sim;
  expect(variable("blog", "DATABASE_URL")).toContain(password);
  expect(shown).not.toContain(password);
});

test("a plan shows a new compose file without its secrets, and not the old one", async () => {
  const { write } = await openDemoStack();
  const compose = "services:\n  a:\n    image: busybox\n    environment:\n      API_TOKEN: hunter2hunter2\n";
  const plan = await write("coolify.update_service", { uuid: "analytics", docker_compose_raw: compose });
  expect(rowsOf(plan.data.diff)).toMatchObject([
    { before: "***", after: expect.stringContaining("busybox") },
  ]);
  expect(JSON.stringify(plan)).not.toContain("hunter2");
});

test("a service update that Coolify saved in part is reported, and can be undone", async () => {
  const { write, call, sim } = await openDemoStack();
  const urls = [{ name: "umami", url: "https://shop.example.com" }];
  const result = await write("coolify.update_service", { uuid: "analytics", name: "stats", urls });
  expect(result).toMatchObject({ outcome: "failed", verification: "mismatch", undoable: true });
  expect((await call("undo", { change: result.change })).outcome).toBe("ok");
  expect(sim.service("analytics")).toBeDefined();
});

test("an update sends nothing if all is as requested, and its undo stops at a newer change", async () => {
  const { write, call, sim, writes } = await openDemoStack();
  const same = await write("coolify.update_application", { uuid: "shop", domains: "shop.example.com" });
  expect([same.outcome, writes()]).toEqual(["ok", []]);
  const { change } = await write("coolify.update_application", { uuid: "shop", git_branch: "next" });
  sim.application("shop").git_branch = "later";
  expect((await call("undo", { change })).reason).toBe("stale");
});

test("domains are refused on a server without a proxy, where Coolify would ignore them", async () => {
  const { write, sim } = await openDemoStack();
  sim.server("web-1").proxy.type = "NONE";
  const result = await write("coolify.update_application", { uuid: "shop", domains: "new.example.com" });
  expect(result).toMatchObject({ outcome: "refused", message: expect.stringContaining("no proxy") });
});

test("making a database public sends its stored port along, or the proxy would not start", async () => {
  const { write, apply, sim } = await openDemoStack();
  sim.database("shop-db").public_port = 5433;
  await apply(await write("coolify.update_database", { uuid: "shop-db", is_public: true }));
  const { uuid, sim: placed } = sim.database("shop-db");
  const containers = () => sim.hostOf(placed.server).containers();
  sim.settle();
  expect(containers()).toContainEqual(expect.objectContaining({ name: `${uuid}-proxy`, state: "running" }));
});

test.each([
  ["ok", "success"],
  ["failed", "failed"],
])("a command run once is %s with its output masked, and leaves no task", async (outcome, status) => {
  const { write, apply, sim, variable } = await openDemoStack();
  const secret = variable("api", "JWT_SECRET");
  sim.application("api").sim.exec = () => ({ output: `signing with ${secret}`, status });
  const plan = await write("coolify.run_application_command", { uuid: "api", command: "node sign.js" });
  expect(plan.confirm).toBe("run in application api: node sign.js");
  expect(await apply(plan)).toMatchObject({ outcome, data: { untrusted_output: "signing with ***" } });
  expect(sim.application("api").sim.tasks).toEqual([]);
});

test("a preview that Coolify refuses inside a 200 is a failure", async () => {
  const { write } = await openDemoStack();
  const result = await write("coolify.deploy_application_preview", { uuid: "shop", pull_request_id: 9 });
  expect(result).toMatchObject({ outcome: "failed", message: expect.stringContaining("not found") });
});

test("a project's restart leaves out what is stopped, and says so", async () => {
  const { write, call } = await openDemoStack();
  await call("control", { targets: ["docs"], action: "stop" });
  const plan = await write("coolify.restart_project", { uuid: "content" });
  expect(plan.confirm).toBe("restart all running applications in content (1)");
  expect(plan.data.warnings).toContainEqual(expect.stringContaining("stopped: docs"));
});
