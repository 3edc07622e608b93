import { Problem } from "../../core/problem.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { markAbandoned } from "../journal/lease.ts";

/** A request id stands for one call. `hash` is that of the call which brings it now. */
export function requireSameCall({ sealer }: Journal, first: Change, hash: string): void {
  if (first.requestHash === hash) return;
  const message = first.steps.every(({ sealed }) => sealer.opens(sealed))
    ? "which had other arguments. Use a new request_id for a new change."
    : "which was made under an earlier secret, so the two calls cannot be compared. See what it did before you repeat it.";
  throw new Problem("conflict", `This request_id already belongs to ${first.id}, ${message}`, {
    next: [{ tool: "changes", args: { change: first.id } }],
  });
}

/**
 * Frees the request id of a change that ended before it sent anything, so that a retry runs and is not told of the
 * old fault for ever. True if the call is to be entered anew.
 */
export async function freeIfNeverSent(journal: Journal, id: string): Promise<boolean> {
  // What the first call did can be told even if the store has failed since.
  const stored = await journal.get(id).catch(() => undefined);
  if (!stored) return false;
  const change = markAbandoned(stored);
  const isSkipped = ({ progress }: StepRecord) => progress === "skipped";
  const wasUnneeded = ({ verdict }: StepRecord) => verdict?.outcome === "ok" && verdict.untouched;
  const hasEnded = change.phase !== "planned" && !change.runner && !change.stale && !change.undoneBy;
  const sentNothing =
    change.steps.some(isSkipped) && change.steps.every((step) => isSkipped(step) || wasUnneeded(step));
  if (!hasEnded || !sentNothing) return false;
  // If this loses, another retry has freed it, or its runner has woken up. Looking again tells which.
  if (change.requestId) await journal.update({ ...change, phase: "closed", requestId: undefined });
  return true;
}
