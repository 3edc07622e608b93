import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { isStale, STALE_STATUS, stateOf } from "../api/status.ts";
import { JOB_TIMEOUT, pendingJob, STATUS_TIMEOUT } from "../api/watch.ts";
import { type ActionReceipt, action, type SentAction } from "../builders/action.ts";
import type { ArgsOf } from "../builders/definition.ts";
import { findRow, type ResourceType } from "../builders/resource-type.ts";
import { containerServesLog } from "../lifecycle/container.ts";
import { readOwner } from "../workloads/resource-type.ts";

/** Coolify keeps a service's application containers and its database containers under separate routes. */
export const CONTAINER_ROUTES = {
  application: { param: "app_uuid", path: "/services/{uuid}/applications/{app_uuid}" },
  database: { param: "database_uuid", path: "/services/{uuid}/databases/{database_uuid}" },
} as const;
export type ContainerKind = keyof typeof CONTAINER_ROUTES;

const VERBS = ["start", "stop", "restart"] as const;
type Verb = (typeof VERBS)[number];

type ControlArgs = ArgsOf<`${Verb}_service_${ContainerKind}`>;

/** The stored status lags, so the log route decides whether a container runs, if it gives a clear answer. */
async function inspectContainer(context: Context, row: JsonObject, args: JsonObject) {
  const service = await readOwner(context, "service", args);
  if (isStale(service)) throw new Problem("conflict", STALE_STATUS);
  const stored = stateOf({ status: String(row.status) }) === "running";
  const served = await containerServesLog(context, service, { uuid: String(row.uuid) });
  return { running: served ?? stored, lagging: served === !stored };
}

function control(kind: ContainerKind, resourceType: ResourceType, verb: Verb) {
  const wanted = verb !== "stop";

  async function readState(context: Context, args: JsonObject) {
    const row = await findRow(context, resourceType, args);
    return row ? inspectContainer(context, row, args) : { running: false, lagging: false };
  }

  async function check(
    context: Context,
    sent: SentAction<boolean, ControlArgs>,
  ): Promise<Check<ActionReceipt>> {
    const { name, args, memo: replaced } = sent.state;
    const { running, lagging } = await readState(context, args);
    const now = `The ${name} ${running ? "runs" : "does not run"}`;
    if (running !== wanted) {
      return { ...pendingJob(context, sent, `${now}.`), receipt: replaced ? { sawDown: true } : undefined };
    }
    if (lagging) {
      const message = `${now} according to its log, but Coolify's status does not show that yet.`;
      return { status: isOverdue(context, sent.sentAt, STATUS_TIMEOUT) ? "unavailable" : "pending", message };
    }
    if (!replaced || sent.receipt?.sawDown) return { status: "confirmed", message: `${now}.` };
    return {
      status: isOverdue(context, sent.sentAt, JOB_TIMEOUT) ? "unavailable" : "pending",
      message: `${now}, as it did before. Coolify keeps no record that would prove that it was restarted.`,
    };
  }

  function inverse({ uuid, app_uuid = "", database_uuid = "" }: ControlArgs) {
    const opposite = wanted ? "stop" : "start";
    return kind === "application"
      ? callTo(`coolify.${opposite}_service_application`, { uuid, app_uuid })
      : callTo(`coolify.${opposite}_service_database`, { uuid, database_uuid });
  }

  return action(resourceType, {
    id: `${verb}_service_${kind}`,
    route: `POST ${CONTAINER_ROUTES[kind].path}/${verb}`,
    since: resourceType.since,
    summary: `${verb.replace(/^./, (letter) => letter.toUpperCase())} one ${kind} container of a service, leaving the others alone`,
    keywords: `${verb}_${kind} sub child single`,
    // Whether a running container is replaced. Running then proves nothing until a check has seen it stopped.
    memo: z.boolean(),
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
      calls: ({ state, delivery }) => (delivery === "unneeded" ? [] : [inverse(state.args)]),
      drift: async (context, { state }) =>
        (await readState(context, state.args)).running === wanted
          ? undefined
          : `The ${state.name} has been ${wanted ? "stopped" : "started"} since.`,
    },
  });
}

/** The operations that start, stop and restart one container of a service. */
export function controlOperations(kind: ContainerKind, resourceType: ResourceType) {
  return VERBS.map((verb) => control(kind, resourceType, verb));
}
