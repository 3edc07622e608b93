import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../core/problem.ts";
import type { JsonObject, NextCall, Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { requireNoPendingConflict } from "../gate/conflicts.ts";
import { requireNoHalfDoneWrite } from "../gate/half-done.ts";
import { interruptsOthers } from "../gate/interruptions.ts";
import { chargesOf, whyOverLimit } from "../gate/spend-limits.ts";
import { runnerOf, takeLease } from "../journal/lease.ts";
import { describeIntent, presentPlan } from "../output/present-plan.ts";
import { deadlineAfter, follow, presentFollowed, waitForRun } from "../run/follow.ts";
import { startRun } from "../run/start.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { type Draft, draftChange, type Intent, sealSteps } from "../steps/draft.ts";
import { expandSteps } from "../steps/expand.ts";
import { withCallLock } from "./call-lock.ts";
import { freeIfNeverSent, requireSameCall } from "./request-id.ts";

export interface WriteOptions {
  dry_run?: boolean;
  request_id?: string;
  wait?: number;
}

export interface WarnedIntent extends Intent {
  /** What the caller should know of the change as a whole. */
  warnings?: string[];
}

/** Gives the result of a call that has been settled or journalled, waiting for the change if need be. */
type Answering = () => Result | Promise<Result>;

/** The one gate for writes: answers with a dry run, a plan, or the outcome of the change. */
export async function submit(
  scope: CallScope,
  tool: string,
  options: WriteOptions & JsonObject,
  intend: () => Promise<WarnedIntent>,
  mayRetry = true,
): Promise<Result> {
  const { dry_run: _, request_id: requestId, wait, ...args } = options;
  if (requestId === undefined) return (await enter(scope, tool, options, intend))();

  const repeated = async (): Promise<Answering | undefined> => {
    const journal = await scope.engine.journal();
    const first = await journal.getByRequest(scope.caller.id, requestId);
    if (!first) return undefined;
    requireSameCall(journal, first, journal.sealer.digest([tool, args]));
    return async () => {
      const followed = await follow(scope, first.id, deadlineAfter(wait));
      const runsAnew =
        mayRetry &&
        !options.dry_run &&
        !scope.request.signal?.aborted &&
        (await freeIfNeverSent(journal, first.id));
      return runsAnew ? submit(scope, tool, options, intend, false) : presentFollowed(scope, followed);
    };
  };
  const enterOnce = async (): Promise<Answering> => {
    // Before any target is resolved: the first call may have deleted or renamed it.
    const earlier = await repeated();
    if (earlier) return earlier;
    try {
      return await enter(scope, tool, options, intend);
    } catch (error) {
      // A process that stalls loses its turn, and the repeat goes ahead.
      const overtaking = await repeated();
      if (overtaking) return overtaking;
      throw error;
    }
  };
  return (await withCallLock(scope, `request ${scope.caller.id} ${requestId}`, enterOnce))();
}

async function enter(
  scope: CallScope,
  tool: string,
  { dry_run: dryRun, ...call }: WriteOptions & JsonObject,
  intend: () => Promise<WarnedIntent>,
): Promise<Answering> {
  const { request_id: requestId, wait, ...args } = call;
  const intent = await intend();
  const draft = await draftChange(scope, tool, await expandSteps(scope, intent));
  const { change, works } = draft;
  change.steps[0]?.warnings.push(...scope.redactor.value(intent.warnings ?? []));
  for (const work of works) await requireNoPendingConflict(scope, work);
  if (!intent.undoes) await requireNoHalfDoneWrite(scope, works);
  if (scope.request.signal?.aborted) throw new Problem("interrupted", "The call was cancelled.");
  // An ordinary change is spared the reading of the whole estate, unless that could show it to be destructive.
  const mayReachOthers = works.some((work) => interruptsOthers(work) || work.hidesWildcard);
  if (dryRun || change.effect === "destructive" || scope.caller.person || mayReachOthers) {
    await (await import("../gate/impact.ts")).addImpact(scope, draft);
  }
  // What a person may do beyond an agent rests on their answering a prompt, so they always get a plan.
  const alwaysPlanned = change.effect === "destructive" || scope.caller.person;
  change.overLimit = await whyOverLimit(scope, change);
  const needsPlan = alwaysPlanned || change.overLimit !== undefined;
  if (dryRun && !needsPlan) return () => presentDryRun(scope, draft, { tool, args: call });

  const journal = await scope.engine.journal();
  const { sealer } = journal;
  sealSteps(scope, sealer, works);
  change.fingerprint = sealer.digest(works.map(({ premise }) => premise));
  change.requestId = requestId;
  change.requestHash = requestId === undefined ? undefined : sealer.digest([tool, args]);

  while (!alwaysPlanned && change.overLimit === undefined) {
    const leased = { ...change };
    if (await insertLeased(scope, journal, leased))
      return async () => waitForRun(scope, await startRun(scope, leased, works), wait);
    if (requestId !== undefined && (await journal.getByRequest(scope.caller.id, requestId)))
      throw overtaken();
    // Another purchase has taken what was left of a limit.
    change.overLimit = await whyOverLimit(scope, change);
  }
  change.confirm = change.title;
  if (!(await journal.insert(change))) throw overtaken();
  return () => presentPlan(scope, change);
}

function overtaken(): Problem {
  return new Problem("conflict", "Another call with this request_id was quicker.");
}

function presentDryRun(scope: CallScope, { change, works }: Draft, call: NextCall): Result {
  const message = "Dry run: nothing was changed or stored.";
  const shown = { outcome: "planned", message, ...describeIntent(scope, change, works, "agent") } as const;
  // A call with a secret in it would come out masked, and be refused.
  if (isDeepStrictEqual(scope.redactor.value(call), call)) return { ...shown, next: [call] };
  return { ...shown, message: `${message} To make the change, repeat the call without dry_run.` };
}

/** Stores a change that runs at once, with its spend. If that fails it may be stored even so, and must not wait for its lease to end. */
async function insertLeased(scope: CallScope, journal: Journal, change: Change): Promise<boolean> {
  takeLease(change);
  try {
    return await journal.insert(change, chargesOf(scope, change));
  } catch (error) {
    const steps = change.steps.map((step) =>
      step.progress === "unsent" ? { ...step, progress: "skipped" as const } : step,
    );
    journal.recordLater({ ...change, steps, phase: "closed", runner: undefined }, runnerOf(change));
    throw error;
  }
}
