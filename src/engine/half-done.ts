import { Problem } from "../core/problem.ts";
import type { Work } from "./prepare.ts";
import type { Scope } from "./scope.ts";
import { reopenSteps, sentOf } from "./step.ts";
import { isUndoable, successorOf } from "./successor.ts";
import { visibleTo } from "./visibility.ts";

const MOST_CHANGES_SEARCHED = 20;

/**
 * After a write that stopped between its requests, upstream's record looks sound, and only the journal knows what it
 * lost. Repeating the write would find nothing to do, and a deployment would put the loss into effect.
 */
export async function requireWhole(scope: Scope, works: Work[]): Promise<void> {
  const targets = works.flatMap(({ operation, step }) => (operation.needsWhole && step.target) || []);
  for (const target of new Set(targets)) {
    const journal = await scope.engine.journal();
    for (const change of await journal.list({ ...(await visibleTo(scope)), target }, MOST_CHANGES_SEARCHED)) {
      const step = change.steps.find((each) => each.target === target && each.verdict?.halfDone);
      if (!step?.reversible) continue;
      if (!isUndoable(change, await successorOf(journal, change))) continue;
      const [work] = await reopenSteps(scope, [step]);
      // Somebody has mended it another way.
      if (!work || (await work.operation.undo?.drift(scope.context(work.link), sentOf(work.secrets))))
        continue;
      throw new Problem(
        "conflict",
        `"${step.title}" (${change.id}) stopped midway, and only its undo brings back what was there. Undo it, then repeat this call.`,
        { next: [{ tool: "undo", args: { change: change.id } }] },
      );
    }
  }
}
