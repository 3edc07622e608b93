import { toProblem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import { verdictOfRefusal } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/prepare.ts";
import { recordVerdict } from "../steps/send.ts";
import { Run } from "./run.ts";
import { supersede } from "./supersede.ts";

/** Starts a change that is in the journal and leased to this process. */
export async function startRun(scope: CallScope, change: Change, works: RunningStep[]): Promise<Run> {
  try {
    await supersede(scope, change);
  } catch (error) {
    for (const { step } of works) {
      step.progress = "skipped";
      recordVerdict(scope, step, verdictOfRefusal(toProblem(error)));
    }
  }
  return new Run(scope, await scope.engine.journal(), change, works);
}
