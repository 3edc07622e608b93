import { setTimeout as sleep } from "node:timers/promises";
import { type Problem, toProblem } from "../../core/problem.ts";
import type { Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { hasLiveRunner, markAbandoned } from "../journal/lease.ts";
import { successorOf } from "../journal/successor.ts";
import { presentChange } from "../output/present-change.ts";
import type { Reader } from "../output/sent-arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";
import type { ActiveRun } from "../runtime/engine.ts";
import { takeOverRun } from "./start.ts";

export const DEFAULT_WAIT_SECONDS = 50;
const JOURNAL_POLL_MS = 200;

export function deadlineAfter(waitSeconds = DEFAULT_WAIT_SECONDS): number {
  return Date.now() + waitSeconds * 1000;
}

/** Waits for a run that this call started. Cancelling the call stops the run. */
export async function waitForRun(
  scope: CallScope,
  run: ActiveRun,
  waitSeconds: number | undefined,
): Promise<Result> {
  if (scope.request.signal?.aborted) run.stop();
  const stop = () => run.stop();
  scope.request.signal?.addEventListener("abort", stop);
  await run.wait(scope.request, deadlineAfter(waitSeconds));
  scope.request.signal?.removeEventListener("abort", stop);
  if (scope.request.signal?.aborted) await run.finished;
  return presentFollowed(scope, { change: run.change, problem: run.journalProblem });
}

export interface Followed {
  change: Change;
  /** Set if the change could not be read back or journalled, so that its outcome may be out of date. */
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
      run ??= await takeOverRun(scope, change);
    } catch (error) {
      return { change: markAbandoned(change), problem: toProblem(error) };
    }
    if (!run) continue;
    await run.wait(scope.request, deadline);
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
