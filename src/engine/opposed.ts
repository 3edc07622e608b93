import { Problem } from "../core/problem.ts";
import { follow } from "./follow.ts";
import type { Work } from "./prepare.ts";
import type { Scope } from "./scope.ts";
import { successorOf } from "./successor.ts";
import { visibleTo } from "./visibility.ts";

const MOST_OPEN_CHANGES = 20;

/** "Already so" is about to be untrue while an earlier change that does the opposite has yet to show. */
export async function requireUnopposed(scope: Scope, { operation, step, secrets }: Work): Promise<void> {
  const { opposes } = operation;
  const { target } = step;
  if (!secrets.unchanged || !opposes || !target) return;

  const journal = await scope.engine.journal();
  for (const { id } of await journal.list(
    { ...(await visibleTo(scope)), target, phase: "open" },
    MOST_OPEN_CHANGES,
  )) {
    const { change } = await follow(scope, id, 0);
    const pending = change.steps.find(
      (other) =>
        other.target === target &&
        opposes.includes(other.operation) &&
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
