import { Problem } from "../../core/problem.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { hasLiveRunner } from "./lease.ts";
import { mayHaveApplied, whyNotUndoable } from "./outcome.ts";
import { wentWell } from "./verdict.ts";

const RESUMED = "resumed:";
const DISMISSED = "dismissed:";

/** The later change that undid or resumed a change, and how far it got. */
export type Successor =
  | { state: "none" }
  /** The change was lost, and a caller has said that it is not wanted back. */
  | { state: "dismissed" }
  /** `undoing`: an undo is running, or it was sent in full and the provider cannot confirm it. */
  | { state: "resumed" | "undone" | "undoing"; id: string }
  | { state: "partly undone"; id: string; undo: Change };

export function resumedAs(successor: string): string {
  return RESUMED + successor;
}

export function dismissalOf({ id }: Change): string {
  return DISMISSED + id;
}

export function isDone({ verdict }: StepRecord): boolean {
  return verdict !== undefined && wentWell(verdict) && !verdict.recheck;
}

/** `undoneBy` only names the latest undo that was started. That undo's own steps show whether it succeeded. */
export async function successorOf(journal: Journal, { undoneBy: id }: Change): Promise<Successor> {
  if (!id) return { state: "none" };
  if (id.startsWith(DISMISSED)) return { state: "dismissed" };
  if (id.startsWith(RESUMED)) return { state: "resumed", id: id.slice(RESUMED.length) };
  const undo = await journal.get(id);
  if (!undo) return { state: "undone", id };

  const next = await successorOf(journal, undo);
  if (next.state === "resumed") return successorOf(journal, { ...undo, undoneBy: next.id });
  if (next.state === "undone") return { state: "none" };
  if (next.state !== "none" || (undo.phase === "open" && hasLiveRunner(undo)))
    return { state: "undoing", id };
  if (undo.steps.every(({ verdict }) => verdict?.outcome === "ok")) return { state: "undone", id };
  // A first attempt that changed nothing does not count. A later attempt always follows one that changed something.
  if (!undo.resumes && !undo.steps.some(mayHaveApplied)) return { state: "none" };
  return undo.steps.every(isDone) ? { state: "undoing", id } : { state: "partly undone", id, undo };
}

export function isUndoable(change: Change, { state }: Successor): boolean {
  const isOpen = state === "none" || state === "partly undone";
  return isOpen && change.phase !== "planned" && whyNotUndoable(change) === undefined;
}

/** The successor as keys of a result's `data`. */
export function showSuccessor(successor: Successor): Record<string, string | true> {
  if (successor.state === "none") return {};
  if (successor.state === "dismissed") return { dismissed: true };
  if (successor.state === "resumed") return { resumed_by: successor.id };
  return { [successor.state === "undone" ? "undone_by" : "unconfirmed_undo"]: successor.id };
}

export function requireNoSuccessor({ id }: Change, successor: Successor): void {
  if (successor.state === "none") return;
  if (successor.state === "dismissed")
    throw new Problem("conflict", `${id} was lost and then dismissed, so there is nothing to undo.`);
  const message = {
    resumed: `${id} was resumed as ${successor.id}, which now has all its steps. Use that one.`,
    undone: `${id} was already undone by ${successor.id}.`,
    undoing: `${successor.id} is undoing ${id}, and is not confirmed. Follow that one.`,
    "partly undone": `${successor.id} has undone a part of ${id}. Undo ${id} again to finish that.`,
  }[successor.state];
  throw new Problem("conflict", message, { next: [{ tool: "changes", args: { change: successor.id } }] });
}
