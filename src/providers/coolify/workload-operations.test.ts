import { expect, test } from "vitest";
import { BACKUP, CHILDREN, OWNERS, seedWorkloadParts } from "../../../test/support/coolify-workloads.ts";
import { openDemoStack } from "../../../test/support/demo-stack.ts";
import { workloadOperations } from "./workload-operations.ts";

/** Operation, arguments, and something that the answer holds. The writes are in test/provider-suite. */
const READS = [
  ["list_resources", {}, "standalone-redis"],
  ["list_tags", {}, "storefront"],
  ["list_application_destinations", { uuid: "blog" }, "is_primary"],
  ["list_application_previews", { uuid: "shop" }, "no list of previews"],
  ["list_database_backups", { uuid: "shop-db" }, "success"],
  ["get_database_backup", BACKUP, "retention"],
  ["list_backup_executions", BACKUP, "latest.dmp"],
  ["list_database_dumps", { uuid: "shop-db" }, "on_server"],
  ["list_application_task_executions", { uuid: "worker", task_uuid: "expire-baskets" }, "18 expired"],
  ["list_service_task_executions", { uuid: "analytics", task_uuid: "tidy" }, ""],
  ["list_application_tasks", { uuid: "worker" }, "tidy"],
  ["list_service_tasks", { uuid: "analytics" }, "tidy"],
  ...Object.entries(OWNERS).flatMap(([kind, uuid]) => [
    [`list_${kind}_storages`, { uuid }, "/app.ini"],
    [`list_${kind}_tags`, { uuid }, "blue"],
  ]),
  ["search_service_templates", { query: "wordpress" }, "wordpress-with-mysql"],
  ...Object.entries(CHILDREN).flatMap(([part, child]) => [
    [`list_service_${part}s`, { uuid: "analytics" }, child.app_uuid ?? child.database_uuid],
    [`get_service_${part}`, child, "image"],
    [`get_service_${part}_logs`, { ...child, lines: 5 }, "lines"],
  ]),
];

test("the table holds every read", () => {
  const reads = workloadOperations.filter(({ effect }) => effect === "read");
  expect(READS.map(([id]) => `coolify.${id}`).sort()).toEqual(reads.map(({ id }) => id).sort());
});

test.each(READS)("%s is slim, and shows what was asked", async (id, args, shown) => {
  const { sim, read } = await openDemoStack();
  seedWorkloadParts(sim);
  const result = await read(`coolify.${id}`, args);
  expect(result.outcome, result.message).toBe("ok");
  expect(JSON.stringify(result)).toContain(shown);
  expect(JSON.stringify(result).length).toBeLessThan(1500);
});
