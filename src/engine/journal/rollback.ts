import type { StepRecord } from "../../store/change.ts";
import { wentWell } from "./verdict.ts";

// A step may be followed by steps that roll it back if it fails. See `SequenceCall.rollsBack`.

/** The steps that roll `step` back. */
export function rollbackOf(steps: StepRecord[], step: StepRecord): StepRecord[] {
  const later = step.rollsBack ? [] : steps.slice(steps.indexOf(step) + 1);
  const end = later.findIndex(({ rollsBack }) => !rollsBack);
  return end < 0 ? later : later.slice(0, end);
}

/** The step that `step` rolls back, if it is part of a rollback. */
export function rolledBackBy(steps: StepRecord[], step: StepRecord): StepRecord | undefined {
  return steps.find((each) => rollbackOf(steps, each).includes(step));
}

/** A step whose outcome is unknown may yet succeed, and one that changed nothing has nothing to roll back. */
export function needsRollback({ verdict }: StepRecord): boolean {
  return verdict?.outcome === "failed" && !verdict.untouched;
}

/** How far the rollback of `step` got. Nothing if it has none, or needs none. */
export function progressOfRollback(steps: StepRecord[], step: StepRecord) {
  const rollback = needsRollback(step) ? rollbackOf(steps, step) : [];
  const last = rollback.findLast(({ cleansUp }) => !cleansUp);
  if (!last) return undefined;
  const faulty = rollback.find(({ verdict }) => verdict && !wentWell(verdict));
  if (faulty) return { state: "faulty", step: faulty } as const;
  const open = rollback.find(({ verdict }) => !verdict || verdict.recheck);
  if (!open) return { state: "done", step: last } as const;
  return { state: open.progress === "skipped" ? "interrupted" : "running", step: open } as const;
}

/** Sentences on the rollback of `step`, to follow its own message. */
export function describeRollback(steps: StepRecord[], step: StepRecord): string | undefined {
  const progress = progressOfRollback(steps, step);
  if (!progress) return undefined;
  const { verdict } = progress.step;
  const opening = {
    done:
      verdict?.outcome === "ok"
        ? "The rollback is confirmed, so that version serves now."
        : "The rollback was sent, and cannot be confirmed.",
    faulty: "The rollback went wrong too, so that version is not known to serve.",
    running: "The rollback is under way.",
    interrupted:
      "The change was interrupted before its rollback was complete. Finish it with stack.resume_change.",
  }[progress.state];
  return verdict ? `${opening} ${verdict.message}` : opening;
}

/** A change ends with the rollback of a step, so nothing is left to resume once that has been sent. */
export function hasRolledBack(steps: StepRecord[]): boolean {
  return steps.some((step) => (progressOfRollback(steps, step)?.state ?? "interrupted") !== "interrupted");
}
