import { startCoolify } from "../../../../sandbox/coolify/index.ts";
import { LOST_REPLY, write } from "../world.ts";

const [FIRST, SECOND, PUSHED] = ["1", "2", "3"].map((digit) => `${digit}a`.repeat(20));
const [SHOP, DB, WIKI] = ["shop", "db", "wiki"].map((uuid) => ({ uuid }));
const PLACE = { project_uuid: "default", server_uuid: "localhost", environment_name: "production" };

export async function start(options) {
  const sim = await startCoolify({ estate: "empty", stepMs: 5, ...options });
  sim.server("localhost").ip = "203.0.113.10";
  const images = [SECOND, FIRST].map((tag) => ({ tag, created_at: "2026-12-01 10:00:00 +0000 UTC" }));
  const shop = sim.addApplication({
    name: "shop",
    description: "The shop",
    fqdn: "https://shop.example.com",
    tags: ["front"],
    env: { PORT: "3000", LOG_LEVEL: "info" },
    sim: { headCommit: PUSHED, currentImage: SECOND, images },
  });
  sim.addTask(shop, { name: "expire", command: "echo expired", frequency: "0 3 * * *" });
  sim.addVolume(shop, { name: `${shop.uuid}-uploads`, mount_path: "/app/uploads" });
  sim.addBackup(sim.addDatabase({ name: "db" }));
  sim.addService({ name: "wiki", tags: ["front"] });
  return {
    sim,
    hosts: { "coolify.test": { server: sim, authorization: `Bearer ${sim.token}` } },
    connections: { apps: { provider: "coolify", url: "http://coolify.test", token: sim.token } },
  };
}

const names = (rows) => rows.map(({ name }) => name);
const shop = (sim) => sim.application("shop");
const runningCommit = (sim) => shop(sim).sim.currentImage;
const isRunning = ({ status }) => status.startsWith("running");
const variables = (sim) =>
  Object.fromEntries(
    shop(sim).sim.envs.flatMap(({ key, value, is_preview }) => (is_preview ? [] : [[key, value]])),
  );
const tasks = (sim) => shop(sim).sim.tasks.map(({ name, command, frequency }) => [name, command, frequency]);
const deployments = (sim) => sim.state.deployments.map(({ status }) => status);
const EXPIRE = ["expire", "echo expired", "0 3 * * *"];

export const cases = {
  "update: an application": {
    call: write("coolify.update_application", { ...SHOP, description: "The store", ports_exposes: "8080" }),
    read: (sim) => [shop(sim).description, shop(sim).ports_exposes],
    before: ["The shop", "3000"],
    after: ["The store", "8080"],
  },
  "update: a storage": {
    call: (sim) =>
      write("coolify.update_application_storage", {
        path_uuid: "shop",
        uuid: shop(sim).sim.storages[0].uuid,
        mount_path: "/app/files",
      }),
    read: (sim) => shop(sim).sim.storages[0].mount_path,
    before: "/app/uploads",
    after: "/app/files",
  },
  "update: publish a database": {
    call: write("coolify.update_database", { ...DB, is_public: true, public_port: 15432 }),
    read: (sim) => sim.database("db").is_public,
    before: false,
    after: true,
  },
  "update: expose a domain": {
    call: ["expose", { domain: "store.example.com", to: "shop" }],
    read: (sim) => shop(sim).fqdn,
    before: "https://shop.example.com",
    after: "https://shop.example.com,https://store.example.com",
  },
  "create: a project, with the reply lost": {
    fault: LOST_REPLY,
    call: write("coolify.create_project", { name: "content", description: "Blog and docs" }),
    read: (sim) => names(sim.state.projects),
    before: ["default"],
    after: ["default", "content"],
  },
  "create: a second task of one name": {
    call: write("coolify.create_application_task", {
      ...SHOP,
      name: "expire",
      command: "echo again",
      frequency: "0 4 * * *",
    }),
    read: tasks,
    before: [EXPIRE],
    after: [EXPIRE, ["expire", "echo again", "0 4 * * *"]],
  },
  "create: an application": {
    call: write("coolify.create_dockerimage_application", {
      ...PLACE,
      name: "site",
      docker_registry_image_name: "nginx",
      ports_exposes: "80",
    }),
    read: (sim) => names(sim.state.applications),
    before: ["shop"],
    after: ["shop", "site"],
  },
  "create: a database": {
    call: write("coolify.create_redis_database", { ...PLACE, name: "cache", instant_deploy: true }),
    read: (sim) => names(sim.state.databases),
    before: ["db"],
    after: ["db", "cache"],
  },
  "remove: a task": {
    call: write("coolify.delete_application_task", { ...SHOP, task_uuid: "expire" }),
    read: tasks,
    before: [EXPIRE],
    after: [],
  },
  "remove: a shared variable": {
    arrange: (sim) => sim.addSharedVariable({ key: "SUPPORT_EMAIL", value: "help@example.com" }),
    call: (sim) => write("coolify.delete_shared_team_variable", { env_id: sim.state.sharedVariables[0].id }),
    read: (sim) => sim.state.sharedVariables.map(({ key, value }) => [key, value]),
    before: [["SUPPORT_EMAIL", "help@example.com"]],
    after: [],
  },
  "remove: a server": {
    arrange: (sim) => sim.addServer({ name: "spare", ip: "203.0.113.11" }),
    call: write("coolify.delete_server", { uuid: "spare" }),
    read: (sim) => names(sim.state.servers),
    before: ["localhost", "spare"],
    after: ["localhost"],
    undoable: false,
  },
  "action: attach a tag": {
    call: write("coolify.attach_application_tag", { ...SHOP, tag_names: ["front", "paid"] }),
    read: (sim) => shop(sim).sim.tags,
    before: ["front"],
    after: ["front", "paid"],
  },
  "action: detach a tag": {
    call: write("coolify.detach_application_tag", { ...SHOP, tag_uuid: "front" }),
    read: (sim) => shop(sim).sim.tags,
    before: ["front"],
    after: [],
  },
  "action: move an application": {
    arrange: (sim) => sim.addEnvironment(sim.project("default"), "staging"),
    call: (sim) =>
      write("coolify.move_application", {
        ...SHOP,
        environment_uuid: sim.project("default").environments[1].uuid,
      }),
    read: (sim) => sim.project("default").environments.find(({ id }) => id === shop(sim).environment_id).name,
    before: "production",
    after: "staging",
  },
  "action: run a task": {
    call: write("coolify.run_application_task", { ...SHOP, task_uuid: "expire" }),
    read: (sim) => shop(sim).sim.commands,
    before: [],
    after: ["echo expired"],
    undoable: false,
  },
  "action: clean Docker up": {
    call: write("coolify.run_docker_cleanup", { uuid: "localhost" }),
    read: (sim) => sim.state.hostEffects.some(({ kind }) => kind === "images_pruned"),
    before: false,
    after: true,
    undoable: false,
  },
  "set variables": {
    call: ["set_env", { targets: ["shop"], set: { PORT: "9000", REGION: "eu" } }],
    read: variables,
    before: { PORT: "3000", LOG_LEVEL: "info" },
    after: { PORT: "9000", LOG_LEVEL: "info", REGION: "eu" },
  },
  "set a variable and redeploy": {
    call: ["set_env", { targets: ["shop"], set: { LOG_LEVEL: "debug" }, redeploy: true }],
    read: (sim) => shop(sim).sim.runningEnv.LOG_LEVEL,
    before: "info",
    after: "debug",
  },
  "set one variable and delete one that is not there": {
    call: ["set_env", { targets: ["shop"], set: { PORT: "9000" }, unset: ["REGION"] }],
    read: variables,
    before: { PORT: "3000", LOG_LEVEL: "info" },
    after: { PORT: "9000", LOG_LEVEL: "info" },
  },
  "delete a variable": {
    call: write("coolify.delete_application_variable", { ...SHOP, key: "LOG_LEVEL" }),
    read: variables,
    before: { PORT: "3000", LOG_LEVEL: "info" },
    after: { PORT: "3000" },
  },
  "deploy an application": {
    call: ["deploy", { targets: ["shop"] }],
    read: runningCommit,
    before: SECOND,
    after: PUSHED,
  },
  "deploy a build that fails": {
    options: { stepMs: 50 },
    arrange: (sim) => shop(sim).sim.nextDeployments.push("build_fails"),
    call: ["deploy", { targets: ["shop"] }],
    read: deployments,
    before: ["finished"],
    after: ["finished", "failed"],
    outcomes: { answered: "failed" },
  },
  "roll an application back": {
    call: write("coolify.rollback_application", { ...SHOP, commit: FIRST }),
    read: runningCommit,
    before: SECOND,
    after: FIRST,
  },
  "start an application": {
    arrange: (sim) => sim.addApplication({ name: "idle", status: "exited:unhealthy" }),
    call: write("coolify.start_application", { uuid: "idle" }),
    read: (sim) => isRunning(sim.application("idle")),
    before: false,
    after: true,
  },
  "restart an application": {
    call: write("coolify.restart_application", SHOP),
    read: deployments,
    before: ["finished"],
    after: ["finished", "finished"],
    undoable: false,
  },
  "cancel a deployment": {
    arrange: (sim) => sim.addDeployment(shop(sim), { status: "queued" }),
    call: (sim) => write("coolify.cancel_deployment", { uuid: sim.state.deployments[1].deployment_uuid }),
    read: deployments,
    before: ["finished", "queued"],
    after: ["finished", "cancelled-by-user"],
    undoable: false,
  },
  "deploy a tag": {
    call: ["deploy", { tag: "front" }],
    read: runningCommit,
    before: SECOND,
    after: PUSHED,
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "stop an application": {
    call: write("coolify.stop_application", SHOP),
    read: (sim) => isRunning(shop(sim)),
    before: true,
    after: false,
  },
  "start a database": {
    arrange: (sim) => sim.addDatabase({ name: "idle", status: "exited:unhealthy" }),
    call: write("coolify.start_database", { uuid: "idle" }),
    read: (sim) => isRunning(sim.database("idle")),
    before: false,
    after: true,
  },
  "restart a service": {
    call: write("coolify.restart_service", WIKI),
    undoable: false,
  },
  "deploy a database": {
    call: write("coolify.deploy_database", DB),
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "delete a service": {
    call: write("coolify.delete_service", WIKI),
    read: (sim) => names(sim.state.services),
    before: ["wiki"],
    after: [],
    undoable: false,
  },
  "back a database up": {
    call: write("coolify.backup_database", DB),
    read: (sim) => sim.database("db").sim.backups[0].executions.map(({ status }) => status),
    before: [],
    after: ["success"],
    undoable: false,
  },
  "validate a server": {
    options: { stepMs: 200 },
    arrange: (sim) => sim.addServer({ name: "new", settings: { is_reachable: false, is_usable: false } }),
    call: write("coolify.validate_server", { uuid: "new" }),
    read: (sim) => sim.server("new").settings.is_usable,
    before: false,
    after: true,
    undoable: false,
  },
  "disable the API": {
    call: write("coolify.disable_api"),
    read: (sim) => sim.state.apiEnabled,
    before: true,
    after: false,
  },
  "enable the MCP server": {
    call: write("coolify.enable_mcp"),
    read: (sim) => sim.state.mcpEnabled,
    before: false,
    after: true,
    undoable: false,
    outcomes: { answered: "accepted" },
  },
};
