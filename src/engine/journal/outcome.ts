import type { Outcome, Result } from "../../core/result.ts";
import type { Change, StepRecord, Verdict } from "../../store/change.ts";
import { describeRollback } from "./rollback.ts";
import { wentWell } from "./verdict.ts";

export const PLAN_LIFETIME_MS = 24 * 60 * 60_000;

/** The less is known about an outcome, the worse it is. */
const WORST_FIRST: Outcome[] = ["indeterminate", "unverified", "failed", "refused"];

export type Summary = Pick<Result, "outcome" | "reason" | "verification"> & { message: string };

export function whyStale(change: Change): string | undefined {
  const expired = change.phase === "planned" && Date.now() > change.createdAt + PLAN_LIFETIME_MS;
  return expired ? "This plan is more than 24 hours old." : change.stale;
}

/** Whether this step may have changed something at the provider. */
export function mayHaveApplied({ progress, verdict }: StepRecord): boolean {
  return (progress === "sent" || progress === "sending") && !verdict?.untouched;
}

/** When the DNS TTL that a change waits for ends, in milliseconds since the epoch. 0 if it waits for none. */
export function endOfTtl({ steps }: Change): number {
  return Math.max(0, ...steps.map(({ verdict }) => Date.parse(String(verdict?.data?.waits_until)) || 0));
}

/** The step that decides the outcome of a change that has run: the worst, or else the first that is unfinished. */
export function decidingStep(change: Change): StepRecord | undefined {
  const steps = change.steps.filter(({ rollsBack }) => !rollsBack);
  const [worst] = WORST_FIRST.flatMap((outcome) => steps.filter((step) => step.verdict?.outcome === outcome));
  return (
    worst ??
    steps.find(({ verdict }) => verdict?.recheck) ??
    steps.find(({ verdict }) => !verdict) ??
    steps.find(({ verdict }) => verdict?.outcome === "accepted") ??
    steps.findLast((step) => !step.cleansUp)
  );
}

/** A step's message, with its `untilActivated` sentence unless a later step has activated it. */
export function stepMessage(steps: StepRecord[], step: StepRecord): string | undefined {
  const { verdict, group } = step;
  if (!verdict?.untilActivated) return verdict?.message;
  const isActivated = steps
    .slice(steps.indexOf(step))
    .some((later) => later.activates && later.group === group && later.verdict && wentWell(later.verdict));
  return isActivated ? verdict.message : `${verdict.message} ${verdict.untilActivated}`;
}

/** Combines the verdicts of a change's steps into one outcome. */
export function summarise(change: Change): Summary {
  const stale = whyStale(change);
  if (stale) return { outcome: "refused", reason: "stale", message: `${stale} It did not run.` };
  if (change.phase === "planned") return { outcome: "planned", message: "Nothing has changed yet." };

  const { steps } = change;
  const step = decidingStep(change);
  const verdict = step?.verdict ?? verdictOfUnfinished(step, change.runner !== undefined);
  const { outcome, reason, verification } = verdict;
  const detail = (step && stepMessage(steps, step)) ?? verdict.message;
  if (steps.length === 1 || !step) return { outcome, reason, verification, message: detail };

  const wanted = steps.filter(({ rollsBack }) => !rollsBack);
  const confirmed = wanted.filter((each) => each.verdict?.outcome === "ok").length;
  const skipped = wanted.filter((each) => each.progress === "skipped").length;
  if (confirmed === steps.length)
    return { outcome, verification, message: `All ${confirmed} steps are confirmed.` };

  const tally = `${confirmed} of ${wanted.length} steps are confirmed${skipped > 0 ? `; ${skipped} not sent` : ""}.`;
  const rollback = describeRollback(steps, step);
  const opening = wanted.length > 1 ? `${tally} Step ${steps.indexOf(step) + 1} (${step.title}): ` : "";
  const message = `${opening}${detail}${rollback ? ` ${rollback}` : ""}`;
  const leftOver = skippedCleanUp(steps);
  if (skipped > 0 && wentWell(verdict)) {
    const cause = "The change was interrupted, or stopped at a step that could not be confirmed at the time.";
    const advice = change.resumable
      ? "Resume it, or undo it."
      : "Repeat the call for the steps that were not sent.";
    return { outcome: "failed", reason: "interrupted", message: `${cause} ${message} ${leftOver ?? advice}` };
  }
  // `refused` promises that nothing changed.
  const partial = outcome === "refused" && steps.some(mayHaveApplied);
  const whole = leftOver ? `${message} ${leftOver}` : message;
  return { outcome: partial ? "failed" : outcome, reason, verification, message: whole };
}

/** Names a clean-up step that was skipped. Repeating the call would not run it, since a call only cleans up after itself. */
function skippedCleanUp(steps: StepRecord[]): string | undefined {
  const step = steps.find(
    ({ cleansUp, rollsBack, progress }) => cleansUp && !rollsBack && progress === "skipped",
  );
  if (!step || step.verdict?.reason === "stale" || !steps.some(mayHaveApplied)) return undefined;
  return `Once nothing is running any more, clean up with ${step.operation}: ${step.title}.`;
}

function verdictOfUnfinished(step: StepRecord | undefined, running: boolean): Verdict {
  if (step?.progress === "skipped") {
    return {
      outcome: "failed",
      reason: "interrupted",
      message: "The change was interrupted before this step was sent.",
    };
  }
  if (step?.progress === "sent" || running) {
    return {
      outcome: "accepted",
      verification: "pending",
      message: "The step is running, and has not been read back yet.",
    };
  }
  return {
    outcome: "indeterminate",
    reason: "interrupted",
    verification: "pending",
    message: "Stackhand stopped while it was sending this. It may have applied.",
  };
}

/** Whether a step is the first of "set a value, use it, reset it", and the reset has succeeded. */
function wasReset(steps: StepRecord[], step: StepRecord): boolean {
  const cleanUp = steps[steps.indexOf(step) + 2];
  return Boolean(
    cleanUp?.cleansUp && cleanUp.operation === step.operation && cleanUp.verdict?.outcome === "ok",
  );
}

/** Why a change cannot be undone, or nothing if it can. */
export function whyNotUndoable({ steps, phase, stale }: Change): string | undefined {
  if (stale) return "It changed nothing that could be restored.";
  const planned = phase === "planned";
  const reversed = steps.filter(
    (step) => !step.activates && !step.within && (planned || mayHaveApplied(step)) && !wasReset(steps, step),
  );
  const irreversible = reversed.find((step) => step.irreversible)?.irreversible;
  if (irreversible) return irreversible;
  if (reversed.some((step) => step.verdict?.outcome === "indeterminate"))
    return "It is not known whether it applied.";
  return reversed.some((step) => planned || step.reversible)
    ? undefined
    : "It changed nothing that could be restored.";
}
