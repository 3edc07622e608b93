import { setTimeout as sleep } from "node:timers/promises";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readConfig, type Snapshot, writeConfig } from "../api/admin-api.ts";
import { MergeConflict, type Transition, transitionOf, tryMerge } from "../config/merge.ts";
import type { WriteState } from "./stored.ts";

const MAX_ATTEMPTS = 8;
const BACKOFF_MS = 40;

export function concurrentChangeError(): Problem {
  return new ProviderProblem(
    "conflict",
    "Somebody else has just changed the same part of the config. Nothing was written; check the config and try again.",
  );
}

/** Reads the config, and writes the result of `decide` with If-Match. Starts again if another writer came first. */
export async function sendWrite(
  context: Context,
  state: WriteState,
  decide: (snapshot: Snapshot) => unknown,
): Promise<Transition> {
  for (let attempt = 1; ; attempt++) {
    const snapshot = await readConfig(context).catch(rethrowAsNotApplied);
    const after = decide(snapshot);
    const transition = transitionOf(snapshot.config, after);
    try {
      await writeConfig(context, snapshot, after);
      return transition;
    } catch (error) {
      if (!(error instanceof ProviderProblem)) throw error;
      if (state.mayLockOut && error.reason === "invalid_arguments") {
        const message = `${error.message} Caddy applies new admin settings first, and does not roll them back.`;
        throw new ProviderProblem(error.reason, message, { impact: "finished" });
      }
      if (attempt === MAX_ATTEMPTS || !(await hasLostRace(context, error, snapshot, transition))) throw error;
      // The pause is random, so that two writers do not collide again.
      await sleep(Math.random() * BACKOFF_MS * attempt);
    }
  }
}

/**
 * Whether another writer came first, so that this write certainly had no effect. That usually gives 412, but the other
 * writer's reload also restarts the admin listener, which drops waiting connections. A dropped write has failed for
 * good if it is not in the config and its If-Match is outdated.
 */
async function hasLostRace(
  context: Context,
  error: ProviderProblem,
  sentOn: Snapshot,
  transition: Transition,
) {
  if (error.status === 412) return true;
  if (error.reason !== "network_error") return false;
  const now = await readConfig(context).catch(() => undefined);
  if (!now?.etag || now.etag === sentOn.etag) return false;
  return !(tryMerge(transition, now.config) instanceof MergeConflict);
}

/** Rethrows the error of a request that precedes the write. However that request failed, the config is unchanged. */
export function rethrowAsNotApplied(error: unknown): never {
  throw error instanceof Problem ? new ProviderProblem(error.reason, error.message) : error;
}
