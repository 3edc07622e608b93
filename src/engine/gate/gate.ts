import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { Draft } from "../steps/types.ts";
import { requireNoPendingConflict } from "./conflicts.ts";
import { findEarlierApproval } from "./earlier-approval.ts";
import { requireNoHalfDoneWrite } from "./half-done.ts";
import { dangersOfInterruptingTargets, interruptsOthers } from "./interruptions.ts";
import { whyOverLimit } from "./spend-limits.ts";

/** `run`: send the change now. `plan`: store it, and wait for `apply`. */
export type Decision = "run" | "plan";

/**
 * Decides whether a prepared change may run without approval, or throws to refuse it. Sets the change's effect.
 *
 * Two checks cannot wait until here. `CallScope.requireWrite` checks the caller's capability and allow lists before a
 * step reads anything, and steps/dangers.ts collects a step's own dangers. approval.ts decides who may apply a plan.
 */
export async function gate(scope: CallScope, draft: Draft, { dryRun = false }): Promise<Decision> {
  const { change, steps } = draft;
  for (const step of steps) await requireNoPendingConflict(scope, step);
  if (!change.undoes) await requireNoHalfDoneWrite(scope, draft);
  if (scope.request.signal?.aborted) throw new Problem("interrupted", "The call was cancelled.");

  change.dangers.push(...dangersOfInterruptingTargets(draft));
  // Finding dependents lists every connection. Do that only if someone will read a plan, or if it can add a danger.
  const mayAffectOthers = steps.some((step) => interruptsOthers(step) || step.hidesWildcard);
  if (dryRun || isDestructive(change) || scope.caller.person || mayAffectOthers)
    await (await import("./impact.ts")).addImpact(scope, draft);

  change.effect = isDestructive(change) ? "destructive" : "write";
  if (!scope.caller.person) change.approvedBy = await findEarlierApproval(scope, draft);
  return decide(scope, change);
}

/** The last part of the gate: a change becomes a plan if it is destructive, over a spend limit, or a person's. */
export async function decide(scope: CallScope, change: Change): Promise<Decision> {
  change.overLimit = await whyOverLimit(scope, change);
  // A person may do more than an agent because they answer a prompt, so they always get one.
  const needsApproval = change.effect === "destructive" && !change.approvedBy;
  const needsPlan = needsApproval || change.overLimit !== undefined || scope.caller.person;
  return needsPlan ? "plan" : "run";
}

function isDestructive(change: Change): boolean {
  return [change, ...change.steps].some(({ dangers }) => dangers.length > 0);
}
