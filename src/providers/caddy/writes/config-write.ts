import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual as same } from "node:util";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Difference, Prepared } from "../../../provider-api/write.ts";
import { digest, objectsIn, valueAt } from "../../../provider-kit/caddy/json.ts";
import type { ExpectedSite } from "../../../provider-kit/site-check.ts";
import { readConfig, requireEtag, type Snapshot, writeConfig } from "../api/admin-api.ts";
import type { CaddyfileChange } from "../caddyfile/proof/edit-caddyfile.ts";
import { MergeConflict, type Transition, transitionOf, tryMerge } from "../config/merge.ts";
import { lockoutDangers } from "./dangers.ts";
import { behaviourAt, checkWrite, undoWrite } from "./read-back.ts";
import { sharedRouteWarnings, withCallsForSharedSites } from "./shared-routes.ts";
import { restartWarning, sideEffects } from "./side-effects.ts";
import { type SiteKey, storedConfigWrite, type WriteState } from "./stored.ts";

const MAX_ATTEMPTS = 8;
const BACKOFF_MS = 40;

/** The config that an operation wants. The request, the read-back and the undo are derived from it. */
export interface Proposal {
  title: string;
  after: unknown;
  diff: Difference[];
  /** The unmasked part of the config that the write depends on. Changes to other parts do not make a plan stale. */
  basis: unknown;
  dangers?: string[];
  warnings?: string[];
  interrupts?: boolean;
  /** The site that the write changes, if there is just one. */
  changedSite?: SiteKey;
  /** The other sites that shared its route, and stay unchanged. */
  leftBehind?: SiteKey[];
  expected?: ExpectedSite;
  /** Missing for a change of raw config, which has no counterpart in a Caddyfile. */
  inCaddyfile?: CaddyfileChange;
}

export type Propose<Args> = (context: Context, snapshot: Snapshot, args: Args) => Proposal;

type Description<Args> = Omit<WriteOperation<Args>, "stored" | "prepare" | "send" | "check" | "undo">;

export function defineConfigWrite<Args extends JsonObject>({
  propose,
  ...description
}: Description<Args> & { propose: Propose<Args> }): WriteOperation {
  return defineWrite<Args, WriteState, Transition>({
    ...description,
    stored: storedConfigWrite,
    prepare: async (context, args) => {
      const snapshot = await readConfig(context);
      return prepareWrite(context, snapshot, propose(context, snapshot, args));
    },
    send: (context, args, state) =>
      sendWrite(context, state, (snapshot) => {
        const proposal = propose(context, snapshot, args);
        if (prepareWrite(context, snapshot, proposal).state.premise !== state.premise)
          throw concurrentChangeError();
        return proposal.after;
      }),
    check: async (context, sent) =>
      withCallsForSharedSites(await checkWrite(context, sent), description.id, sent),
    undo: undoWrite,
  });
}

export function prepareWrite(context: Context, snapshot: Snapshot, proposal: Proposal): Prepared<WriteState> {
  const { title, after, diff, basis, changedSite, expected, interrupts } = proposal;
  const before = snapshot.config;
  const unchanged = same(before, after);
  if (!unchanged) requireEtag(context, snapshot);
  refuseRepeatedIds(before, after);

  const risks = lockoutDangers(before, after, context.connection);
  const { affected, dangers: sideEffectDangers } = sideEffects(before, after, changedSite);
  const dangers = unchanged ? [] : [...(proposal.dangers ?? []), ...sideEffectDangers, ...risks];
  const leftBehind = unchanged ? [] : (proposal.leftBehind ?? []);
  return {
    title,
    target: changedSite && context.ref("site", changedSite.id),
    diff: unchanged ? [] : diff,
    basis,
    dangers,
    warnings: [
      ...(proposal.warnings ?? []),
      ...sharedRouteWarnings(leftBehind),
      ...(unchanged ? [] : [restartWarning(after)]),
    ],
    affects: affected.map((id) => context.ref("site", id)),
    interrupts,
    unchanged,
    irreversible: valueAt(after, ["admin", "disabled"])
      ? "The write closes the admin API, which an undo needs."
      : undefined,
    state: {
      premise: digest([title, diff, basis, dangers, unchanged]),
      transition: transitionOf(before, after),
      mayLockOut: risks.length > 0,
      site: changedSite && {
        ...changedSite,
        before: behaviourAt(before, changedSite),
        after: behaviourAt(after, changedSite),
      },
      visit: expected,
      leftBehind,
    },
  };
}

/** Caddy 2.11 rejects a repeated @id, but 2.6 accepts it and lets the later object hide the earlier one. */
function refuseRepeatedIds(before: unknown, after: unknown): void {
  const repeatedIn = (config: unknown) => {
    const ids = objectsIn(config).flatMap(({ fields }) => ("@id" in fields ? [String(fields["@id"])] : []));
    return ids.sort().filter((id, index) => id === ids[index + 1]);
  };
  const known = repeatedIn(before);
  const id = repeatedIn(after).find((repeated) => !known.includes(repeated));
  if (id !== undefined)
    throw new Problem("invalid_arguments", `Two objects would have the @id "${id}". Rename one.`);
}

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
