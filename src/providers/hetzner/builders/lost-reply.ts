import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { type Action, isAbout, recentActions } from "../api/actions.ts";
import type { ResourceType } from "../api/resource-type.ts";
import type { Progress } from "./progress.ts";

/** What a resource's history tells about a write whose reply was lost. */
export interface Traces {
  /** The receipt that the reply would have given, if the write's Action was found. */
  receipt?: Progress;
  /** New Actions by other names. Hetzner promises no names, so one of them may be the write's all the same. */
  others: Action[];
}

export async function findTraces(
  context: Context,
  resourceType: ResourceType,
  id: string,
  command: string,
  newestBefore = 0,
): Promise<Traces> {
  const fresh = (await recentActions(context, resourceType, id)).filter((each) => each.id > newestBefore);
  const actions = fresh.filter((each) => each.command === command && isAbout(resourceType, id, each));
  return actions.length > 0 ? { receipt: { actions, issued: {} }, others: [] } : { others: fresh };
}

export function inDoubt(name: string, others: Action[] = []): Check<Progress> | undefined {
  if (others.length === 0) return undefined;
  const list = others.map(({ id, command, status }) => `${command} (${id}, ${status})`).join(", ");
  return { status: "unavailable", message: `The ${name} has new Actions that may be this write: ${list}.` };
}

/** Hetzner shows a password once, in the reply. `remedy` says how to get another. */
export function aboutLostSecret(receipt: Progress | undefined, remedy: string | undefined): string {
  return receipt?.replied || !remedy ? "" : ` The password was in the lost reply: ${remedy}.`;
}
