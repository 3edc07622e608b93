import { isDeepStrictEqual } from "node:util";
import { isBilled } from "../../core/price.ts";
import { Problem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import { inverseCallOf, isSameCall, sentOf } from "../journal/sealed-step.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { resolveOutputRefs } from "../steps/output-refs.ts";
import { prepareStep } from "../steps/prepare.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { PreparedStep, RunningStep } from "../steps/types.ts";

export interface RunState {
  scope: CallScope;
  change: Change;
  steps: RunningStep[];
  signal: AbortSignal;
}

/** Who has written since the step was prepared. */
export type Writer = "earlier steps" | "another change";

/** Prepares a step again just before it is sent. Throws `stale` if it would now do more than the gate allowed. */
export async function prepareAgain(
  run: RunState,
  step: RunningStep | PreparedStep,
  writer: Writer,
): Promise<void> {
  const { scope, change, steps, signal } = run;
  const { handle, record, sealed } = step;
  if (sealed.keepsState) return;
  const context = scope.contextWith(handle, { signal });
  // The undo of a batch could not check this step for drift before the later calls were undone.
  const wasNotChecked = sealed.request.call !== undefined && sealed.request.foreseen !== undefined;
  const undoes = writer === "another change" || wasNotChecked ? change.undoes : undefined;
  const continuesInverse = steps.slice(0, steps.indexOf(step)).some((earlier) => shareInverse(earlier, step));
  if (undoes && !continuesInverse) await requireNoDrift(scope, context, undoes, step);
  if (record.cleansUp) await requireTemporaryValueIntact(context, steps, step);
  if (record.rollsBack) await requireFailureIntact(context, steps[steps.indexOf(step) - 1]);

  const args = await resolveOutputRefs(scope, step, steps);
  const request = { ...sealed.request, handle, args, literal: true, foreseen: undefined, takes: undefined };
  const fresh = await prepareStep(scope, request, { context });
  const hasResourceChanged = "observed" in step && !isDeepStrictEqual(fresh.observed, step.observed);
  // The first steps of an inverse look like drift, so a later step only checks for drift if its own data has changed.
  if (undoes && continuesInverse && hasResourceChanged && !record.cleansUp)
    await requireNoDrift(scope, context, undoes, step);

  const why = whyNoLongerAllowed(step, fresh, writer === "another change" && hasResourceChanged);
  if (why) throw new Problem("stale", `While ${writer} ran, ${why}`);

  const { title, warnings, irreversible } = fresh.record;
  const shown = sealed.request.foreseen?.shownFields;
  const diff = scope.redactor.stored(fresh.record.diff.filter(({ field }) => shown?.includes(field) ?? true));
  Object.assign(record, {
    title,
    diff,
    warnings,
    irreversible,
    target: record.target ?? fresh.record.target,
    price: isPricedLater(step) ? fresh.record.price : record.price,
  });
  Object.assign(sealed, {
    args: fresh.sealed.args,
    state: fresh.sealed.state,
    unchanged: fresh.sealed.unchanged,
  });
}

function whyNoLongerAllowed(
  step: RunningStep,
  fresh: PreparedStep,
  wasChangedByOthers: boolean,
): string | undefined {
  const { record, sealed } = step;
  const { foreseen } = sealed.request;
  const newDanger = fresh.record.dangers.find((danger) => !record.dangers.includes(danger));
  if (newDanger && !foreseen?.coversDangers && !doesLess(fresh.record, record))
    return `this step became destructive: ${newDanger}`;
  if (
    isBilled(fresh.record.price) &&
    !isPricedLater(step) &&
    !isDeepStrictEqual(fresh.record.price, record.price)
  )
    return "the price of this step changed.";
  // The approval covers losing the data that the plan showed, not data that has been written since.
  const wasApproved = record.dangers.length > 0 && !foreseen;
  return wasApproved && wasChangedByOthers
    ? "the resource changed, so this step would not do what its plan showed. Make the call again for a new plan."
    : undefined;
}

/** The plan said that this step has a cost that was not known yet. Such a change never runs without approval. */
function isPricedLater({ record, sealed }: RunningStep): boolean {
  return sealed.request.foreseen !== undefined && Boolean(record.price?.unknown?.length);
}

/** Earlier steps have done a part of a destructive step's work. Its dangers then have other counts, but are not new. */
function doesLess(fresh: StepRecord, planned: StepRecord): boolean {
  const isPlanned = (row: unknown) => planned.diff.some((other) => isDeepStrictEqual(other, row));
  const hasFewerRows = fresh.diff.length > 0 && fresh.diff.length < planned.diff.length;
  return hasFewerRows && fresh.dangers.length <= planned.dangers.length && fresh.diff.every(isPlanned);
}

/** In the steps "set a value, use it, reset it", the reset is not sent if somebody has set another value meanwhile. */
async function requireTemporaryValueIntact(
  context: Context,
  steps: RunningStep[],
  reset: RunningStep,
): Promise<void> {
  const setting = steps[steps.indexOf(reset) - 2];
  if (setting?.operation !== reset.operation) return;
  const drift = await setting.operation.undo?.drift(context, sentOf(setting.sealed));
  if (drift)
    throw new Problem("stale", `This step was not sent, since it would overwrite newer work. ${drift}`);
}

/** A rollback does not begin if somebody has replaced what the failed step left, as with a deployment of a fix. */
async function requireFailureIntact(context: Context, previous: RunningStep | undefined): Promise<void> {
  if (!previous || previous.record.rollsBack) return;
  const drift = await previous.operation.undo?.drift(context, sentOf(previous.sealed));
  if (drift) throw new Problem("stale", `It was not sent, since it would overwrite newer work. ${drift}`);
}

function shareInverse({ sealed: one }: RunningStep, { sealed: other }: RunningStep): boolean {
  const [first, second] = [one.request.inverse, other.request.inverse];
  const isSameBatchCall = one.request.call === other.request.call;
  return isSameBatchCall && first !== undefined && second !== undefined && isSameCall(first, second);
}

/** An undo checks for drift when it starts. This checks again, after another change has written to the resource. */
async function requireNoDrift(
  scope: CallScope,
  context: Context,
  undoes: string,
  step: RunningStep,
): Promise<void> {
  const journal = await scope.engine.journal();
  const records = ((await journal.get(undoes))?.steps ?? []).filter(
    ({ reversible, activates, connection }) => reversible && !activates && connection === step.handle.name,
  );
  for (const { operation, record, sealed } of await reopenSteps(scope, records)) {
    const [inverse] = operation.undo?.calls(sentOf(sealed)) ?? [];
    // Two calls of a batch can have the same inverse.
    if (sealed.request.call !== step.sealed.request.call) continue;
    if (!inverse || !isSameCall(inverse, inverseCallOf(step.sealed)) || sealed.request.builtOn) continue;
    const drift = await operation.undo?.drift(context, sentOf(sealed));
    if (!drift) continue;
    throw new Problem(
      "stale",
      `Another change has written over "${record.title}", and undoing it would overwrite that change. ${drift}`,
    );
  }
}
