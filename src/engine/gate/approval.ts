import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { approvalPromptFor, MAX_PROMPT_LENGTH } from "../output/approval-prompt.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/types.ts";

/** Who approved a plan, or the rest of a sentence that says why a person's approval is missing. */
export type Approval = { by: "person" | "caller" } | { missing: string };

/** An agent may only apply its own plans. */
export function requireOwnPlan({ caller }: CallScope, { id, caller: author }: Change): void {
  if (caller.person || author === caller.id) return;
  throw new Problem(
    "capability",
    `${id} is another caller's plan. Make the call yourself, or a person can run: stackhand approve ${id}`,
  );
}

/** Checks the caller's capability and confirmation, and asks a person if the key or a connection requires one. */
export async function approvePlan(
  scope: CallScope,
  plan: Change,
  steps: RunningStep[],
  confirm: string,
): Promise<Approval> {
  const { person, permissions } = scope.caller;
  const isOrdinary = plan.effect === "write" && !plan.overLimit;
  for (const { handle } of steps)
    scope.require(handle, isOrdinary && person ? "write" : "full", "Applying a plan");
  if (confirm.trim() !== plan.confirm)
    throw new Problem("confirmation_mismatch", `"confirm" must be exactly: ${plan.confirm}`);
  if (person) return { by: "person" };

  const needsPerson =
    permissions?.approval === "human" || steps.some(({ handle }) => handle.connection.approval === "human");
  return needsPerson ? askPerson(scope, plan, steps) : { by: "caller" };
}

async function askPerson(scope: CallScope, plan: Change, steps: RunningStep[]): Promise<Approval> {
  const prompt = approvalPromptFor(scope, plan, steps);
  // A person must see the whole plan to approve it, so one that does not fit in a dialog is not shown at all.
  const fits = prompt.length <= MAX_PROMPT_LENGTH;
  if (fits && (await scope.request.askPerson?.(plan.id, prompt))) return { by: "person" };
  const cause = fits ? "none was given" : "is too long for a client to show";
  if (!scope.caller.ownToken) return { missing: `${cause}. A person can run: stackhand approve ${plan.id}` };
  const fix = fits ? "Call apply from a client that can ask a person." : "Make the change in smaller parts.";
  return { missing: `${cause}. ${fix}` };
}
