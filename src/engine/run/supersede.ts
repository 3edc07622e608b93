import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { resumedAs, type Successor, successorOf } from "../journal/successor.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "./follow.ts";

/** Marks the change that this one undoes or goes on with. Of two that try at once, one succeeds. */
export async function supersede(scope: CallScope, { id, undoes, resumes }: Change): Promise<void> {
  // The rest of an undo takes over its first attempt, which has marked what they both undo.
  const earlier = resumes ?? undoes;
  if (!earlier) return;
  if (!resumes) {
    const run = scope.engine.runs.get(earlier);
    run?.stop();
    await run?.finished;
  }

  const journal = await scope.engine.journal();
  const change = await loadChange(scope, earlier);
  requireNoSuccessor(change, await successorOf(journal, change));
  if (await journal.markUndone(change, resumes ? resumedAs(id) : id)) return;
  throw new Problem("conflict", `Another call is ${resumes ? "resuming or undoing" : "undoing"} ${earlier}.`);
}

export function requireNoSuccessor({ id }: Change, successor: Successor): void {
  if (successor.state === "none") return;
  const message = {
    resumed: `${id} was resumed as ${successor.id}, which now has all its steps. Use that one.`,
    undone: `${id} was already undone by ${successor.id}.`,
    undoing: `${successor.id} is undoing ${id}, and is not confirmed. Follow that one.`,
    "partly undone": `${successor.id} has undone a part of ${id}. Undo ${id} again to finish that.`,
  }[successor.state];
  throw new Problem("conflict", message, { next: [{ tool: "changes", args: { change: successor.id } }] });
}
