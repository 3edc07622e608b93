import { setTimeout as sleep } from "node:timers/promises";
import { Problem, toProblem } from "../../core/problem.ts";
import type { Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { hasLiveRunner, markAbandoned, takeLease } from "../journal/lease.ts";
import { successorOf } from "../journal/successor.ts";
import { presentChange } from "../output/present-change.ts";
import type { Reader } from "../output/sent-arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { reopenSteps } from "../steps/send.ts";
import { Run } from "./run.ts";
import { canSee } from "./visibility.ts";

export const DEFAULT_WAIT_SECONDS = 50;
const JOURNAL_POLL_MS = 200;

export async function loadChange(scope: CallScope, id: string): Promise<Change> {
  const change = /^\w+$/.test(id) ? await (await scope.engine.journal()).get(id) : undefined;
  if (change && canSee(scope, change)) return change;
  throw new Problem("not_found", `The journal has no change "${id}".`, {
    next: [{ tool: "changes", args: {} }],
  });
}

export function deadlineAfter(waitSeconds = DEFAULT_WAIT_SECONDS): number {
  return Date.now() + waitSeconds * 1000;
}

/** Waits for a run that this call started. Cancelling the call stops the run. */
export async function waitForRun(
  scope: CallScope,
  run: Run,
  waitSeconds: number | undefined,
): Promise<Result> {
  if (scope.request.signal?.aborted) run.stop();
  const stop = () => run.stop();
  scope.request.signal?.addEventListener("abort", stop);
  await run.wait(scope, deadlineAfter(waitSeconds));
  scope.request.signal?.removeEventListener("abort", stop);
  if (scope.request.signal?.aborted) await run.finished;
  return presentFollowed(scope, { change: run.change, problem: run.journalProblem });
}

export interface Followed {
  change: Change;
  /** Why what is known about the change may be out of date. */
  problem?: Problem;
}

/** Brings a change up to date, whoever started it, and waits for it until `deadline`. Sends nothing. */
export async function follow(scope: CallScope, id: string, deadline: number): Promise<Followed> {
  const { engine, request } = scope;
  for (;;) {
    const change = await loadChange(scope, id);
    const isSuperseded = async () => (await successorOf(await engine.journal(), change)).state !== "none";
    if (change.phase !== "open" || (await isSuperseded())) return { change: markAbandoned(change) };

    let run = engine.runs.get(id);
    if (!run && hasLiveRunner(change)) {
      if (Date.now() >= deadline || request.signal?.aborted || engine.signal.aborted) return { change };
      await sleep(JOURNAL_POLL_MS);
      continue;
    }
    try {
      run ??= await takeOver(scope, change);
    } catch (error) {
      return { change: markAbandoned(change), problem: toProblem(error) };
    }
    if (!run) continue;
    await run.wait(scope, deadline);
    return { change: run.change, problem: run.journalProblem };
  }
}

export async function presentFollowed(
  scope: CallScope,
  { change, problem }: Followed,
  reader?: Reader,
): Promise<Result> {
  const result = await presentChange(scope, change, reader);
  if (!problem) return result;
  const unchecked = { source: change.id, reason: problem.reason, message: problem.message };
  return { ...result, unchecked: [...(result.unchecked ?? []), unchecked] };
}

/** Returns nothing if another process was quicker. */
async function takeOver(scope: CallScope, change: Change): Promise<Run | undefined> {
  const journal = await scope.engine.journal();
  const { steps } = markAbandoned(change);
  const works = await reopenSteps(scope, steps);
  for (const step of steps) if (step.progress === "sending") step.progress = "sent";
  takeLease(change);
  return (await journal.update(change)) ? new Run(scope, journal, change, works) : undefined;
}
