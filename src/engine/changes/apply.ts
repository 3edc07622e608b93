import { hasReason, Problem } from "../../core/problem.ts";
import type { Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { approvePlan, requireOwnPlan } from "../gate/approval.ts";
import { markAbandoned, takeLease } from "../journal/lease.ts";
import { summarise, whyStale } from "../journal/outcome.ts";
import { presentPlan } from "../output/present-plan.ts";
import { waitForRun } from "../run/follow.ts";
import { startRun } from "../run/start.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";
import { draftChange } from "../steps/draft.ts";
import { expandSteps } from "../steps/expand.ts";
import { reopenSteps } from "../steps/reopen.ts";
import { fingerprintOf, sealSteps } from "../steps/seal.ts";
import type { Draft, RunningStep } from "../steps/types.ts";
import { lockCall } from "./call-lock.ts";
import { resumeIntent } from "./resume.ts";
import { undoIntent } from "./undo.ts";

/** Runs a plan, once, if it would still do exactly what it showed. */
export async function applyPlan(
  scope: CallScope,
  id: string,
  confirm: string,
  wait?: number,
): Promise<Result> {
  const plan = await loadChange(scope, id);
  requireWaiting(plan);
  requireOwnPlan(scope, plan);
  const planned = await reopenSteps(scope, plan.steps);
  const approval = await approvePlan(scope, plan, planned, confirm);
  if ("missing" in approval) {
    return {
      ...(await presentPlan(scope, plan)),
      message: `Nothing has changed: this plan needs a person's approval, and ${approval.missing}`,
      next: [{ tool: "changes", args: { change: id } }],
    };
  }

  const lock = await lockCall(scope, `plan ${id}`);
  const steps = await claimPlan(scope, plan, planned, approval.by).finally(lock.release);
  return waitForRun(scope, await startRun(scope, plan, steps), wait);
}

/** Throws unless the change is a plan that can still be applied or rejected. */
export function requireWaiting(change: Change): void {
  const stale = whyStale(change);
  const advice = change.rejected ? "" : " Make the call again for a new plan.";
  if (stale) throw new Problem("stale", `${stale} Nothing was done.${advice}`);
  if (change.phase !== "planned") throw alreadyRan(change);
}

/** Prepares the plan's steps again, and leases the plan to this process. If they differ, closes the plan as stale. */
async function claimPlan(
  scope: CallScope,
  plan: Change,
  planned: RunningStep[],
  approvedBy: Change["approvedBy"],
): Promise<RunningStep[]> {
  const journal = await scope.engine.journal();
  const draft = await draftIfCurrent(scope, plan, planned).catch(async (error: unknown) => {
    requireWaiting(await loadChange(scope, plan.id));
    throw error;
  });
  if (typeof draft === "string") {
    Object.assign(plan, { phase: "closed", stale: `Things have changed since this plan was made. ${draft}` });
    // If this update loses, another process may have applied the plan, which would explain the difference.
    requireWaiting((await journal.update(plan)) ? plan : await loadChange(scope, plan.id));
    throw new Problem("conflict", `Another call has just updated ${plan.id}. Call apply again.`);
  }

  sealSteps(scope, journal.sealer, draft.steps);
  plan.steps = draft.change.steps;
  plan.approvedBy = approvedBy;
  takeLease(plan);
  if (!(await journal.update(plan))) throw alreadyRan(await loadChange(scope, plan.id));
  return draft.steps;
}

/** Returns a new draft that equals the plan, or a sentence that says why there is none. */
async function draftIfCurrent(
  scope: CallScope,
  plan: Change,
  planned: RunningStep[],
): Promise<Draft | string> {
  const draft = await draftAgain(scope, plan, planned).catch((error: unknown) => {
    if (hasReason(error, "not_found", "conflict", "stale", "ambiguous")) return error.message;
    throw error;
  });
  if (typeof draft === "string") return draft;
  const newDependents =
    plan.dependents && (await (await import("../gate/impact.ts")).describeNewDependents(scope, plan, draft));
  if (newDependents) return newDependents;
  const { sealer } = await scope.engine.journal();
  return fingerprintOf(sealer, draft.steps) === plan.fingerprint ? draft : "It would now do something else.";
}

async function draftAgain(scope: CallScope, plan: Change, planned: RunningStep[]): Promise<Draft | string> {
  const { tool, undoes, resumes, together } = plan;
  if (resumes && !undoes)
    return draftChange(scope, tool, await expandSteps(scope, await resumeIntent(scope, resumes)));

  const undo = undoes ? await undoIntent(scope, undoes) : undefined;
  if (undo?.resumes !== resumes) return "Another undo has run since.";
  const unsent = planned.filter(({ record }) => record.progress === "unsent");
  const steps = unsent.map(({ handle, sealed }) => ({ ...sealed.request, handle }));
  const generated = new Map(planned.flatMap(({ sealed }) => Object.entries(sealed.generated)));
  return draftChange(scope, tool, { steps, done: undo?.done, together }, generated);
}

function alreadyRan(change: Change): Problem {
  const { outcome } = summarise(markAbandoned(change));
  return new Problem("conflict", `${change.id} has already run (${outcome}), and a plan runs only once.`, {
    next: [{ tool: "changes", args: { change: change.id } }],
  });
}
