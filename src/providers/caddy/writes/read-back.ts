import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { isJsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { formatPath } from "../../../provider-kit/caddy/json.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { readConfig } from "../api/admin-api.ts";
import { MergeConflict, reversed, type Transition, tryMerge } from "../config/merge.ts";
import { behaviourOf, newlyShadowed, sitesOf } from "../config/sites.ts";
import { probeSite } from "./site-probe.ts";
import type { SiteKey, WriteState } from "./stored.ts";

/** The old admin listener keeps answering for a moment after a write has replaced it. */
const ADMIN_RESTART_TIMEOUT: Timeout = { fixedMs: 1500 };

export type SentWrite = Sent<JsonObject, WriteState, Transition>;

export function behaviourAt(config: unknown, { server, name }: SiteKey): string {
  return behaviourOf(sitesOf(config).filter((site) => site.server.name === server && site.name === name));
}

export async function checkWrite(context: Context, sent: SentWrite): Promise<Check<Transition>> {
  const { state, delivery } = sent;
  let config: unknown;
  try {
    ({ config } = await readConfig(context));
  } catch (error) {
    if (!state.mayLockOut || !(error instanceof ProviderProblem) || error.reason === "interrupted")
      throw error;
    const message = `As the plan warned, the admin API no longer accepts this connection, so the config cannot be read back or undone from here. ${error.message}`;
    return { status: "unavailable", message, irreversible: "The admin API is unreachable." };
  }
  if (state.mayLockOut && !isOverdue(context, sent.sentAt, ADMIN_RESTART_TIMEOUT)) {
    return { status: "pending", message: "Waiting to see whether the admin API stays reachable." };
  }

  const transition = sent.receipt ?? state.transition;
  if (!transition) {
    return {
      status: "unavailable",
      message: "The config that Caddy made from the Caddyfile is not known. Check it with caddy.get_config.",
    };
  }
  // The write has applied if and only if its reverse merges cleanly, whatever else has changed in the config.
  const undone = tryMerge(reversed(transition), config);
  if (undone instanceof MergeConflict) {
    if (!(tryMerge(transition, config) instanceof MergeConflict)) {
      return { status: "untouched", message: "The config is as it was before the write." };
    }
    const message = `The config at ${formatPath(undone.path)} is neither as before nor as requested. Somebody else may have changed it; check it with caddy.get_config.`;
    return { status: "mismatch", message };
  }

  const check: Check<Transition> =
    state.visit && state.site && !sent.unprobed
      ? await probeSite(context, config, state.site.id, state.visit, sent)
      : { status: "confirmed", message: "Read back: the config is as requested." };
  return delivery === "unknown" ? { ...check, receipt: transition } : check;
}

export const undoWrite: Undo<JsonObject, WriteState, Transition> = {
  calls({ state, receipt, delivery }) {
    const transition = receipt ?? state.transition;
    if (!transition || delivery === "unneeded") return [];
    const [from, to] = [transition.to, transition.from].map((config) =>
      isJsonObject(config) ? config : null,
    );
    return [callTo("caddy.patch_config", { from, to })];
  },

  async drift(context, { state: { site, transition: planned }, receipt }) {
    const transition = receipt ?? planned;
    if (!transition) return "The config that this write produced is not known.";
    const { config } = await readConfig(context);
    const undone = tryMerge(reversed(transition), config);
    if (undone instanceof MergeConflict) return `The config at ${formatPath(undone.path)} has changed since.`;
    if (
      site &&
      (behaviourAt(config, site) !== site.after || behaviourAt(undone.config, site) !== site.before)
    ) {
      return `The routes for ${site.name} have changed since.`;
    }
    const [hidden] = newlyShadowed(undone.config, config, transition.from);
    return hidden && `Routes were added since, and no request would reach ${hidden} after the undo.`;
  },
};
