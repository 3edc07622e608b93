import { Problem } from "../../core/problem.ts";
import { successorOf } from "../journal/successor.ts";
import { follow } from "../run/follow.ts";
import { visibleTo } from "../run/visibility.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/prepare.ts";

const MAX_OPEN_CHANGES = 20;

/** "Already so" is about to be untrue while an earlier change that does the opposite has yet to show. */
export async function requireNoPendingConflict(
  scope: CallScope,
  { operation, step, secrets }: RunningStep,
): Promise<void> {
  const { conflictsWith } = operation;
  const { target } = step;
  if (!secrets.unchanged || !conflictsWith || !target) return;

  const journal = await scope.engine.journal();
  for (const { id } of await journal.list(
    { ...(await visibleTo(scope)), target, phase: "open" },
    MAX_OPEN_CHANGES,
  )) {
    const { change } = await follow(scope, id, 0);
    const pending = change.steps.find(
      (other) =>
        other.target === target &&
        conflictsWith.includes(other.operation) &&
        other.progress !== "skipped" &&
        (!other.verdict || other.verdict.recheck === "soon"),
    );
    if (!pending || (await successorOf(journal, change)).state !== "none") continue;
    throw new Problem(
      "conflict",
      `"${pending.title}" (${id}) is still under way, so the state that upstream shows is about to change. ` +
        "Wait for that change, then repeat this call.",
      { next: [{ tool: "changes", args: { change: id } }] },
    );
  }
}
