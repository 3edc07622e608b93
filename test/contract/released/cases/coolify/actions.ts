import { write } from "../../world.ts";
import { deployments, isRunning, SHOP, shop, WIKI } from "./shared.ts";

export const actions = {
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
  "action: add a destination": {
    arrange: (sim) => sim.addServer({ name: "spare", ip: "203.0.113.11" }),
    call: write("coolify.add_application_destination", { ...SHOP, destination_uuid: "spare" }),
    read: (sim) => shop(sim).sim.additional.map(({ server }) => server.name),
    before: [],
    after: ["spare"],
  },
  "action: deploy a preview": {
    arrange: (sim) => shop(sim).sim.pullRequests.push(7),
    call: write("coolify.deploy_application_preview", { ...SHOP, pull_request_id: 7 }),
    read: deployments,
    before: ["finished"],
    after: ["finished", "finished"],
    undoable: false,
  },
  "action: schedule a volume's backup": {
    call: (sim) =>
      write("coolify.set_application_volume_backup", {
        ...SHOP,
        storage_uuid: shop(sim).sim.storages[0].uuid,
        frequency: "0 2 * * *",
      }),
    read: (sim) => shop(sim).sim.storages[0].sim.backup?.frequency,
    before: undefined,
    after: "0 2 * * *",
    undoable: false,
    outcomes: { answered: "accepted" },
  },
  "action: validate an S3 storage": {
    arrange: (sim) => sim.addS3Storage({ name: "offsite", is_usable: false }),
    call: write("coolify.validate_s3_storage", { uuid: "offsite" }),
    read: (sim) => sim.state.s3Storages[0].is_usable,
    before: false,
    after: true,
    undoable: false,
  },
  "action: restart the proxy": {
    options: { stepMs: 100 },
    call: write("coolify.restart_server_proxy", { uuid: "localhost" }),
    read: (sim) => sim.state.hostEffects.some(({ kind }) => kind === "proxy_restarted"),
    before: false,
    after: true,
    undoable: false,
  },
  "action: stop a service's container": {
    call: write("coolify.stop_service_application", { ...WIKI, app_uuid: "wiki" }),
    read: (sim) => isRunning(sim.service("wiki").applications[0]),
    before: true,
    after: false,
  },
};
