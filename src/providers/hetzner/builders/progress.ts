import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { type Route, requestOf } from "../../../provider-kit/routes.ts";
import { tryParse } from "../../../transport/reply.ts";
import { type Action, action, describeFailure, readActions, recentActions } from "../api/actions.ts";
import type { ResourceType } from "../api/resource-type.ts";

/** The receipt of every Hetzner write. */
export interface Progress {
  actions: Action[];
  /** When the last of them was first seen to have ended. */
  endedAt?: number;
  /** The id of what the write created. */
  created?: string;
  /** What that held when it was confirmed. */
  contents?: string;
  /** Absent if the reply was lost, and the rest was pieced together afterwards. */
  replied?: boolean;
  issued: Record<string, string>;
}

const ONE_TIME_SECRETS = ["root_password", "password", "wss_url"];
const MIN_TIMEOUT_MS = 1000;

const writeReply = z.looseObject({
  action: action.nullish(),
  actions: z.array(action).nullish(),
  next_actions: z.array(action).nullish(),
});

/** A reply of any other shape starts no Action that could be followed, and reading back decides. */
export async function sendWrite(
  context: Context,
  route: Route,
  args: JsonObject,
): Promise<{ progress: Progress; body: JsonObject }> {
  const reply = await context.http.send(requestOf(route, args));
  const body = tryParse(reply.text, writeReply) ?? {};
  const actions = [body.action ?? [], body.actions ?? [], body.next_actions ?? []].flat();
  const issued = ONE_TIME_SECRETS.flatMap((name) =>
    typeof body[name] === "string" ? [[name, body[name]]] : [],
  );
  return { progress: { actions, replied: true, issued: Object.fromEntries(issued) }, body };
}

/** Brings the Actions up to date. `unsettled` is the answer while one runs, or if one failed. */
export async function followActions(
  context: Context,
  resourceType: ResourceType,
  earlier: Progress,
): Promise<{ progress: Progress; unsettled?: Check<Progress> }> {
  const ids = earlier.actions.filter(isRunning).map(({ id }) => id);
  const fresh = await readActions(context, resourceType, ids);
  const actions = earlier.actions.map((each) => fresh.find(({ id }) => id === each.id) ?? each);
  const progress = { ...earlier, actions };

  const running = actions.filter(isRunning);
  if (running.length > 0) {
    const steps = running.map((each) => `${each.command} (${each.progress}%)`).join(", ");
    return {
      progress,
      unsettled: { status: "pending", message: `Hetzner is at work: ${steps}.`, receipt: progress },
    };
  }
  progress.endedAt ??= Date.now();
  const failures = actions.filter(({ status }) => status !== "success").map(describeFailure);
  if (failures.length === 0) return { progress };
  return { progress, unsettled: { status: "failed", message: failures.join(" "), receipt: progress } };
}

function isRunning({ status }: Action): boolean {
  return status === "running";
}

/** A resource can lag behind its Actions. `factor` stretches the wait for what a guest system has to do. */
export function mayStillSettle(context: Context, { actions, endedAt = 0 }: Progress, factor = 1): boolean {
  const patience = Math.max(MIN_TIMEOUT_MS, context.connection.settleMs * factor);
  return actions.length > 0 && Date.now() - endedAt < patience;
}

/**
 * After a lost reply, a write that shows nothing yet may be one of the Actions that are running.
 * Ask before reading the resource, or an Action that ends in between goes unseen.
 */
export async function stillAtWork(
  context: Context,
  resourceType: ResourceType,
  id: string,
): Promise<Check<Progress> | undefined> {
  const [running] = await recentActions(context, resourceType, id, { status: ["running"] });
  return running && { status: "pending", message: `The Action ${running.command} is running on it.` };
}

/** Whether `seen` has all that is `wanted`. An object may have more members; a list may not. */
export function satisfies(seen: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(seen) &&
      seen.length === wanted.length &&
      wanted.every((item, index) => satisfies(seen[index], item))
    );
  }
  if (!isJsonObject(wanted)) return (seen ?? null) === wanted;
  return isJsonObject(seen) && Object.entries(wanted).every(([key, value]) => satisfies(seen[key], value));
}
