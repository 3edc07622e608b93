import type { Operation } from "../../provider-api/operation.ts";
import { WORKLOAD_KINDS } from "./api/workloads.ts";
import { createOperations } from "./applications/create.ts";
import { destinationOperations } from "./applications/destinations.ts";
import { previewOperations } from "./applications/previews.ts";
import { updateApplication } from "./applications/update.ts";
import { read } from "./builders/read.ts";
import { checkEnvironmentCopy } from "./copy/check.ts";
import { backupDatabase } from "./databases/backup.ts";
import { databaseOperations } from "./databases/operations.ts";
import { scheduleOperations } from "./databases/schedules.ts";
import { deleteWorkload } from "./lifecycle/delete.ts";
import { routeOperations } from "./relocation/routes.ts";
import { containerOperations } from "./services/containers.ts";
import { serviceOperations } from "./services/operations.ts";
import { storageOperations } from "./storages/operations.ts";
import { tagOperations } from "./tags/operations.ts";
import { taskOperations } from "./tasks/operations.ts";
import { batchOperations } from "./workloads/batch.ts";
import { cloneOperation } from "./workloads/clone.ts";
import { moveOperation } from "./workloads/move.ts";

const listResources = read({
  id: "list_resources",
  route: "GET /resources",
  summary: "List all applications, databases and services in one go",
  keywords: "everything inventory system search_resources",
  columns: ["uuid", "name", "type", "status", "fqdn"],
});

/** The operations that create, change and delete workloads and their tasks, storages, tags and backups. */
export const workloadOperations: Operation[] = [
  listResources,
  ...createOperations,
  updateApplication,
  ...routeOperations,
  ...destinationOperations,
  ...previewOperations,
  ...databaseOperations,
  backupDatabase,
  ...scheduleOperations,
  ...serviceOperations,
  ...containerOperations,
  ...WORKLOAD_KINDS.flatMap((kind) => [deleteWorkload(kind), moveOperation(kind), cloneOperation(kind)]),
  checkEnvironmentCopy,
  ...taskOperations,
  ...storageOperations,
  ...tagOperations,
  ...batchOperations,
];
