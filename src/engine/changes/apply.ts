import { hasReason, Problem } from "../../core/problem.ts";
import type { Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { markAbandoned, takeLease } from "../journal/lease.ts";
import { summarise, whyStale } from "../journal/outcome.ts";
import { approvalPromptFor, MAX_PROMPT_LENGTH } from "../output/approval-prompt.ts";
import { presentPlan } from "../output/present-plan.ts";
import { loadChange, waitForRun } from "../run/follow.ts";
import { startRun } from "../run/start.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { type Draft, draftChange, sealSteps } from "../steps/draft.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { reopenSteps } from "../steps/send.ts";
import { withCallLock } from "./call-lock.ts";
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
  if (!scope.caller.person && plan.caller !== scope.caller.id) {
    throw new Problem(
      "capability",
      `${id} is another caller's plan. Make the call yourself, or a person can run: stackhand approve ${id}`,
    );
  }
  const planned = await reopenSteps(scope, plan.steps);
  const ordinary = plan.effect === "write" && !plan.overLimit;
  for (const { handle } of planned) {
    scope.require(handle, ordinary && scope.caller.person ? "write" : "full", "Applying a plan");
  }
  if (confirm.trim() !== plan.confirm) {
    throw new Problem("confirmation_mismatch", `"confirm" must be exactly: ${plan.confirm}`);
  }

  const needsPerson =
    !scope.caller.person &&
    (scope.caller.permissions?.approval === "human" ||
      planned.some(({ handle }) => handle.connection.approval === "human"));
  const unapproved = needsPerson && (await whyUnapproved(scope, plan, planned));
  if (unapproved) {
    return {
      ...(await presentPlan(scope, plan)),
      message: `Nothing has changed: this plan needs a person's yes, and ${unapproved}`,
      next: [{ tool: "changes", args: { change: id } }],
    };
  }

  const approvedBy = scope.caller.person || needsPerson ? "person" : "caller";
  const works = await withCallLock(scope, `plan ${id}`, () => claim(scope, plan, planned, approvedBy));
  return waitForRun(scope, await startRun(scope, plan, works), wait);
}

/** A yes to a part of a plan would be none, so a plan that a dialog cannot hold is not put to the client. */
async function whyUnapproved(
  scope: CallScope,
  plan: Change,
  planned: RunningStep[],
): Promise<string | undefined> {
  const question = approvalPromptFor(scope, plan, planned);
  const fits = question.length <= MAX_PROMPT_LENGTH;
  if (fits && (await scope.request.askPerson?.(plan.id, question))) return undefined;
  const cause = fits ? "none was given" : "is too long for a client to show";
  if (!scope.caller.ownToken) return `${cause}. A person can run: stackhand approve ${plan.id}`;
  return `${cause}. ${fits ? "Call apply from a client that can ask one." : "Make the change in smaller parts."}`;
}

/** Leases the plan to this process, with its steps prepared afresh. */
async function claim(
  scope: CallScope,
  plan: Change,
  planned: RunningStep[],
  approvedBy: Change["approvedBy"],
): Promise<RunningStep[]> {
  const { id } = plan;
  const journal = await scope.engine.journal();
  const draft = await draftIfStillMeant(scope, plan, planned).catch(async (error: unknown) => {
    requireWaiting(await loadChange(scope, id));
    throw error;
  });
  const current = typeof draft === "string" ? undefined : draft;
  if (!current || journal.sealer.digest(current.works.map(({ premise }) => premise)) !== plan.fingerprint) {
    const cause = typeof draft === "string" ? draft : "It would now do something else.";
    Object.assign(plan, { phase: "closed", stale: `Things have changed since this plan was made. ${cause}` });
    // If the update loses, the change in the state may well be this plan's own doing, in another process.
    requireWaiting((await journal.update(plan)) ? plan : await loadChange(scope, id));
  }

  const works = current?.works ?? [];
  sealSteps(scope, journal.sealer, works);
  plan.steps = works.map(({ step }) => step);
  plan.approvedBy = approvedBy;
  takeLease(plan);
  if (!(await journal.update(plan))) throw alreadyRan(await loadChange(scope, id));
  return works;
}

export function requireWaiting(change: Change): void {
  const stale = whyStale(change);
  const advice = change.rejected ? "" : " Make the call again for a new plan.";
  if (stale) throw new Problem("stale", `${stale} Nothing was done.${advice}`);
  if (change.phase !== "planned") throw alreadyRan(change);
}

function alreadyRan(change: Change): Problem {
  const { outcome } = summarise(markAbandoned(change));
  return new Problem("conflict", `${change.id} has already run (${outcome}), and a plan runs only once.`, {
    next: [{ tool: "changes", args: { change: change.id } }],
  });
}

async function draftIfStillMeant(
  scope: CallScope,
  plan: Change,
  planned: RunningStep[],
): Promise<Draft | string> {
  const draft = await draftAgain(scope, plan, planned);
  if (typeof draft === "string" || !plan.dependents) return draft;
  return (await (await import("../gate/impact.ts")).newDependents(scope, plan, draft)) ?? draft;
}

/** Prepares the plan's steps on fresh data, or says why they no longer fit. */
async function draftAgain(scope: CallScope, plan: Change, planned: RunningStep[]): Promise<Draft | string> {
  const unsent = planned.filter(({ step }) => step.progress === "unsent");
  const steps = unsent.map(({ handle, secrets }) => ({ ...secrets.request, handle }));
  const generated = new Map(planned.flatMap(({ secrets }) => Object.entries(secrets.generated)));
  try {
    if (plan.resumes && !plan.undoes) {
      return await draftChange(scope, plan.tool, await resumeIntent(scope, plan.resumes));
    }
    const undo = plan.undoes ? await undoIntent(scope, plan.undoes) : undefined;
    if (undo?.resumes !== plan.resumes) return "Another undo has run since.";
    return await draftChange(
      scope,
      plan.tool,
      { steps, done: undo?.done, together: plan.together },
      generated,
    );
  } catch (error) {
    if (hasReason(error, "not_found", "conflict", "stale", "ambiguous")) return error.message;
    throw error;
  }
}
