import { expect, test } from "vitest";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { labelLines, readLabels } from "./applications/labels/parse.ts";
import { workloadOperations } from "./workload-operations.ts";

const PLACE = { name: "fresh", project_uuid: "content", server_uuid: "web-2" };
const GIT = {
  ...PLACE,
  git_repository: "https://github.com/example/shop",
  git_branch: "main",
  build_pack: "static",
};
const COMPOSE = "services:\n  web:\n    image:   'nginx:1.27'  # pinned\n";
const OWNERS = { application: "worker", database: "shop-db", service: "analytics" };
const ENGINES = ["postgresql", "mysql", "mariadb", "mongodb", "redis", "keydb", "dragonfly", "clickhouse"];
const BACKUP = { uuid: "shop-db", scheduled_backup_uuid: "0 4 * * *" };
const CHILDREN = { application: { app_uuid: "umami" }, database: { database_uuid: "postgresql" } };

/** Gives each kind of owner one of everything. */
async function openFurnished() {
  const stack = await openDemoStack();
  const { sim } = stack;
  for (const owner of [sim.application("worker"), sim.service("analytics")])
    owner.sim.exec = () => ({ output: "done", status: "success" });
  for (const [kind, name] of Object.entries(OWNERS)) {
    const owner = sim[kind](name);
    owner.sim.tags.push("blue");
    sim.addVolumeBackup(sim.addVolume(owner, { name: "kept", mount_path: "/kept" }));
    sim.addFile(owner, { mount_path: "/app.ini", content: "a=1" });
    if (kind !== "database")
      sim.addTask(owner, { name: "tidy", command: "true", frequency: "daily", container: "umami" });
  }
  Object.assign(sim.database("shop-db").sim.backups[0], { frequency: BACKUP.scheduled_backup_uuid });
  sim.database("shop-db").sim.backups[0].executions[0].filename = "latest.dmp";
  sim.application("shop").sim.pullRequests.push(7);
  const [destination] = sim.server("web-1").sim.destinations;
  sim.application("blog").sim.additional.push({ server: sim.server("web-1"), destination });
  return stack;
}

/** [operation, arguments, what is expected of it], where `blind` is a write that Coolify cannot show. */
const WRITES = [
  ["create_public_application", { ...GIT, is_static: true, tags: ["blue"] }, "undo"],
  ["create_private_github_app_application", { ...GIT, github_app_uuid: "example-deploys" }, "undo"],
  ["create_private_deploy_key_application", { ...GIT, private_key_uuid: "provisioning" }, "undo"],
  ["create_dockerimage_application", { ...PLACE, docker_registry_image_name: "nginx:1.27" }, "undo"],
  ["create_dockerfile_application", { ...PLACE, dockerfile: "FROM nginx", ports_exposes: "81" }, "plan undo"],
  [
    "update_application",
    { uuid: "shop", domains: "A.example.com,b.example.com", use_build_server: true },
    "undo",
  ],
  ["update_application", { uuid: "shop", domains: null, description: "x", health_check_retries: 3 }, "undo"],
  [
    "update_application",
    { uuid: "shop", custom_labels: "a=b", custom_nginx_configuration: "gzip on;" },
    "plan undo",
  ],
  ["add_application_destination", { uuid: "shop", destination_uuid: "web-2" }, "plan undo"],
  ["remove_application_destination", { uuid: "blog", destination_uuid: "web-1" }, "plan"],
  ["deploy_application_preview", { uuid: "shop", pull_request_id: 7 }, ""],
  ["delete_application_preview", { uuid: "shop", pull_request_id: 7 }, "plan blind"],
  ...ENGINES.map((engine) => [`create_${engine}_database`, PLACE, "undo"]),
  ["create_redis_database", { ...PLACE, redis_conf: "maxmemory 1gb", instant_deploy: true }, "plan undo"],
  ["update_database", { uuid: "shop-db", limits_memory: "1g" }, "undo"],
  ["update_database", { uuid: "shop-db", is_public: true, public_port: 5433 }, "plan undo"],
  ["update_database", { uuid: "cache", redis_password: "{{generate}}" }, "plan undo"],
  ["backup_database", { uuid: "shop-db" }, ""],
  [
    "create_database_backup",
    { uuid: "shop-db", frequency: "hourly", save_s3: true, s3_storage_uuid: "offsite" },
    "undo",
  ],
  [
    "update_database_backup",
    { ...BACKUP, frequency: "weekly", database_backup_retention_amount_locally: 9 },
    "undo",
  ],
  ["update_database_backup", { ...BACKUP, database_backup_retention_amount_locally: 2 }, "plan undo"],
  ["delete_database_backup", BACKUP, "plan"],
  ["delete_backup_execution", { ...BACKUP, execution_uuid: "latest.dmp" }, "plan"],
  ["create_service", { ...PLACE, type: "uptime-kuma", instant_deploy: true }, "undo"],
  [
    "create_service",
    { ...PLACE, docker_compose_raw: COMPOSE, urls: [{ name: "web", url: "w.example.com" }] },
    "plan undo",
  ],
  [
    "update_service",
    { uuid: "analytics", name: "stats", urls: [{ name: "umami", url: "s.example.com" }] },
    "undo",
  ],
  [
    "update_service_application",
    { uuid: "analytics", ...CHILDREN.application, url: "s.example.com" },
    "undo",
  ],
  [
    "update_service_database",
    { uuid: "analytics", ...CHILDREN.database, is_public: true, public_port: 5440 },
    "plan undo",
  ],
  ...Object.entries(CHILDREN).flatMap(([part, child]) => [
    [`stop_service_${part}`, { uuid: "analytics", ...child }, "undo"],
    [`start_service_${part}`, { uuid: "analytics", ...child }, ""],
    [`restart_service_${part}`, { uuid: "analytics", ...child }, "unproven"],
  ]),
  ...Object.entries(OWNERS).flatMap(([kind, uuid]) => [
    [`delete_${kind}`, { uuid }, "plan"],
    [`move_${kind}`, { uuid, project_uuid: kind === "service" ? "webshop" : "content" }, "undo"],
    [`clone_${kind}`, { uuid, name: "copy" }, "plan undo"],
    [`attach_${kind}_tag`, { uuid, tag_names: ["Blue", "Green"] }, "undo"],
    [`detach_${kind}_tag`, { uuid, tag_uuid: "blue" }, "undo"],
    [
      `create_${kind}_storage`,
      {
        uuid,
        type: "persistent",
        name: "data",
        mount_path: "/d",
        ...(kind === "service" && { resource_uuid: "umami", as_given: true }),
      },
      kind === "service" ? "" : "undo",
    ],
    [
      `update_${kind}_storage`,
      { path_uuid: uuid, uuid: "/app.ini", content: "a=2\n", ...(kind === "service" && { as_given: true }) },
      "plan undo",
    ],
    [`delete_${kind}_storage`, { uuid, storage_uuid: "/app.ini" }, "plan"],
    [`set_${kind}_volume_backup`, { uuid, storage_uuid: "/kept", frequency: "daily" }, "plan blind"],
    [`run_${kind}_volume_backup`, { uuid, storage_uuid: "/kept" }, "plan blind"],
    [`delete_${kind}_volume_backup`, { uuid, storage_uuid: "/kept" }, "plan blind"],
  ]),
  ...[
    ["application", "worker"],
    ["service", "analytics"],
  ].flatMap(([kind, uuid]) => [
    [`create_${kind}_task`, { uuid, name: "report", command: "true", frequency: "daily" }, "plan undo"],
    [`update_${kind}_task`, { uuid, task_uuid: "tidy", enabled: false, frequency: "weekly" }, "plan undo"],
    [`delete_${kind}_task`, { uuid, task_uuid: "tidy" }, "plan undo"],
    [`run_${kind}_task`, { uuid, task_uuid: "tidy" }, "plan"],
    [
      `run_${kind}_command`,
      { uuid, command: "true", ...(kind === "service" && { container: "umami" }) },
      "plan",
    ],
  ]),
  ["create_tag", { name: "Red" }, "undo"],
  ["update_tag", { uuid: "blue", name: "navy" }, "undo"],
  ["delete_tag", { uuid: "blue" }, "plan"],
  ["restart_project", { uuid: "content" }, "plan"],
  ["redeploy_project", { uuid: "content", environment_name: "production" }, "plan"],
  ["stop_all_resources", { server_uuid: "web-2" }, "plan undo"],
];

const READS = [
  ["list_resources", {}, "standalone-redis"],
  ["list_tags", {}, "storefront"],
  ["list_application_destinations", { uuid: "blog" }, "is_primary"],
  ["list_application_previews", { uuid: "shop" }, "no list of previews"],
  ["list_database_backups", { uuid: "shop-db" }, "success"],
  ["get_database_backup", BACKUP, "retention"],
  ["list_backup_executions", BACKUP, "latest.dmp"],
  ["list_application_task_executions", { uuid: "worker", task_uuid: "expire-baskets" }, "18 expired"],
  ["list_service_task_executions", { uuid: "analytics", task_uuid: "tidy" }, ""],
  ["list_application_tasks", { uuid: "worker" }, "tidy"],
  ["list_service_tasks", { uuid: "analytics" }, "tidy"],
  ...Object.entries(OWNERS).flatMap(([kind, uuid]) => [
    [`list_${kind}_storages`, { uuid }, "/app.ini"],
    [`list_${kind}_tags`, { uuid }, "blue"],
  ]),
  ...Object.entries(CHILDREN).flatMap(([part, child]) => [
    [`list_service_${part}s`, { uuid: "analytics" }, Object.values(child)[0]],
    [`get_service_${part}`, { uuid: "analytics", ...child }, "image"],
    [`get_service_${part}_logs`, { uuid: "analytics", ...child, lines: 5 }, "lines"],
  ]),
];

/** What an undo must put back: all settings, without ids, times, histories and links between rows. */
function settingsOf(sim) {
  const { applications, databases, services } = sim.state;
  const passing =
    /^(id|uuid|server|destination|logs|images|currentImage|builtWith|buildEnv|runningEnv|seeded|docker_compose)$|_at$/;
  const text = JSON.stringify({ applications, databases, services }, (key, value) => {
    if (key === "tags") return value.toSorted();
    if (key === "additional") return value.map(({ server }) => server.name);
    // Coolify keeps the same labels as plain text or as base64, depending on what wrote them last.
    if (key === "custom_labels") return labelLines(readLabels({ custom_labels: value }));
    return passing.test(key) ? undefined : value;
  });
  return JSON.parse(text);
}

test("the tables hold every operation", () => {
  const covered = new Set([...WRITES, ...READS].map(([id]) => `coolify.${id}`));
  expect([...covered].sort()).toEqual(workloadOperations.map(({ id }) => id).sort());
});

test.each(WRITES)("%s %j: %s", async (id, args, expected) => {
  const { write, call, apply, sim, writes } = await openFurnished();
  const before = settingsOf(sim);
  let result = await write(`coolify.${id}`, args);
  if (expected.includes("plan")) {
    expect([result.outcome, writes()], result.message).toEqual(["planned", []]);
    result = await apply(result);
  }
  const outcomes = { blind: /accepted unavailable/, unproven: /accepted unavailable|ok confirmed/ };
  const outcome = outcomes[expected.split(" ").at(-1)] ?? /ok confirmed/;
  expect(`${result.outcome} ${result.verification}: ${result.message}`).toMatch(outcome);
  if (!expected.includes("undo")) return;

  const undo = await call("undo", { change: result.change });
  const undone = undo.outcome === "planned" ? await apply(undo) : undo;
  expect(undone.outcome, undone.message).toBe("ok");
  expect(settingsOf(sim)).toEqual(before);
});

test.each(READS)("%s is slim, and shows what was asked", async (id, args, shown) => {
  const result = await (await openFurnished()).read(`coolify.${id}`, args);
  expect(result.outcome, result.message).toBe("ok");
  expect(JSON.stringify(result)).toContain(shown);
  expect(JSON.stringify(result).length).toBeLessThan(1500);
});
