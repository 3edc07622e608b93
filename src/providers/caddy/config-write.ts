import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual as same } from "node:util";
import type { Context } from "../../catalog/context.ts";
import { type Difference, defineWrite, type Prepared, type WriteOperation } from "../../catalog/operation.ts";
import { Problem, UpstreamProblem } from "../../core/problem.ts";
import type { Fields } from "../../core/result.ts";
import { readConfig, requireEtag, type Snapshot, writeConfig } from "./admin-api.ts";
import { lockouts } from "./hazards.ts";
import { digest } from "./json.ts";
import { type Transition, transitionOf } from "./merge.ts";
import { behaviourAt, checkWrite, type Subject, undoWrite, type WriteState } from "./read-back.ts";
import { restartWarning, sideEffects } from "./side-effects.ts";
import type { Visit } from "./site-probe.ts";

const MAX_ATTEMPTS = 8;
const BACKOFF_MS = 40;

/** What an operation wants the config to become. The request, the read-back and the undo follow from it. */
export interface Proposal {
  title: string;
  after: unknown;
  diff: Difference[];
  /** The unmasked part of the config that the write relies on. The rest may change without harm. */
  basis: unknown;
  dangers?: string[];
  warnings?: string[];
  /** The one site that the write is about. */
  subject?: Subject;
  visit?: Visit;
}

export type Propose<Args> = (context: Context, snapshot: Snapshot, args: Args) => Proposal;

type Description<Args> = Omit<WriteOperation<Args>, "prepare" | "send" | "check" | "undo">;

export function defineConfigWrite<Args extends Fields>({
  propose,
  ...description
}: Description<Args> & { propose: Propose<Args> }): WriteOperation {
  return defineWrite<Args, WriteState, Transition>({
    ...description,
    prepare: async (context, args) => {
      const snapshot = await readConfig(context);
      return prepareWrite(context, snapshot, propose(context, snapshot, args));
    },
    send: (context, args, state) =>
      sendWrite(context, (snapshot) => {
        const proposal = propose(context, snapshot, args);
        if (prepareWrite(context, snapshot, proposal).state.premise !== state.premise) throw overtaken();
        return proposal.after;
      }),
    check: checkWrite,
    undo: undoWrite,
  });
}

export function prepareWrite(context: Context, snapshot: Snapshot, proposal: Proposal): Prepared<WriteState> {
  const { title, after, diff, basis, subject, visit } = proposal;
  const before = snapshot.config;
  const unchanged = same(before, after);
  if (!unchanged) requireEtag(context, snapshot);

  const risks = lockouts(before, after, context.connection);
  const dangers = unchanged ? [] : [...(proposal.dangers ?? []), ...risks];
  const { affected, warnings } = sideEffects(before, after, subject);
  return {
    title,
    target: subject && context.ref("site", subject.id),
    diff: unchanged ? [] : diff,
    basis,
    dangers,
    warnings: [...(proposal.warnings ?? []), ...warnings, ...(unchanged ? [] : [restartWarning(after)])],
    affects: affected.map((id) => context.ref("site", id)),
    unchanged,
    state: {
      premise: digest([title, diff, basis, dangers, unchanged]),
      transition: transitionOf(before, after),
      mayLockOut: risks.length > 0,
      site: subject && {
        ...subject,
        before: behaviourAt(before, subject),
        after: behaviourAt(after, subject),
      },
      visit,
    },
  };
}

export function overtaken(): Problem {
  return new UpstreamProblem(
    "conflict",
    "Somebody else has just changed the same part of the config. Nothing was written; look at it and try again.",
  );
}

/** Reads, lets `decide` say what the config should become, and writes that unless it has changed meanwhile. */
export async function sendWrite(
  context: Context,
  decide: (snapshot: Snapshot) => unknown,
): Promise<Transition> {
  for (let attempt = 1; ; attempt++) {
    const snapshot = await readConfig(context).catch(rethrowAsHarmless);
    const after = decide(snapshot);
    try {
      await writeConfig(context, snapshot, after);
      return transitionOf(snapshot.config, after);
    } catch (error) {
      // A 412 provably did nothing. The pause is random so that two writers do not meet again.
      if (!(error instanceof UpstreamProblem) || error.status !== 412 || attempt === MAX_ATTEMPTS)
        throw error;
      await sleep(Math.random() * BACKOFF_MS * attempt);
    }
  }
}

/** For a request that comes before the write: however it failed, the config is untouched. */
export function rethrowAsHarmless(error: unknown): never {
  throw error instanceof Problem ? new UpstreamProblem(error.reason, error.message) : error;
}
