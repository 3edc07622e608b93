import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { Journal } from "../../store/journal.ts";
import { type Decision, decide } from "../gate/gate.ts";
import { chargesOf } from "../gate/spend-limits.ts";
import { runnerOf, takeLease } from "../journal/lease.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { fingerprintOf, sealSteps } from "../steps/seal.ts";
import type { Draft } from "../steps/types.ts";
import { requestHashOf, type WriteCall } from "./request-id.ts";

/** Stores a draft as a plan, or as an open change that is leased to this process. Returns what was stored. */
export async function journalChange(
  scope: CallScope,
  { change, steps }: Draft,
  decision: Decision,
  call: WriteCall,
): Promise<Change> {
  const journal = await scope.engine.journal();
  const { requestId } = call;
  sealSteps(scope, journal.sealer, steps);
  change.fingerprint = fingerprintOf(journal.sealer, steps);
  change.requestId = requestId;
  change.requestHash = requestId === undefined ? undefined : requestHashOf(journal, call);

  // The insert also reserves the spend. If another purchase has just used up a limit, the gate decides again.
  for (let next = decision; next === "run"; next = await decide(scope, change)) {
    const leased = { ...change };
    if (await insertLeased(scope, journal, leased)) return leased;
    if (requestId !== undefined && (await journal.getByRequest(scope.caller.id, requestId)))
      throw requestIdTaken();
  }
  change.confirm = change.title;
  if (!(await journal.insert(change))) throw requestIdTaken();
  return change;
}

async function insertLeased(scope: CallScope, journal: Journal, change: Change): Promise<boolean> {
  takeLease(change);
  try {
    return await journal.insert(change, chargesOf(scope, change));
  } catch (error) {
    // The row may be stored despite the error. Close it, so that it does not look alive until its lease expires.
    const steps = change.steps.map((step) =>
      step.progress === "unsent" ? { ...step, progress: "skipped" as const } : step,
    );
    journal.recordLater({ ...change, steps, phase: "closed", runner: undefined }, runnerOf(change));
    throw error;
  }
}

function requestIdTaken(): Problem {
  return new Problem("conflict", "Another call with this request_id was stored first.");
}
