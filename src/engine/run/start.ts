import { Problem, toProblem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { markAbandoned, takeLease } from "../journal/lease.ts";
import { requireNoSuccessor, resumedAs, successorOf } from "../journal/successor.ts";
import { verdictOfRefusal } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { RunningStep } from "../steps/types.ts";
import { JournalWriter } from "./journal-writer.ts";
import { Run } from "./run.ts";
import { setVerdict } from "./send.ts";

/** Starts sending a change that is in the journal and leased to this process. */
export async function startRun(scope: CallScope, change: Change, steps: RunningStep[]): Promise<Run> {
  try {
    await markPredecessor(scope, change);
  } catch (error) {
    for (const { record } of steps) {
      record.progress = "skipped";
      setVerdict(scope, record, verdictOfRefusal(toProblem(error)));
    }
  }
  return new Run(
    scope,
    change,
    steps,
    new JournalWriter(await scope.engine.journal(), change, steps),
  ).start();
}

/** Continues to read back an open change that no process is running. Returns nothing if another process was first. */
export async function takeOverRun(scope: CallScope, change: Change): Promise<Run | undefined> {
  const journal = await scope.engine.journal();
  const steps = await reopenSteps(scope, markAbandoned(change).steps);
  for (const { record } of steps) if (record.progress === "sending") record.progress = "sent";
  takeLease(change);
  if (!(await journal.update(change))) return undefined;
  return new Run(scope, change, steps, new JournalWriter(journal, change, steps)).start();
}

/** Marks the change that this one undoes or resumes. If two calls try at once, only one succeeds. */
async function markPredecessor(scope: CallScope, { id, undoes, resumes }: Change): Promise<void> {
  // A second attempt at an undo has both. It marks the first attempt, which has already marked the original change.
  const predecessor = resumes ?? undoes;
  if (!predecessor) return;
  if (!resumes) {
    const run = scope.engine.runs.get(predecessor);
    run?.stop();
    await run?.finished;
  }

  const journal = await scope.engine.journal();
  const change = await loadChange(scope, predecessor);
  requireNoSuccessor(change, await successorOf(journal, change));
  if (await journal.markUndone(change, resumes ? resumedAs(id) : id)) return;
  throw new Problem(
    "conflict",
    `Another call is ${resumes ? "resuming or undoing" : "undoing"} ${predecessor}.`,
  );
}
