import type { JsonObject, Result } from "../../core/result.ts";
import { gate } from "../gate/gate.ts";
import { presentDryRun, presentPlan } from "../output/present-plan.ts";
import { waitForRun } from "../run/follow.ts";
import { startRun } from "../run/start.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { draftChange } from "../steps/draft.ts";
import { expandSteps } from "../steps/expand.ts";
import type { Intent } from "../steps/types.ts";
import { journalChange } from "./journal-change.ts";
import { oncePerRequestId } from "./request-id.ts";

/** The arguments that every write tool has. */
export interface WriteOptions {
  dry_run?: boolean;
  request_id?: string;
  wait?: number;
}

/** The write pipeline. Every write tool, workflow and undo goes through it, and `applyPlan` continues it for a plan. */
export function submitWrite(
  scope: CallScope,
  tool: string,
  { dry_run: dryRun, ...given }: WriteOptions & JsonObject,
  resolveIntent: () => Promise<Intent>,
): Promise<Result> {
  const { request_id: requestId, wait, ...args } = given;
  const call = { tool, args, requestId, dryRun, wait };

  return oncePerRequestId(scope, call, async (releaseRequestId) => {
    // 1. Resolve: the tool turns names and refs into steps.
    const intent = await expandSteps(scope, await resolveIntent());

    // 2. Prepare: each step's operation reads the current state, and says what would change.
    const draft = await draftChange(scope, tool, intent);

    // 3. Gate: refuse the change, make it a plan, or let it run.
    const decision = await gate(scope, draft, { dryRun });
    if (dryRun && decision === "run") return presentDryRun(scope, draft, { tool, args: given });

    // 4. Journal: store the change before anything is sent.
    const change = await journalChange(scope, draft, decision, call);
    await releaseRequestId();
    if (change.phase === "planned") return presentPlan(scope, change);

    // 5. Send and verify: a run sends each step, reads it back and journals the verdict. It can outlive this call.
    const run = await startRun(scope, change, draft.steps);
    return waitForRun(scope, run, wait);
  });
}
