import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { callRoute, records } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { readOwner } from "../workloads/resource-type.ts";

/** Databases have no tasks. */
export const TASK_OWNERS = ["application", "service"] as const;
export type TaskOwner = (typeof TASK_OWNERS)[number];

const MAX_COMMAND_LENGTH = 255;

export const RUNS_A_COMMAND = "It runs a command in the container, with its variables and data.";

export const frequencyArgument = z
  .string()
  .min(1)
  .describe("Cron, or every_minute, hourly, daily, weekly, monthly or yearly");

/** A longer command overflows its column, and Coolify answers 500. */
export const commandArgument = z
  .string()
  .min(1)
  .max(
    MAX_COMMAND_LENGTH,
    `Coolify stores at most ${MAX_COMMAND_LENGTH} characters. Put the rest in a script`,
  )
  .meta({ script: true });

export function tasksPath(kind: TaskOwner) {
  return `/${kind}s/{uuid}/scheduled-tasks` as const;
}

export function taskType(kind: TaskOwner): ResourceType {
  return {
    noun: "scheduled task",
    kind,
    param: "task_uuid",
    async list(context, args) {
      // A command, and what it prints, may repeat any secret of its owner.
      await learnSecrets(context, kind, await readOwner(context, kind, args));
      return callRoute(context, { route: `GET ${tasksPath(kind)}` }, args, records);
    },
    fields: {
      command: { danger: RUNS_A_COMMAND },
      // Enabling or rescheduling a task can make its command run at once, which is as dangerous as running the task.
      enabled: { danger: ({ creating, after }) => !creating && Boolean(after) && RUNS_A_COMMAND },
      frequency: { danger: ({ creating }) => !creating && "The command then runs at other times." },
      container: { danger: ({ creating }) => !creating && "The command then runs in another container." },
    },
  };
}

/** Newest first. */
export async function readExecutions(
  context: Context,
  kind: TaskOwner,
  args: JsonObject,
): Promise<JsonObject[]> {
  const rows = await callRoute(
    context,
    { route: `GET ${tasksPath(kind)}/{task_uuid}/executions` },
    args,
    records,
  );
  return rows.toSorted((one, other) => String(other.created_at).localeCompare(String(one.created_at)));
}

/** Without read:sensitive, Coolify omits a run's output from 4.4, and a task's command from 4.5.2. Empty output is null. */
export const HIDDEN = "[hidden: the token lacks the read:sensitive ability]";

/** Redacts the output before truncating it, so that no secret is cut in two and missed. */
export function outputOf({ redactor }: Context, { message }: JsonObject, maxLength: number): string {
  if (message === undefined) return HIDDEN;
  const text = redactor.output(String(message ?? ""));
  return text.length > maxLength
    ? `[${text.length - maxLength} characters cut]\n${text.slice(-maxLength)}`
    : text;
}
