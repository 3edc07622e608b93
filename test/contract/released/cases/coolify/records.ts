import { LOST_REPLY, write } from "../../world.ts";
import { DB, EXPIRE, names, PLACE, SHOP, shop, tasks, WIKI } from "./shared.ts";

export const records = {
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
  "update: a service": {
    call: write("coolify.update_service", { ...WIKI, name: "handbook" }),
    read: (sim) => names(sim.state.services),
    before: ["wiki"],
    after: ["handbook"],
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
};
