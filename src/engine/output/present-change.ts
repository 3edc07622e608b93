import { isError, type NextCall, type Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { decidingStep, mayHaveApplied, summarise } from "../journal/outcome.ts";
import { hasRolledBack } from "../journal/rollback.ts";
import { isUndoable, showSuccessor, successorOf } from "../journal/successor.ts";
import { wentWell } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { presentPlan } from "./present-plan.ts";
import { diffTable, distinct, listed, stepTable } from "./present-steps.ts";
import { showPrice } from "./price.ts";
import { howToFinishRotation } from "./rotation.ts";
import type { Reader } from "./sent-arguments.ts";

/** Turns a change into a tool result. */
export async function presentChange(scope: CallScope, change: Change, reader?: Reader): Promise<Result> {
  const summary = summarise(change);
  if (summary.outcome === "planned") return presentPlan(scope, change, reader);

  const deciding = decidingStep(change)?.verdict;
  const applied = change.steps.filter(mayHaveApplied);
  const unconfirmed = applied.filter(({ verdict }) => verdict && !wentWell(verdict));
  const done = applied.filter((step) => !unconfirmed.includes(step));
  // A step that had nothing to do may have a warning that says why.
  const mayWarn = change.steps.filter((step) => mayHaveApplied(step) || step.verdict?.outcome === "ok");
  const successor = await successorOf(await scope.engine.journal(), change);
  const undoable = isUndoable(change, successor);
  const remarks = change.steps.flatMap(({ verdict }) => verdict?.unchecked ?? []);
  const unchecked = [...new Map(remarks.map((each) => [`${each.source} ${each.message}`, each])).values()];
  const generated = distinct(applied.flatMap((step) => step.generated));
  const reveal = `A person can read the generated ${generated.join(", ")} with: stackhand reveal ${change.id}`;

  const next: NextCall[] = [...(deciding?.next ?? [])];
  if (change.phase === "open") next.unshift({ tool: "changes", args: { change: change.id } });
  const isUnfinished = isError(summary) && successor.state === "none" && !change.stale;
  if (isUnfinished && change.undoes) next.push({ tool: "undo", args: { change: change.undoes } });
  else if (isUnfinished && change.resumable && !hasRolledBack(change.steps)) {
    next.push({
      tool: "write_operation",
      args: { operation: "stack.resume_change", args: { change: change.id } },
    });
  }
  if (undoable && summary.outcome !== "accepted") next.push({ tool: "undo", args: { change: change.id } });

  return {
    ...summary,
    change: change.id,
    undoable,
    data: {
      ...(change.steps.length === 1 ? { ref: change.steps[0]?.target } : { steps: stepTable(change.steps) }),
      // Only the deciding step's data is shown, so name its target.
      ...(deciding?.data && { ref: decidingStep(change)?.target }),
      ...deciding?.data,
      diff: diffTable(done, change.steps.length > 1),
      intended: diffTable(unconfirmed, change.steps.length > 1),
      price: showPrice(applied),
      warnings: listed([
        ...mayWarn.flatMap((step) => step.warnings),
        ...(generated.length > 0 ? [reveal] : []),
        ...(successor.state === "none" ? howToFinishRotation(change) : []),
      ]),
      undoes: change.undoes,
      resumes: change.resumes,
      ...showSuccessor(successor),
    },
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    next: next.length > 0 ? next : undefined,
  };
}
