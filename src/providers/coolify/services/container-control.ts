import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { isStale, STALE_STATUS, stateOf } from "../api/status.ts";
import { JOB_TIMEOUT, pendingJob, STATUS_TIMEOUT } from "../api/watch.ts";
import { action, type SentAction } from "../builders/action.ts";
import { pathArguments } from "../builders/request.ts";
import { findRow, type ResourceType } from "../builders/resource-type.ts";
import { containerServesLog } from "../lifecycle/container.ts";
import { readOwner } from "../workloads/resource-type.ts";

const VERBS = ["start", "stop", "restart"] as const;
type Verb = (typeof VERBS)[number];

/** The stored status lags, so a container counts as running or stopped only while its log route does not object. */
async function inspectContainer(context: Context, row: JsonObject, args: JsonObject) {
  const service = await readOwner(context, "service", args);
  if (isStale(service)) throw new Problem("conflict", STALE_STATUS);
  const stored = stateOf({ status: String(row.status) }) === "running";
  const served = await containerServesLog(context, service, { uuid: String(row.uuid) });
  return { running: served ?? stored, lagging: served === !stored };
}

function control(part: string, resourceType: ResourceType, path: string, verb: Verb) {
  const route = `POST ${path}/${verb}`;
  const wanted = verb !== "stop";

  async function look(context: Context, args: JsonObject) {
    const row = await findRow(context, resourceType, args);
    return row ? inspectContainer(context, row, args) : { running: false, lagging: false };
  }

  /** `memo` says that it ran before and is replaced, so that running proves nothing until it was seen down. */
  async function check(context: Context, sent: SentAction<boolean>): Promise<Check<JsonObject>> {
    const { name, args, memo: replaced } = sent.state;
    const { running, lagging } = await look(context, args);
    const now = `The ${name} ${running ? "runs" : "does not run"}`;
    if (running !== wanted) {
      return { ...pendingJob(context, sent, `${now}.`), receipt: replaced ? { sawDown: true } : undefined };
    }
    if (lagging) {
      const message = `${now} by its log, but Coolify's status does not say so yet.`;
      return { status: isOverdue(context, sent.sentAt, STATUS_TIMEOUT) ? "unavailable" : "pending", message };
    }
    if (!replaced || sent.receipt?.sawDown) return { status: "confirmed", message: `${now}.` };
    return {
      status: isOverdue(context, sent.sentAt, JOB_TIMEOUT) ? "unavailable" : "pending",
      message: `${now}, as it did before. Coolify keeps no record that would prove that it was started anew.`,
    };
  }

  const opposite = `coolify.${wanted ? "stop" : "start"}_service_${part}`;
  return action<boolean>(resourceType, {
    id: `${verb}_service_${part}`,
    route,
    since: resourceType.since,
    summary: `${verb.replace(/^./, (letter) => letter.toUpperCase())} one ${part} container of a service, leaving the others alone`,
    keywords: `${verb}_${part} sub child single`,
    async plan(context, row, args) {
      const { running, lagging } = await inspectContainer(context, row, args);
      const replaced = running && wanted && Boolean(verb === "restart" || args.force || args.latest);
      return {
        title: `${verb} %${args.latest ? " with the latest image" : ""}`,
        diff: running === wanted ? [] : [{ field: "running", before: running, after: wanted }],
        unchanged: running === wanted && !lagging && !replaced,
        interrupts: running,
        irreversible: replaced ? "A container that was replaced cannot be brought back." : undefined,
        memo: replaced,
      };
    },
    check,
    undo: {
      calls: ({ state, delivery }) =>
        delivery === "unneeded" ? [] : [{ operation: opposite, args: pathArguments(route, state.args) }],
      drift: async (context, { state }) =>
        (await look(context, state.args)).running === wanted
          ? undefined
          : `It was ${wanted ? "stopped" : "started"} since.`,
    },
  });
}

/** Start, stop and restart of one container of a service. `path` is that container's route. */
export function controlOperations(part: string, resourceType: ResourceType, path: string) {
  return VERBS.map((verb) => control(part, resourceType, path, verb));
}
