import type { Outcome, Result } from "../../core/result.ts";
import type { Change, StepRecord, Verdict } from "../../store/change.ts";
import { wentWell } from "./verdict.ts";

export const PLAN_LIFETIME_MS = 24 * 60 * 60_000;

/** What is least known comes first. */
const WORST_FIRST: Outcome[] = ["indeterminate", "unverified", "failed", "refused"];

export type Summary = Pick<Result, "outcome" | "reason" | "verification"> & { message: string };

export function whyStale(change: Change): string | undefined {
  const expired = change.phase === "planned" && Date.now() > change.createdAt + PLAN_LIFETIME_MS;
  return expired ? "This plan is more than 24 hours old." : change.stale;
}

/** Whether upstream may be different because of this step. */
export function mayHaveApplied({ progress, verdict }: StepRecord): boolean {
  return (progress === "sent" || progress === "sending") && !verdict?.untouched;
}

/** The step that decides the outcome of a change that has run: the worst, or else the first that is unfinished. */
export function decidingStep({ steps }: Change): StepRecord | undefined {
  const [worst] = WORST_FIRST.flatMap((outcome) => steps.filter((step) => step.verdict?.outcome === outcome));
  return (
    worst ??
    steps.find(({ verdict }) => verdict?.recheck) ??
    steps.find(({ verdict }) => !verdict) ??
    steps.find(({ verdict }) => verdict?.outcome === "accepted") ??
    steps.findLast((step) => !step.cleansUp)
  );
}

/** What is said of a step, in the light of the steps after it. */
export function stepMessage(steps: StepRecord[], step: StepRecord): string | undefined {
  const { verdict, group } = step;
  if (!verdict?.untilActivated) return verdict?.message;
  const isActivated = steps
    .slice(steps.indexOf(step))
    .some((later) => later.activates && later.group === group && later.verdict && wentWell(later.verdict));
  return isActivated ? verdict.message : `${verdict.message} ${verdict.untilActivated}`;
}

/** One outcome for all steps. */
export function summarise(change: Change): Summary {
  const stale = whyStale(change);
  if (stale) return { outcome: "refused", reason: "stale", message: `${stale} It did not run.` };
  if (change.phase === "planned") return { outcome: "planned", message: "Nothing has changed yet." };

  const { steps } = change;
  const step = decidingStep(change);
  const verdict = step?.verdict ?? verdictOfUnfinished(step, change.runner !== undefined);
  const { outcome, reason, verification } = verdict;
  const said = (step && stepMessage(steps, step)) ?? verdict.message;
  if (steps.length === 1 || !step) return { outcome, reason, verification, message: said };

  const confirmed = steps.filter((each) => each.verdict?.outcome === "ok").length;
  const skipped = steps.filter((each) => each.progress === "skipped").length;
  if (confirmed === steps.length)
    return { outcome, verification, message: `All ${confirmed} steps are confirmed.` };

  const tally = `${confirmed} of ${steps.length} steps are confirmed${skipped > 0 ? `; ${skipped} not sent` : ""}.`;
  const message = `${tally} Step ${steps.indexOf(step) + 1} (${step.title}): ${said}`;
  const leftOver = skippedCleanUp(steps);
  if (skipped > 0 && wentWell(verdict)) {
    const cause = "The change was interrupted, or stopped at a step that could not be confirmed at the time.";
    const advice = change.resumable ? "Resume it, or undo it." : "Repeat the call for what was not sent.";
    return { outcome: "failed", reason: "interrupted", message: `${cause} ${message} ${leftOver ?? advice}` };
  }
  // `refused` promises that nothing changed.
  const partial = outcome === "refused" && steps.some(mayHaveApplied);
  const whole = leftOver ? `${message} ${leftOver}` : message;
  return { outcome: partial ? "failed" : outcome, reason, verification, message: whole };
}

/** Repeating the call would not make up for it: that tidies up only after itself. */
function skippedCleanUp(steps: StepRecord[]): string | undefined {
  const step = steps.find(({ cleansUp, progress }) => cleansUp && progress === "skipped");
  if (!step || step.verdict?.reason === "stale" || !steps.some(mayHaveApplied)) return undefined;
  return `When nothing is under way any more, tidy up with ${step.operation}: ${step.title}.`;
}

function verdictOfUnfinished(step: StepRecord | undefined, running: boolean): Verdict {
  if (step?.progress === "skipped") {
    return { outcome: "failed", reason: "interrupted", message: "It was interrupted before this was sent." };
  }
  if (step?.progress === "sent" || running) {
    return {
      outcome: "accepted",
      verification: "pending",
      message: "It is under way, and not read back yet.",
    };
  }
  return {
    outcome: "indeterminate",
    reason: "interrupted",
    verification: "pending",
    message: "Stackhand stopped while it was sending this. It may have applied.",
  };
}

/** A value that was set only for the time of the next step, and has been set back. */
function isTidiedUp(steps: StepRecord[], step: StepRecord): boolean {
  const cleanUp = steps[steps.indexOf(step) + 2];
  return Boolean(
    cleanUp?.cleansUp && cleanUp.operation === step.operation && cleanUp.verdict?.outcome === "ok",
  );
}

/** Why a change cannot be undone, or nothing if it can. */
export function whyNotUndoable({ steps, phase, stale }: Change): string | undefined {
  if (stale) return "It left nothing to put back.";
  const planned = phase === "planned";
  const reversed = steps.filter(
    (step) =>
      !step.activates && !step.within && (planned || mayHaveApplied(step)) && !isTidiedUp(steps, step),
  );
  const irreversible = reversed.find((step) => step.irreversible)?.irreversible;
  if (irreversible) return irreversible;
  if (reversed.some((step) => step.verdict?.outcome === "indeterminate"))
    return "It is not known whether it applied.";
  return reversed.some((step) => planned || step.reversible) ? undefined : "It left nothing to put back.";
}
