import { Problem } from "../../core/problem.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { isUndoable, successorOf } from "../journal/successor.ts";
import { visibleTo } from "../run/visibility.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { reopenSteps } from "../steps/send.ts";

const MAX_CHANGES_SEARCHED = 20;

/**
 * After a write that stopped between its requests, upstream's record looks sound, and only the journal knows what it
 * lost. Repeating the write would find nothing to do, and a deployment would put the loss into effect.
 */
export async function requireNoHalfDoneWrite(scope: CallScope, works: RunningStep[]): Promise<void> {
  const targets = works.flatMap(({ operation, step }) => (operation.blockedByHalfDone && step.target) || []);
  for (const target of new Set(targets)) {
    const journal = await scope.engine.journal();
    for (const change of await journal.list({ ...(await visibleTo(scope)), target }, MAX_CHANGES_SEARCHED)) {
      const step = change.steps.find((each) => each.target === target && each.verdict?.halfDone);
      if (!step?.reversible) continue;
      if (!isUndoable(change, await successorOf(journal, change))) continue;
      const [work] = await reopenSteps(scope, [step]);
      // Somebody has mended it another way.
      if (!work || (await work.operation.undo?.drift(scope.context(work.handle), sentOf(work.secrets))))
        continue;
      throw new Problem(
        "conflict",
        `"${step.title}" (${change.id}) stopped midway, and only its undo brings back what was there. Undo it, then repeat this call.`,
        { next: [{ tool: "undo", args: { change: change.id } }] },
      );
    }
  }
}
