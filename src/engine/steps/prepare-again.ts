import { isDeepStrictEqual } from "node:util";
import { isBilled } from "../../core/price.ts";
import { Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Change } from "../../store/change.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { CallScope } from "../runtime/call-scope.ts";
import { resolveOutputRefs } from "./output-refs.ts";
import { type PreparedStep, prepareStep, type RunningStep } from "./prepare.ts";
import { reopenSteps } from "./send.ts";

/**
 * What a step takes turns on. A target is named without its connection, since two of those can lead to one upstream,
 * even by different addresses. Steps without a target, as those that create one, take turns with each other.
 */
export function lockKeyOf({ handle, operation, step }: RunningStep): string | undefined {
  // Another server's tool can run for long, and what it touches is not known.
  if (operation.cancellable) return undefined;
  const target = handle.provider.serializesWrites ? undefined : parseRef(step.target ?? "");
  return JSON.stringify([handle.connection.provider, target ? [target.kind, target.id] : handle.address]);
}

/** A change can wait for long between its steps, and a key that was revoked or narrowed meanwhile sends no more. */
export async function requireStillAllowed(
  { engine, request }: CallScope,
  change: Change,
  work: RunningStep,
): Promise<void> {
  const { handle, operation, step } = work;
  if (!request.currentCaller || step.cleansUp) return;
  const caller = await request.currentCaller();
  if (!caller)
    throw new Problem("capability", "The key that began this change has been revoked, or has expired.");
  const current = new CallScope(engine, { caller });
  await current.connect(handle.name);
  current.require(handle, change.confirm ? "full" : "write", operation.id);
  current.rules(handle).require(operation.id);
}

export interface Moment {
  scope: CallScope;
  change: Change;
  works: RunningStep[];
  signal: AbortSignal;
}

/** Earlier steps, or with `overtaken` another change's write to its record, may have changed what a step has to do. */
export async function prepareAgain(moment: Moment, work: RunningStep | PreparedStep, overtaken: boolean) {
  const { scope, change, works, signal } = moment;
  const { handle, step, secrets } = work;
  const context = handle.context({ redactor: scope.redactor, signal });
  const undoes = overtaken ? change.undoes : undefined;
  const isUnderWay = works.slice(0, works.indexOf(work)).some((earlier) => isSameInverse(earlier, work));
  if (undoes && !isUnderWay) await requireNoDrift(scope, context, undoes, work);
  if (step.cleansUp) await requireStillSet(context, works, work);

  const args = await resolveOutputRefs(scope, work, works);
  const request = { ...secrets.request, handle, args, literal: true, foreseen: undefined, takes: undefined };
  const fresh = await prepareStep(scope, request, new Map(), context);
  const findsOther = "found" in work && !isDeepStrictEqual(fresh.found, work.found);
  // The first steps of an inverse are drift themselves, so a later one goes by what it finds.
  if (undoes && isUnderWay && findsOther && !step.cleansUp)
    await requireNoDrift(scope, context, undoes, work);
  const stale = (what: string) =>
    new Problem("stale", `While ${overtaken ? "another change" : "earlier steps"} ran, ${what}`);
  const danger = fresh.step.dangers.find((each) => !step.dangers.includes(each));
  if (danger && !secrets.request.foreseen?.coversDangers)
    throw stale(`this one became destructive: ${danger}`);
  if (isBilled(fresh.step.price) && !isDeepStrictEqual(fresh.step.price, step.price))
    throw stale("the price of this one changed.");
  // What was approved is the loss of what the plan showed, not of what has been written since.
  const wasApproved = step.dangers.length > 0 && !secrets.request.foreseen;
  if (overtaken && wasApproved && findsOther)
    throw stale(
      "this one came to do something else than its plan showed. Make the call again for a new plan.",
    );

  const { title, warnings, irreversible } = fresh.step;
  const diff = scope.redactor.stored(fresh.step.diff);
  Object.assign(step, { title, diff, warnings, irreversible, target: step.target ?? fresh.step.target });
  Object.assign(secrets, {
    args: fresh.secrets.args,
    state: fresh.secrets.state,
    unchanged: fresh.secrets.unchanged,
  });
}

/** A value that was set for the time of one step is not set back once somebody has given it another. */
async function requireStillSet(context: Context, works: RunningStep[], cleanUp: RunningStep): Promise<void> {
  const setting = works[works.indexOf(cleanUp) - 2];
  if (setting?.operation !== cleanUp.operation) return;
  const drift = await setting.operation.undo?.drift(context, sentOf(setting.secrets));
  if (drift) throw new Problem("stale", `It was not sent, since it would take back newer work. ${drift}`);
}

function isSameInverse({ secrets: one }: RunningStep, { secrets: other }: RunningStep): boolean {
  return one.request.inverse !== undefined && isSameJson(one.request.inverse, other.request.inverse);
}

/** An undo looked for newer work when it started. This is for work that has come since. */
async function requireNoDrift(
  scope: CallScope,
  context: Context,
  undoes: string,
  inverse: RunningStep,
): Promise<void> {
  const journal = await scope.engine.journal();
  const { operation, args } = inverse.secrets.request.inverse ?? inverse.secrets.request;
  const steps = ((await journal.get(undoes))?.steps ?? []).filter(
    ({ reversible, activates, connection }) => reversible && !activates && connection === inverse.handle.name,
  );
  for (const original of await reopenSteps(scope, steps)) {
    const sent = sentOf(original.secrets);
    const [first] = original.operation.undo?.calls(sent) ?? [];
    const isReversed = first?.operation === operation && isSameJson(first.args, args);
    if (!isReversed || original.secrets.request.builtOn) continue;
    const drift = await original.operation.undo?.drift(context, sent);
    if (!drift) continue;
    throw new Problem(
      "stale",
      `Another change has just written over "${original.step.title}", and undoing it would take that back. ${drift}`,
    );
  }
}

/** The journal drops members that are undefined. */
function isSameJson(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}
