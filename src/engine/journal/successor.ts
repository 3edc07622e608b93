import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { hasLiveRunner } from "./lease.ts";
import { mayHaveApplied, whyNotUndoable } from "./outcome.ts";
import { wentWell } from "./verdict.ts";

const RESUMED = "resumed:";

/** The later change that took a change over, and how far it got. */
export type Successor =
  | { state: "none" }
  /** `undoing`: an undo is under way, or all of it was sent and upstream cannot confirm it. */
  | { state: "resumed" | "undone" | "undoing"; id: string }
  | { state: "partly undone"; id: string; undo: Change };

export function resumedAs(successor: string): string {
  return RESUMED + successor;
}

export function isDone({ verdict }: StepRecord): boolean {
  return verdict !== undefined && wentWell(verdict) && !verdict.recheck;
}

/** `undoneBy` only names the undo that was last begun. Whether it counts follows from that undo's own steps. */
export async function successorOf(journal: Journal, { undoneBy: id }: Change): Promise<Successor> {
  if (!id) return { state: "none" };
  if (id.startsWith(RESUMED)) return { state: "resumed", id: id.slice(RESUMED.length) };
  const undo = await journal.get(id);
  if (!undo) return { state: "undone", id };

  const next = await successorOf(journal, undo);
  if (next.state === "resumed") return successorOf(journal, { ...undo, undoneBy: next.id });
  if (next.state === "undone") return { state: "none" };
  if (next.state !== "none" || (undo.phase === "open" && hasLiveRunner(undo)))
    return { state: "undoing", id };
  if (undo.steps.every(({ verdict }) => verdict?.outcome === "ok")) return { state: "undone", id };
  // Only an undo that changed something is taken over by another.
  if (!undo.resumes && !undo.steps.some(mayHaveApplied)) return { state: "none" };
  return undo.steps.every(isDone) ? { state: "undoing", id } : { state: "partly undone", id, undo };
}

export function isUndoable(change: Change, { state }: Successor): boolean {
  const isOpen = state === "none" || state === "partly undone";
  return isOpen && change.phase !== "planned" && whyNotUndoable(change) === undefined;
}

/** The keys by which a result names the successor. */
export function showSuccessor(successor: Successor): Record<string, string> {
  if (successor.state === "none") return {};
  if (successor.state === "resumed") return { resumed_by: successor.id };
  return { [successor.state === "undone" ? "undone_by" : "unconfirmed_undo"]: successor.id };
}
