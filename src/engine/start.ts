import { toProblem } from "../core/problem.ts";
import type { Change } from "../store/change.ts";
import type { Work } from "./prepare.ts";
import { claimForResume } from "./resume.ts";
import { Run } from "./run.ts";
import type { Scope } from "./scope.ts";
import { recordVerdict } from "./step.ts";
import { claimForUndo } from "./undo.ts";
import { verdictOfRefusal } from "./verdict.ts";

/** Starts a change that is in the journal and leased to this process. */
export async function startRun(scope: Scope, change: Change, works: Work[]): Promise<Run> {
  try {
    if (change.undoes) await claimForUndo(scope, change.undoes, change.id);
    if (change.resumes) await claimForResume(scope, change.resumes, change.id);
  } catch (error) {
    for (const { step } of works) {
      step.progress = "skipped";
      recordVerdict(scope, step, verdictOfRefusal(toProblem(error)));
    }
  }
  return new Run(scope, await scope.engine.journal(), change, works);
}
