import { groupBy } from "../../core/collections.ts";
import { hasReason, Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import { dynamicCall } from "../../provider-api/call.ts";
import type { SequenceCall } from "../../provider-api/sequence.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import { endOfTtl, mayHaveApplied, whyNotUndoable } from "../journal/outcome.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { findLostStepsAround } from "../queries/lost-changes.ts";
import { follow } from "../run/follow.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { Intent, RunningStep, StepRequest } from "../steps/types.ts";
import { NothingToUndo } from "./redo.ts";
import { UndoAttempt } from "./undo-attempt.ts";

/** A change that waits for a TTL can be undone, unless it may go on before the undo has marked it. */
const TTL_MARGIN_MS = 30_000;

/**
 * Builds the steps that reverse a change, last step first. Refuses if a resource has drifted since.
 * After an undo that stopped partway, builds only the remaining steps.
 */
export async function undoIntent(scope: CallScope, id: string): Promise<Intent> {
  const { change } = await follow(scope, id, Date.now());
  requireUndoable(change);
  const attempt = await UndoAttempt.lastOf(scope, change);
  const applied = await appliedSteps(scope, change);

  const requests: StepRequest[] = [];
  const warnings = applied.flatMap(({ record }) => warningIfNotUndone(record) ?? []);
  const lost: string[] = [];
  // A group is undone in the turn of its last step.
  for (const group of groupBy(applied.toReversed(), (step) => [step.record.group ?? step]).values()) {
    if (!group.some((step) => inversesOf(step).length > 0)) continue;
    const countBefore = requests.length;
    for (const step of group) {
      try {
        requests.push(...(await inverseRequests(scope, change, step, attempt, requests)));
      } catch (error) {
        if (!hasReason(error, "stale") || !(await isLost(scope, change, step))) throw error;
        lost.push(`"${step.record.title}" needs no undo, since it is no longer in effect.`);
      }
    }

    // Then put the restored values into effect, as a redeploy does for variables.
    const wasRestoredEarlier = requests.length === countBefore;
    for (const { handle, operation, record, sealed } of group
      .filter((step) => step.record.activates)
      .reverse()) {
      const inverse = dynamicCall(record.operation, sealed.args);
      if (wasRestoredEarlier && attempt.hasFinished(inverse)) continue;
      const reactivation = await operation.undo?.reactivate?.(scope.context(handle), sentOf(sealed));
      requests.push({
        ...(reactivation?.call ?? inverse),
        handle,
        group: record.group,
        activates: true,
        inverse,
      });
      if (reactivation?.leaves) warnings.push(reactivation.leaves);
    }
    const last = requests.slice(countBefore).at(-1);
    if (last) last.awaits = group.find(({ sealed }) => sealed.request.undoAwaits)?.sealed.request.undoAwaits;
  }
  requests.push(...attempt.pendingCleanUps);
  if (requests.length === 0 && lost.length > 0) throw new NothingToUndo(change);
  if (requests.length === 0) throw new Problem("stale", `Everything that ${id} created is gone already.`);
  return {
    steps: requests.map((request) => ({ ...request, literal: true, restores: true })),
    title: `undo: ${change.title}`,
    undoes: id,
    resumes: attempt.id,
    done: attempt.done,
    warnings: [...warnings, ...lost],
  };
}

async function isLost(scope: CallScope, change: Change, { record }: RunningStep): Promise<boolean> {
  return (await findLostStepsAround(scope, [change])).some((lost) => lost.record.sealed === record.sealed);
}

function requireUndoable(change: Change): void {
  const details = { next: [{ tool: "changes", args: { change: change.id } }] };
  if (change.phase === "planned")
    throw new Problem("conflict", `${change.id} is a plan that has not run, so there is nothing to undo.`);
  const isSending = change.steps.some(({ progress }) => progress === "unsent" || progress === "sending");
  if (change.runner && isSending && endOfTtl(change) < Date.now() + TTL_MARGIN_MS)
    throw new Problem(
      "conflict",
      `${change.id} is still sending its steps. Wait for it, then undo it.`,
      details,
    );
  const why = whyNotUndoable(change);
  if (why) throw new Problem("unsupported", `${change.id} cannot be undone. ${why}`, details);
}

/** The steps that may have changed something, and need an undo of their own. */
async function appliedSteps(scope: CallScope, change: Change): Promise<RunningStep[]> {
  const records = change.steps.filter((record) => mayHaveApplied(record) && !record.within);
  const steps = await reopenSteps(scope, records);
  for (const { handle } of steps) scope.require(handle, "write", "Undoing");
  const existing: RunningStep[] = [];
  for (const step of steps) if (!(await wasDeletedSince(scope, step))) existing.push(step);
  return existing;
}

/** If somebody has deleted one of the resources that a workflow created, the others can still be undone. */
async function wasDeletedSince(scope: CallScope, { handle, record, sealed }: RunningStep): Promise<boolean> {
  const created = sealed.request.name ? parseRef(record.target ?? "") : undefined;
  if (!created) return false;
  try {
    await handle.kind(created.kind).read(scope.context(handle), created.id);
    return false;
  } catch (error) {
    if (hasReason(error, "not_found")) return true;
    throw error;
  }
}

async function inverseRequests(
  scope: CallScope,
  change: Change,
  step: RunningStep,
  attempt: UndoAttempt,
  earlier: StepRequest[],
): Promise<StepRequest[]> {
  const remaining = inversesOf(step).filter((inverse) => !attempt.hasFinished(inverse));
  if (remaining.length === 0) return [];
  const { handle, record, sealed } = step;
  const { group, target } = record;
  const { call, followedUp } = sealed.request;
  const followsOtherSteps = earlier.length > 0;
  // A later call of the batch changed the same resource. That looks like drift until it has been undone.
  const wasOverwritten =
    earlier.some((other) => target && other.target === target && other.call !== call) &&
    (await driftOf(scope, step)) !== undefined;
  // The step that followed up has just passed the drift check for the same resource.
  const waitsItsTurn = wasOverwritten || (followedUp === true && followsOtherSteps);
  const dangers = waitsItsTurn ? [] : await checkDrift(scope, step, attempt);
  const undoesOwn = isCallersOwn(scope, change) && record.dangers.length === 0;
  // The target of a step without a name can be the owner of what it made, as a project is of an environment.
  const made = sealed.request.name ? target : `what "${record.title}" made`;
  // Deleting a container cannot be prepared until the steps before it have deleted its children.
  const whenEmpty = sealed.request.builtOn === "filled" &&
    followsOtherSteps && {
      foreseen: {
        title: `delete ${made}, once it is empty`,
        removal: `Deletes ${made}, with its settings.`,
        coversDangers: !undoesOwn,
      },
    };
  const inTurn = waitsItsTurn && {
    foreseen: {
      title: `undo: ${record.title}`,
      target,
      ...(!(wasOverwritten && undoesOwn) && {
        dangers: [`Undoes "${record.title}".`],
        coversDangers: true,
      }),
    },
  };
  const shared = {
    handle,
    group,
    target,
    call,
    quiet: sealed.request.undoneQuietly,
    dangers,
    undoesOwn,
    ...whenEmpty,
    ...inTurn,
  };
  const restart = await expectServicesBack(scope, step);
  return remaining.map((inverse) => ({
    ...inverse,
    ...shared,
    ...(restart &&
      !inverse.cleansUp && { ensures: restart.goal, dangers: [...dangers, ...restart.downtime] }),
    inverse: dynamicCall(inverse.operation, inverse.args),
  }));
}

/** The undo of a step that stopped a machine stops it too, and waits for what works on it now. */
async function expectServicesBack(scope: CallScope, { sealed }: RunningStep) {
  const { ensures } = sealed.request;
  if (ensures?.what !== "services") return undefined;
  const { loadTopology } = await import("../queries/load-topology.ts");
  const { observeServices } = await import("../queries/services.ts");
  const { topology } = await loadTopology(scope, { fresh: true });
  const machine = topology.get(ensures.machine);
  return machine && observeServices(topology, machine);
}

function inversesOf({ operation, record, sealed }: RunningStep): SequenceCall[] {
  return record.activates || !record.reversible ? [] : (operation.undo?.calls(sentOf(sealed)) ?? []);
}

async function driftOf(
  scope: CallScope,
  { handle, operation, sealed }: RunningStep,
): Promise<string | undefined> {
  return sealed.request.builtOn ? undefined : operation.undo?.drift(scope.context(handle), sentOf(sealed));
}

/** Throws if the step's resource has drifted. If an earlier undo may have caused that, returns a danger instead. */
async function checkDrift(scope: CallScope, step: RunningStep, attempt: UndoAttempt): Promise<string[]> {
  const { record } = step;
  const drift = await driftOf(scope, step);
  if (!drift) return [];
  const differs = `The state is no longer what "${record.title}" left`;
  if (inversesOf(step).some((inverse) => attempt.hasStarted(inverse)))
    return [`${differs}. The cause may be the earlier undo, or newer work that this overwrites. ${drift}`];
  throw new Problem("stale", `${differs}, and undoing it would overwrite newer work. ${drift}`, {
    next: record.target ? [{ tool: "changes", args: { target: record.target } }] : undefined,
  });
}

/** stdio and the CLI share a caller id, so a change that a person made or approved must not count as the agent's. */
function isCallersOwn({ caller }: CallScope, change: Change): boolean {
  // A resumed change carries over steps that may be another caller's, and that no longer list their dangers.
  if (change.resumes) return false;
  return change.caller === caller.id && (caller.person || change.approvedBy !== "person");
}

/** The provider may have accepted such a step, and another writer overwritten it before it was read back. */
function warningIfNotUndone({ title, verdict, reversible, activates }: StepRecord): string | undefined {
  if (reversible || activates || verdict?.verification !== "mismatch") return undefined;
  return `"${title}" is not undone: reading back did not find what it wrote, so the current value stays.`;
}
