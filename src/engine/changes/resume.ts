import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { mayHaveApplied, summarise } from "../journal/outcome.ts";
import { progressOfRollback } from "../journal/rollback.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { isDone, requireNoSuccessor, successorOf } from "../journal/successor.ts";
import { deadlineAfter, follow } from "../run/follow.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { resolveOutputRefs } from "../steps/output-refs.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { Intent, RunningStep, StepRequest } from "../steps/types.ts";
import { undoIntent } from "./undo.ts";

/** Builds a new change that carries over the finished steps of an interrupted workflow, and runs the rest. */
export async function resumeIntent(scope: CallScope, id: string): Promise<Intent> {
  const { change } = await follow(scope, id, deadlineAfter());
  if (change.undoes && change.phase !== "planned") return undoIntent(scope, change.undoes);
  await requireResumable(scope, change);
  const all = await reopenSteps(scope, change.steps);
  const firstUnfinished = findFirstUnfinished(change);
  const halfDone = await resetIfHalfDone(scope, all[firstUnfinished]);
  if (!halfDone) requireRepeatable(id, all[firstUnfinished]);
  const done = all.slice(0, firstUnfinished);
  const kept = halfDone ? [...done, halfDone] : done;

  const steps: StepRequest[] = [];
  for (const step of all.slice(kept.length)) steps.push(await requestAgain(scope, step, done));
  const title = `resume: ${change.title.replace(/^resume: /, "")}`;
  return { title, steps, done: kept, resumes: id, resumable: true };
}

/** A step that has failed is not repeated if its rollback has yet to be sent. */
function findFirstUnfinished({ steps }: Change): number {
  const first = steps.find((step) => !isDone(step));
  if (!first) return -1;
  const rollback = progressOfRollback(steps, first);
  return steps.indexOf(rollback?.state === "interrupted" ? rollback.step : first);
}

/**
 * A step that stopped between two requests is sent again as it was prepared. Only its state still has the values that
 * the first request dropped. Nothing is returned if somebody has changed the resource since.
 */
async function resetIfHalfDone(scope: CallScope, step?: RunningStep): Promise<RunningStep | undefined> {
  if (!step?.record.verdict?.halfDone) return undefined;
  const { handle, operation, record, sealed } = step;
  scope.requireWrite(handle, operation.id);
  if (await operation.undo?.drift(scope.context(handle), sentOf(sealed))) return undefined;
  const { request, args, state, generated, copied } = sealed;
  return {
    ...step,
    record: { ...record, progress: "unsent", verdict: undefined, reversible: undefined },
    sealed: { request, args, state, generated, copied, unchanged: false, keepsState: true },
  };
}

async function requestAgain(scope: CallScope, step: RunningStep, done: RunningStep[]): Promise<StepRequest> {
  const { handle, record, sealed } = step;
  const { takes = [] } = sealed.request;
  const request = {
    ...sealed.request,
    handle,
    args: sealed.args,
    literal: true,
    generated: sealed.generated,
    // A step that had nothing to change when it was planned has no dangers on its record.
    dangers: record.dangers.length > 0 ? record.dangers : sealed.request.dangers,
    undoesOwn: false,
  };
  const hasInputs = takes.every(({ from }) => done.some((each) => each.sealed.request.name === from));
  if (takes.length === 0 || !hasInputs) return request;
  return {
    ...request,
    args: await resolveOutputRefs(scope, step, done),
    takes: undefined,
    foreseen: undefined,
  };
}

async function requireResumable(scope: CallScope, change: Change): Promise<void> {
  const { id } = change;
  if (!change.resumable)
    throw refusal(id, "It is not a workflow. Repeat the call for the steps that were not sent.");
  if (change.phase === "planned" || change.stale) throw refusal(id, summarise(change).message);
  requireNoSuccessor(change, await successorOf(await scope.engine.journal(), change));
  if (change.runner) throw refusal(id, "It is still running.");
}

/** A step that may have applied is only sent again if that is safe. Any other might buy something twice. */
function requireRepeatable(id: string, step: RunningStep | undefined): void {
  if (!step) throw refusal(id, "All its steps are done.");
  const { record, operation } = step;
  const { title, verdict } = record;
  const isSafe = record.within || record.activates || operation.idempotent;
  if (!mayHaveApplied(record) || (isSafe && verdict?.recheck !== "soon")) return;
  if (!verdict || verdict.recheck)
    throw refusal(id, `The outcome of "${title}" is not known yet. Try again later.`);
  throw refusal(id, `"${title}" went wrong and may have left something behind: ${verdict.message}`, "undo");
}

function refusal(id: string, why: string, tool = "changes"): Problem {
  return new Problem("conflict", `${id} cannot be resumed. ${why}`, {
    next: [{ tool, args: { change: id } }],
  });
}
