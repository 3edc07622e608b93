import { randomBytes } from "node:crypto";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineSequence } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { idArgument } from "../api/ids.ts";
import { isStale, stateOf, statusOf } from "../api/status.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { pendingJob } from "../api/watch.ts";
import { containersOf, type Workload } from "../api/workloads.ts";
import { type ActionReceipt, action, type SentAction } from "../builders/action.ts";
import type { ArgsOf } from "../builders/definition.ts";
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
  throw new Problem(
    "conflict",
    `The status of "${row.name}" is ${statusOf(row)}. It must be running to run a command.`,
  );
}

export function runTask(kind: TaskOwner) {
  async function check(
    context: Context,
    sent: SentAction<string[], ArgsOf<`run_${TaskOwner}_task`>>,
  ): Promise<Check<ActionReceipt>> {
    const { name, args, memo } = sent.state;
    const run = (await readExecutions(context, kind, args)).findLast(
      ({ uuid }) => !memo.includes(String(uuid)),
    );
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
    // The uuids of the earlier executions. Coolify's reply does not name the new one.
    memo: z.array(z.string()),
    async plan(context, row, args) {
      await requireRunningOwner(context, kind, args);
      return {
        title: "run %",
        diff: [{ field: "runs", after: row.command ?? HIDDEN }],
        memo: (await readExecutions(context, kind, args)).map(({ uuid }) => String(uuid)),
      };
    },
    check,
  });
}

/** Coolify can only run a command as a scheduled task, so this creates a disabled task, runs it and deletes it. */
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
      // Check the version first, so that no task is created that cannot be run.
      if (!isAtLeast(await readVersion(context), since)) {
        throw new Problem(
          "unsupported",
          `Running a task on demand needs Coolify ${since} or later. Upgrade Coolify.`,
        );
      }
      const owner = await requireRunningOwner(context, kind, args);
      const containers = containersOf(owner).map(({ name }) => name);
      if (containers.length > 1 && !containers.includes(args.container ?? "")) {
        throw new Problem("invalid_arguments", `Pass container as one of: ${containers.join(", ")}.`);
      }

      const name = `stackhand-once-${randomBytes(4).toString("hex")}`;
      const step = (verb: "run" | "delete", danger: string) => ({
        ...callTo(`coolify.${verb}_${kind}_task`, { uuid: args.uuid, task_uuid: name }),
        foreseen: {
          title: `${verb} scheduled task "${name}" of ${kind} "${owner.name}"`,
          target: context.ref(kind, args.uuid),
          dangers: [danger],
        },
      });
      return {
        title: `run in ${kind} ${owner.name}: ${args.command}`,
        calls: [
          callTo(`coolify.create_${kind}_task`, { ...args, name, frequency: "yearly", enabled: false }),
          step("run", RUNS_A_COMMAND),
          { ...step("delete", TASK_IS_LOST), cleansUp: true },
        ],
      };
    },
  });
}
