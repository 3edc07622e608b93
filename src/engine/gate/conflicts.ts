import { Problem } from "../../core/problem.ts";
import { successorOf } from "../journal/successor.ts";
import { follow } from "../run/follow.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { visibleTo } from "../runtime/change-visibility.ts";
import type { RunningStep } from "../steps/types.ts";

const MAX_OPEN_CHANGES = 20;

/** Refuses an `unchanged` step while its opposite is pending. A start during a stop, say, would wrongly report `ok`. */
export async function requireNoPendingConflict(
  scope: CallScope,
  { operation, record, sealed }: RunningStep,
): Promise<void> {
  const { conflictsWith } = operation;
  const { target } = record;
  if (!sealed.unchanged || !conflictsWith || !target) return;

  const journal = await scope.engine.journal();
  for (const { id } of await journal.list(
    { ...(await visibleTo(scope)), target, phase: "open" },
    MAX_OPEN_CHANGES,
  )) {
    const { change } = await follow(scope, id, 0);
    const pending = change.steps.find(
      (other) =>
        other.target === target &&
        conflictsWith.some((id) => id === other.operation) &&
        other.progress !== "skipped" &&
        (!other.verdict || other.verdict.recheck === "soon"),
    );
    if (!pending || (await successorOf(journal, change)).state !== "none") continue;
    throw new Problem(
      "conflict",
      `"${pending.title}" (${id}) is still running, so the state that the provider shows is about to change. ` +
        "Wait for that change, then repeat this call.",
      { next: [{ tool: "changes", args: { change: id } }] },
    );
  }
}
