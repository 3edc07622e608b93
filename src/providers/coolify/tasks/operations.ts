import * as z from "zod";
import { callTo } from "../../../provider-api/call.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { optionalText } from "../builders/request.ts";
import { listRows } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { withArticle } from "../workloads/resource-type.ts";
import {
  commandArgument,
  frequencyArgument,
  HIDDEN,
  outputOf,
  RUNS_A_COMMAND,
  readExecutions,
  TASK_OWNERS,
  type TaskOwner,
  tasksPath,
  taskType,
} from "./resource-type.ts";
import { runCommand, runTask, TASK_IS_LOST } from "./run.ts";

const DEFAULT_RUNS_SHOWN = 10;
const MAX_TOTAL_OUTPUT_LENGTH = 6000;

function operationsOf(kind: TaskOwner) {
  const resourceType = taskType(kind);
  const path = tasksPath(kind);
  return [
    read({
      id: `list_${kind}_tasks`,
      route: `GET ${path}`,
      summary: `List the scheduled tasks of ${withArticle(kind)}`,
      keywords: "list_scheduled_tasks cron jobs crontab",
      fetch: async (context, args) =>
        (await listRows(context, resourceType, args)).map((task) => ({ command: HIDDEN, ...task })),
      columns: ["uuid", "name", "frequency", "command", "container", "enabled", "timeout"],
    }),
    read({
      id: `list_${kind}_task_executions`,
      route: `GET ${path}/{task_uuid}/executions`,
      resourceType,
      summary: `List the latest runs of a scheduled task of ${withArticle(kind)}, with their output`,
      keywords: "list_scheduled_task_executions scheduled_tasks list_executions cron job history failed",
      untrusted: true,
      args: { set: { take: z.int().min(1).max(50).optional().describe("Fewer runs show more of each") } },
      async fetch(context, args) {
        const runs = (await readExecutions(context, kind, args)).slice(0, args.take ?? DEFAULT_RUNS_SHOWN);
        const share = Math.floor(MAX_TOTAL_OUTPUT_LENGTH / runs.length);
        return runs.map((run) => ({ ...run, message: outputOf(context, run, share) }));
      },
      columns: ["uuid", "status", "created_at", "duration", "message"],
    }),
    create(resourceType, {
      id: `create_${kind}_task`,
      route: `POST ${path}`,
      summary: `Schedule a command to run in ${withArticle(kind)}`,
      keywords: "scheduled_tasks add cron job recurring nightly periodic",
      danger: RUNS_A_COMMAND,
      undoneBy: `delete_${kind}_task`,
      args: { set: { command: commandArgument, frequency: frequencyArgument } },
    }),
    update(resourceType, {
      id: `update_${kind}_task`,
      route: `PATCH ${path}/{task_uuid}`,
      summary: `Change, pause or resume a scheduled task of ${withArticle(kind)}`,
      keywords: "scheduled_tasks edit cron job disable enable reschedule",
      args: { set: { command: commandArgument.optional(), frequency: frequencyArgument.optional() } },
    }),
    remove(resourceType, {
      id: `delete_${kind}_task`,
      route: `DELETE ${path}/{task_uuid}`,
      summary: `Delete a scheduled task of ${withArticle(kind)}`,
      keywords: "scheduled_tasks remove cron job",
      danger: TASK_IS_LOST,
      restore: ({ name, command, frequency, container, timeout, enabled }, { uuid }) =>
        command === undefined
          ? undefined
          : callTo(`coolify.create_${kind}_task`, {
              uuid,
              name: String(name),
              command: String(command),
              frequency: String(frequency),
              container: optionalText(container),
              timeout: typeof timeout === "number" ? timeout : undefined,
              enabled: Boolean(enabled),
            }),
    }),
    runTask(kind),
    runCommand(kind),
  ];
}

export const taskOperations = TASK_OWNERS.flatMap(operationsOf);
