import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { mayHaveApplied, summarise } from "../journal/outcome.ts";
import { isDone, successorOf } from "../journal/successor.ts";
import { deadlineAfter, follow } from "../run/follow.ts";
import { requireNoSuccessor } from "../run/supersede.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { Intent } from "../steps/draft.ts";
import { resolveOutputRefs } from "../steps/output-refs.ts";
import type { RunningStep, StepRequest } from "../steps/prepare.ts";
import { reopenSteps } from "../steps/send.ts";
import { undoIntent } from "./undo.ts";

/** A new change that takes over the finished steps of a workflow as they are, and runs the others. */
export async function resumeIntent(scope: CallScope, id: string): Promise<Intent> {
  const { change } = await follow(scope, id, deadlineAfter());
  if (change.undoes && change.phase !== "planned") return undoIntent(scope, change.undoes);
  await requireResumable(scope, change);
  const works = await reopenSteps(scope, change.steps);
  const first = change.steps.findIndex((step) => !isDone(step));
  const done = works.slice(0, first);

  const steps: StepRequest[] = [];
  for (const work of works.slice(first)) steps.push(await requestAgain(scope, work, done));
  const title = `resume: ${change.title.replace(/^resume: /, "")}`;
  return { title, steps, done, resumes: id, resumable: true };
}

async function requestAgain(scope: CallScope, work: RunningStep, done: RunningStep[]): Promise<StepRequest> {
  const { handle, step, secrets } = work;
  const { takes = [] } = secrets.request;
  const request = {
    ...secrets.request,
    handle,
    args: secrets.args,
    literal: true,
    dangers: step.dangers,
    undoesOwn: false,
  };
  const isReady = takes.every(({ from }) => done.some((each) => each.secrets.request.name === from));
  if (takes.length === 0 || !isReady) return request;
  return {
    ...request,
    args: await resolveOutputRefs(scope, work, done),
    takes: undefined,
    foreseen: undefined,
  };
}

async function requireResumable(scope: CallScope, change: Change): Promise<void> {
  const { id } = change;
  const refuse = (why: string, tool = "changes") =>
    new Problem("conflict", `${id} cannot be resumed. ${why}`, { next: [{ tool, args: { change: id } }] });
  if (!change.resumable) throw refuse("Only a workflow can be. Repeat the call for what was not sent.");
  if (change.phase === "planned" || change.stale) throw refuse(summarise(change).message);
  requireNoSuccessor(change, await successorOf(await scope.engine.journal(), change));
  if (change.runner) throw refuse("It is still running.");

  const step = change.steps.find((each) => !isDone(each));
  if (!step) throw refuse("All its steps are done.");
  const { title, verdict, within } = step;
  // What only works on the change's own making can be repeated. Anything else might be bought twice.
  if (!mayHaveApplied(step) || (within && verdict?.recheck !== "soon")) return;
  if (!verdict || verdict.recheck)
    throw refuse(`The outcome of "${title}" is not known yet. Ask again later.`);
  throw refuse(`"${title}" went wrong and may have left something behind: ${verdict.message}`, "undo");
}
