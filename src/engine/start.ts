import { toProblem } from "../core/problem.ts";
import type { Change } from "../store/change.ts";
import type { Work } from "./prepare.ts";
import { Run } from "./run.ts";
import type { Scope } from "./scope.ts";
import { recordVerdict } from "./step.ts";
import { supersede } from "./supersede.ts";
import { verdictOfRefusal } from "./verdict.ts";

/** Starts a change that is in the journal and leased to this process. */
export async function startRun(scope: Scope, change: Change, works: Work[]): Promise<Run> {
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
