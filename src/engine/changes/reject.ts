import type { Change } from "../../store/change.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";
import { requireWaiting } from "./apply.ts";

/** Closes a plan without running it. Its author sees the note when they next look the plan up. */
export async function rejectPlan(scope: CallScope, id: string, note = ""): Promise<Change> {
  const journal = await scope.engine.journal();
  for (;;) {
    const plan = await loadChange(scope, id);
    requireWaiting(plan);
    const why = note.trim() && ` Their reason: "${scope.redactor.text(note.trim())}".`;
    Object.assign(plan, { phase: "closed", stale: `A person rejected this plan.${why}`, rejected: true });
    if (await journal.update(plan)) return plan;
  }
}
