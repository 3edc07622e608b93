import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { type Action, isActionAbout, listRecentActions } from "../api/actions.ts";
import type { ResourceType } from "../api/resource-type.ts";
import type { Receipt } from "./receipt.ts";

/** The Actions that started on a resource after a write whose reply was lost. */
export interface NewActions {
  /** The receipt that the reply would have given, if an Action has the expected command. */
  receipt?: Receipt;
  /** Actions with other commands. Hetzner does not document command names, so one may still be the write's. */
  others: Action[];
}

export async function findNewActions(
  context: Context,
  resourceType: ResourceType,
  id: string,
  command: string,
  newestBefore = 0,
): Promise<NewActions> {
  const all = (await listRecentActions(context, resourceType, id)).filter((each) => each.id > newestBefore);
  const actions = all.filter((each) => each.command === command && isActionAbout(resourceType, id, each));
  return actions.length > 0 ? { receipt: { actions, issued: {} }, others: [] } : { others: all };
}

/** Answers that the outcome is unknown, if there are new Actions that may or may not be the write's. */
export function reportUnknownActions(name: string, others: Action[] = []): Check<never> | undefined {
  if (others.length === 0) return undefined;
  const list = others.map(({ id, command, status }) => `${command} (${id}, ${status})`).join(", ");
  return { status: "unavailable", message: `The ${name} has new Actions that may be this write: ${list}.` };
}

/** Hetzner shows a password only once, in the reply. `remedy` says how to get another. */
export function describeLostPassword(receipt: Receipt | undefined, remedy: string | undefined): string {
  return receipt?.replied || !remedy ? "" : ` The password was in the lost reply: ${remedy}.`;
}
