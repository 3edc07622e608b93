import { Problem } from "../../core/problem.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { isUndoable, successorOf } from "../journal/successor.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { visibleTo } from "../runtime/change-visibility.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { Draft } from "../steps/types.ts";

const MAX_CHANGES_SEARCHED = 20;

/**
 * Refuses a write to a resource that an earlier write left half done. The resource looks fine, and only the journal
 * knows what was lost. Repeating the write would find nothing to do, and a deployment would put the loss into effect.
 */
export async function requireNoHalfDoneWrite(scope: CallScope, { change: own, steps }: Draft): Promise<void> {
  const targets = steps.flatMap(
    ({ operation, record }) => (operation.blockedByHalfDone && record.target) || [],
  );
  for (const target of new Set(targets)) {
    const journal = await scope.engine.journal();
    for (const change of await journal.list({ ...(await visibleTo(scope)), target }, MAX_CHANGES_SEARCHED)) {
      const record = change.steps.find((each) => each.target === target && each.verdict?.halfDone);
      if (!record?.reversible || change.id === own.resumes) continue;
      if (!isUndoable(change, await successorOf(journal, change))) continue;
      const [step] = await reopenSteps(scope, [record]);
      // Drift means that somebody has fixed the resource in another way.
      if (!step || (await step.operation.undo?.drift(scope.context(step.handle), sentOf(step.sealed))))
        continue;
      throw new Problem(
        "conflict",
        `"${record.title}" (${change.id}) stopped midway, and only its undo restores the earlier values. Undo it, then repeat this call.`,
        { next: [{ tool: "undo", args: { change: change.id } }] },
      );
    }
  }
}
