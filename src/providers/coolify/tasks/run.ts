import { randomBytes } from "node:crypto";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineSequence } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { idArgument } from "../api/ids.ts";
import { isStale, stateOf, statusOf } from "../api/status.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { pendingJob } from "../api/watch.ts";
import { containersOf, type Workload } from "../api/workloads.ts";
import { action, type SentAction } from "../builders/action.ts";
import { servesLog } from "../lifecycle/container.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { readOwner, withArticle } from "../workloads/resource-type.ts";
import {
  commandArgument,
  HIDDEN,
  outputOf,
  RUNS_A_COMMAND,
  readExecutions,
  type TaskOwner,
  tasksPath,
  taskType,
} from "./resource-type.ts";

const since = "4.3.0";
const MAX_OUTPUT_LENGTH = 5000;

export const TASK_IS_LOST = "The task no longer runs, and the record of its runs is lost.";

async function requireRunningOwner(context: Context, kind: TaskOwner, args: JsonObject): Promise<Workload> {
  const row = await readOwner(context, kind, args);
  const stopped = stateOf(row) === "exited" && !(await servesLog(context, kind, row));
  if (!stopped && !isStale(row)) return row;
  throw new Problem("conflict", `"${row.name}" reads ${statusOf(row)}. It must be running to run a command.`);
}

export function runTask(kind: TaskOwner) {
  /** `memo` holds the executions from before, since the reply names none. */
  async function check(context: Context, sent: SentAction<unknown[]>): Promise<Check<JsonObject>> {
    const { name, args, memo } = sent.state;
    const run = (await readExecutions(context, kind, args)).findLast(({ uuid }) => !memo.includes(uuid));
    if (!run) return pendingJob(context, sent, `The ${name} has not begun.`);
    if (run.status === "running")
      return { status: "pending", message: `The ${name} is running.`, receipt: {} };

    const caveat = await learnSecrets(context, kind, await readOwner(context, kind, args));
    const succeeded = run.status === "success";
    return {
      status: succeeded ? "confirmed" : "failed",
      message: `The command ${succeeded ? "succeeded" : "failed"}. ${caveat ?? ""}`.trim(),
      data: { untrusted_output: outputOf(context, run, MAX_OUTPUT_LENGTH) },
    };
  }

  return action(taskType(kind), {
    id: `run_${kind}_task`,
    route: `POST ${tasksPath(kind)}/{task_uuid}/execute`,
    since,
    summary: `Run a scheduled task of ${withArticle(kind)} now, and return its output`,
    keywords: "scheduled_tasks execute trigger cron job",
    danger: RUNS_A_COMMAND,
    async plan(context, row, args) {
      await requireRunningOwner(context, kind, args);
      return {
        title: "run %",
        diff: [{ field: "runs", after: row.command ?? HIDDEN }],
        memo: (await readExecutions(context, kind, args)).map(({ uuid }) => uuid),
      };
    },
    check,
  });
}

/** A task is the only way into a container, so this makes one that is never due, runs it and deletes it. */
export function runCommand(kind: TaskOwner) {
  return defineSequence({
    id: `coolify.run_${kind}_command`,
    summary: `Run a shell command once in a container of ${withArticle(kind)}, and return its output`,
    keywords: "scheduled_tasks run_once exec one-off migration migrate script terminal console",
    method: "POST",
    path: tasksPath(kind),
    effect: "destructive",
    args: z.strictObject({
      uuid: idArgument(kind),
      command: commandArgument,
      container: z.string().optional().describe("Its name in the compose file, if there are several"),
      timeout: z.int().min(1).optional().describe("Seconds; 300 unless given"),
    }),
    async sequence(context, args) {
      // Known beforehand, so that no task is made that could not be run.
      if (!isAtLeast(await readVersion(context), since)) {
        throw new Problem("unsupported", `Running a task on demand came with Coolify ${since}. Upgrade it.`);
      }
      const owner = await requireRunningOwner(context, kind, args);
      const containers = containersOf(owner).map(({ name }) => name);
      if (containers.length > 1 && !containers.includes(args.container ?? "")) {
        throw new Problem("invalid_arguments", `Pass container as one of: ${containers.join(", ")}.`);
      }

      const name = `stackhand-once-${randomBytes(4).toString("hex")}`;
      const step = (verb: string, danger: string) => ({
        operation: `coolify.${verb}_${kind}_task`,
        args: { uuid: args.uuid, task_uuid: name },
        foreseen: {
          title: `${verb} scheduled task "${name}" of ${kind} "${owner.name}"`,
          target: context.ref(kind, args.uuid),
          dangers: [danger],
        },
      });
      return {
        title: `run in ${kind} ${owner.name}: ${args.command}`,
        calls: [
          {
            operation: `coolify.create_${kind}_task`,
            args: { ...args, name, frequency: "yearly", enabled: false },
          },
          step("run", RUNS_A_COMMAND),
          { ...step("delete", TASK_IS_LOST), cleansUp: true },
        ],
      };
    },
  });
}
