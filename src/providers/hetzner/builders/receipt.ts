import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { type Route, requestOf } from "../../../provider-kit/routes.ts";
import { tryParse } from "../../../transport/reply.ts";
import { type Action, action, describeFailure, listRecentActions, readActions } from "../api/actions.ts";
import type { ResourceType } from "../api/resource-type.ts";

export const storedReceipt = z.object({
  actions: z.array(action),
  /** When a check first saw that all Actions had ended. */
  endedAt: z.number().optional(),
  /** The id of the resource that the write created. */
  created: z.string().optional(),
  /** That resource's labels and contents when the create was confirmed, as JSON text. */
  contents: z.string().optional(),
  /** Not set if the reply was lost, and the receipt was rebuilt from the resource's history. */
  replied: z.boolean().optional(),
  /** The secrets that Hetzner shows only once, by name. */
  issued: z.record(z.string(), z.string()),
});

/** The receipt of every write that a builder makes. */
export type Receipt = z.output<typeof storedReceipt>;

const ONE_TIME_SECRETS = ["root_password", "password", "wss_url"];

/** How long reads may lag behind a finished Action: six seconds by default. */
export const READ_LAG_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 1 };

const writeReply = z.looseObject({
  action: action.nullish(),
  actions: z.array(action).nullish(),
  next_actions: z.array(action).nullish(),
});

/** If the reply has an unexpected shape, the receipt has no Actions and the read-back alone decides. */
export async function sendWrite(
  context: Context,
  route: Route,
  args: JsonObject,
): Promise<{ receipt: Receipt; body: JsonObject }> {
  const reply = await context.http.send(requestOf(route, args));
  const body = tryParse(reply.text, writeReply) ?? {};
  const actions = [body.action ?? [], body.actions ?? [], body.next_actions ?? []].flat();
  const issued = ONE_TIME_SECRETS.flatMap((name) =>
    typeof body[name] === "string" ? [[name, body[name]]] : [],
  );
  return { receipt: { actions, replied: true, issued: Object.fromEntries(issued) }, body };
}

/** Refreshes a receipt's Actions. If one is running or has failed, `incomplete` is the answer for `check`. */
export async function followActions(
  context: Context,
  resourceType: ResourceType,
  earlier: Receipt,
): Promise<{ receipt: Receipt; incomplete?: Check<Receipt> }> {
  const ids = earlier.actions.filter(isRunning).map(({ id }) => id);
  const fresh = await readActions(context, resourceType, ids);
  const actions = earlier.actions.map((each) => fresh.find(({ id }) => id === each.id) ?? each);
  const receipt = { ...earlier, actions };

  const running = actions.filter(isRunning);
  if (running.length > 0) {
    const steps = running.map((each) => `${each.command} (${each.progress}%)`).join(", ");
    return {
      receipt,
      incomplete: { status: "pending", message: `Hetzner is still running ${steps}.`, receipt },
    };
  }
  receipt.endedAt ??= Date.now();
  const failures = actions.filter(({ status }) => status !== "success").map(describeFailure);
  if (failures.length === 0) return { receipt };
  return { receipt, incomplete: { status: "failed", message: failures.join(" "), receipt } };
}

function isRunning({ status }: Action): boolean {
  return status === "running";
}

/** Whether to keep waiting for a resource whose Actions have ended, since reads can lag behind them. */
export function mayStillSettle(
  context: Context,
  { actions, endedAt = 0 }: Receipt,
  timeout: Timeout,
): boolean {
  return actions.length > 0 && !isOverdue(context, endedAt, timeout);
}

/**
 * Answers `pending` while any Action runs on the resource. After a lost reply, that Action may be the write.
 * Call this before reading the resource, or an Action that ends between the two requests is missed.
 */
export async function checkRunningAction(
  context: Context,
  resourceType: ResourceType,
  id: string,
): Promise<Check<Receipt> | undefined> {
  const [running] = await listRecentActions(context, resourceType, id, { status: ["running"] });
  return (
    running && {
      status: "pending",
      message: `The Action ${running.command} is still running on the ${resourceType.noun}.`,
    }
  );
}
