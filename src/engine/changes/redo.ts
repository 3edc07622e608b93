import { Problem } from "../../core/problem.ts";
import type { Result } from "../../core/result.ts";
import type { Change } from "../../store/change.ts";
import { dismissalOf } from "../journal/successor.ts";
import { findLostStepsAround, type LostStep } from "../queries/lost-changes.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadChange } from "../runtime/change-visibility.ts";
import type { Intent, StepRequest } from "../steps/types.ts";

/**
 * Builds the steps that make a lost change again, with the other lost changes of the same resource. A site must not
 * come back without the login that a later change gave it.
 */
export async function redoIntent(scope: CallScope, id: string): Promise<Intent> {
  const all = await findLostStepsAround(scope, [await loadChange(scope, id)]);
  const own = all.filter(({ change }) => change.id === id);
  const lost = all.filter((step) => own.some((each) => each.handle === step.handle && belongsTo(step, each)));
  if (lost.length === 0) {
    throw new Problem(
      "conflict",
      `${id} is not known to be lost: it is in effect, was undone or replaced, is too old, or its connection does not answer.`,
      { next: [{ tool: "changes", args: { change: id } }] },
    );
  }

  const changes = [...new Set(lost.map(({ change }) => change.id))];
  const reveals = lost.flatMap(({ change, record }) =>
    record.generated.map(
      (name) =>
        `The generated ${name} stays the same. A person can read it with: stackhand reveal ${change.id}`,
    ),
  );
  return {
    steps: lost.map((step, index) => ({
      ...(index === 0 ? requestFor(step) : laterRequestFor(step)),
      followedUp: index < lost.length - 1,
    })),
    warnings: [`Makes ${changes.join(", ")} again.`, ...reveals],
  };
}

/** Whether a step changed the same resource as `other`, or the wildcard whose login may cover it. */
function belongsTo(step: LostStep, other: LostStep): boolean {
  const wildcard = other.domain?.replace(/^[^.]+/, "*");
  return step.target === other.target || (wildcard !== undefined && step.domain === wildcard);
}

/** The arguments are those that were sent, so a generated password stays the same. */
function requestFor({ handle, call, sealed }: LostStep): StepRequest {
  return { ...call, handle, literal: true, dangers: sealed.request.dangers };
}

/** A later step cannot be prepared yet, so the plan shows the dangers that it had the first time. */
function laterRequestFor(step: LostStep): StepRequest {
  const { title, dangers } = step.record;
  const unseen = `"${title}" is only checked against the config once the steps before it have run.`;
  const foreseen = {
    title,
    target: step.target,
    dangers: dangers.length > 0 ? dangers : [unseen],
    coversDangers: true,
  };
  return { ...requestFor(step), dangers: undefined, foreseen };
}

/** Thrown by an undo that finds every step of its change lost. */
export class NothingToUndo extends Problem {
  constructor(readonly change: Change) {
    super(
      "stale",
      `There is nothing to undo: a reload, a restart or an edit outside Stackhand has already taken ${change.id} away.`,
    );
  }
}

/** Records that a lost change is not wanted back. */
export async function dismissLostChange(
  scope: CallScope,
  { change, message }: NothingToUndo,
): Promise<Result> {
  if (!(await (await scope.engine.journal()).markUndone(change, dismissalOf(change))))
    throw new Problem("conflict", `Another call is undoing ${change.id}.`);
  return { outcome: "ok", message: `${message} It is no longer reported as lost.` };
}
