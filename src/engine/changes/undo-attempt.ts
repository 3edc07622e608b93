import { Problem } from "../../core/problem.ts";
import type { Call } from "../../provider-api/call.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import { mayHaveApplied } from "../journal/outcome.ts";
import { inverseCallOf, isSameCall } from "../journal/sealed-step.ts";
import { isDone, requireNoSuccessor, successorOf } from "../journal/successor.ts";
import { follow } from "../run/follow.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { RunningStep, StepRequest } from "../steps/types.ts";

/** An earlier undo of the same change that stopped partway. It has no steps if there was none. */
export class UndoAttempt {
  private constructor(
    readonly id: string | undefined,
    private readonly steps: RunningStep[],
    /** The attempt that this one continued. */
    private readonly earlier?: UndoAttempt,
  ) {}

  /** Throws if the change is already undone or resumed, or if an undo of it has an unknown outcome. */
  static async lastOf(scope: CallScope, change: Change): Promise<UndoAttempt> {
    return UndoAttempt.open(scope, await unfinishedUndoOf(scope, change));
  }

  private static async open(scope: CallScope, undo: Change | undefined): Promise<UndoAttempt> {
    const earlier = undo?.resumes ? await (await scope.engine.journal()).get(undo.resumes) : undefined;
    const steps = await reopenSteps(scope, undo?.steps ?? []);
    return new UndoAttempt(undo?.id, steps, earlier && (await UndoAttempt.open(scope, earlier)));
  }

  /** The steps of the inverses that this attempt finished. */
  get done(): RunningStep[] {
    return this.steps.filter(
      ({ record, sealed }) => isDone(record) && this.hasFinished(inverseCallOf(sealed)),
    );
  }

  /** The clean-up steps that have yet to run. A repeated inverse would mistake a temporary value for the real one. */
  get pendingCleanUps(): StepRequest[] {
    return this.steps
      .filter(({ record }) => record.cleansUp && !isDone(record) && record.verdict?.reason !== "stale")
      .filter(({ sealed }) => this.hasStarted(inverseCallOf(sealed)))
      .map(({ handle, sealed }) => ({ ...sealed.request, handle }));
  }

  hasFinished(inverse: Call): boolean {
    const records = this.recordsOf(inverse).filter(({ cleansUp }) => !cleansUp);
    return records.length > 0 && records.every(isDone);
  }

  /** Whether this attempt or an earlier one may have applied any part of the inverse. */
  hasStarted(inverse: Call): boolean {
    return this.recordsOf(inverse).some(mayHaveApplied) || (this.earlier?.hasStarted(inverse) ?? false);
  }

  /** One inverse may have been expanded into several steps. */
  private recordsOf(inverse: Call): StepRecord[] {
    return this.steps
      .filter(({ sealed }) => isSameCall(inverseCallOf(sealed), inverse))
      .map(({ record }) => record);
  }
}

async function unfinishedUndoOf(scope: CallScope, change: Change): Promise<Change | undefined> {
  const journal = await scope.engine.journal();
  let successor = await successorOf(journal, change);
  if (successor.state === "partly undone") {
    // Reading back may settle an outcome that a crash or a lost reply left unknown.
    await follow(scope, successor.id, Date.now());
    successor = await successorOf(journal, change);
  }
  if (successor.state !== "partly undone") return void requireNoSuccessor(change, successor);

  const { undo } = successor;
  const unknown = undo.steps.find((step) => mayHaveApplied(step) && (!step.verdict || step.verdict.recheck));
  if (!unknown) return undo;
  throw new Problem(
    "conflict",
    `The outcome of "${unknown.title}" in the undo ${undo.id} is not known yet. Follow that change, then undo again.`,
    { next: [{ tool: "changes", args: { change: undo.id } }] },
  );
}
