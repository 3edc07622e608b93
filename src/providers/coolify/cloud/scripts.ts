import { callTo } from "../../../provider-api/call.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";

const RUNS_AS_ROOT = "The script runs as root on every server that is made with it.";
const shared = { keywords: "user data first boot provisioning bootstrap cloud-config", since: "4.3.0" };

const scripts: ResourceType = {
  noun: "cloud-init script",
  param: "uuid",
  since: shared.since,
  list: "GET /cloud-init-scripts",
  get: "GET /cloud-init-scripts/{uuid}",
  fields: { script: { danger: RUNS_AS_ROOT } },
};

export const scriptOperations = [
  read({
    ...shared,
    id: "list_cloud_init_scripts",
    summary: "List the saved scripts that a new server can run when it first starts",
    route: "GET /cloud-init-scripts",
    columns: ["uuid", "name", "updated_at"],
  }),
  read({
    ...shared,
    id: "get_cloud_init_script",
    summary: "Get a saved cloud-init script's record; its text stays masked",
    route: "GET /cloud-init-scripts/{uuid}",
    resourceType: scripts,
  }),
  create(scripts, {
    ...shared,
    id: "create_cloud_init_script",
    summary: "Save a cloud-init script for new servers",
    route: "POST /cloud-init-scripts",
    danger: RUNS_AS_ROOT,
    undoneBy: "delete_cloud_init_script",
  }),
  update(scripts, {
    ...shared,
    id: "update_cloud_init_script",
    summary: "Rename or rewrite a saved cloud-init script",
    route: "PATCH /cloud-init-scripts/{uuid}",
  }),
  remove(scripts, {
    ...shared,
    id: "delete_cloud_init_script",
    summary: "Delete a saved cloud-init script",
    route: "DELETE /cloud-init-scripts/{uuid}",
    danger: "Coolify's copy of the script is erased.",
    restore: (row) =>
      row.script
        ? callTo("coolify.create_cloud_init_script", { name: String(row.name), script: String(row.script) })
        : undefined,
  }),
];
