import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../core/collections.ts";
import { hasReason, Problem } from "../../core/problem.ts";
import { parseRef } from "../../core/ref.ts";
import type { Call } from "../../provider-api/call.ts";
import type { Change, StepRecord } from "../../store/change.ts";
import { mayHaveApplied, whyNotUndoable } from "../journal/outcome.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { isDone, successorOf } from "../journal/successor.ts";
import { follow } from "../run/follow.ts";
import { requireNoSuccessor } from "../run/supersede.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep, StepRequest } from "../steps/prepare.ts";
import { reopenSteps } from "../steps/send.ts";
import type { WarnedIntent } from "./submit.ts";

/** The steps that reverse a change, if its state is still what the change left. After a half-done undo, those that remain. */
export async function undoIntent(scope: CallScope, id: string): Promise<WarnedIntent> {
  const { change } = await follow(scope, id, Date.now());
  requireUndoable(change);
  const attempt = await unfinishedUndoOf(scope, change);
  const tried = await reopenAttempt(scope, attempt);

  const sent = await reopenSteps(
    scope,
    change.steps.filter((step) => mayHaveApplied(step) && !step.within),
  );
  for (const { handle } of sent) scope.require(handle, "write", "Undoing");
  const works: RunningStep[] = [];
  for (const work of sent) if (!(await isGone(scope, work))) works.push(work);

  const steps: StepRequest[] = [];
  const warnings = works.flatMap(({ step }) => warningIfPassedOver(step) ?? []);
  for (const group of groupsOf(works).toReversed()) {
    if (!group.some((work) => inversesOf(work).length > 0)) continue;
    const before = steps.length;
    for (const work of group.toReversed()) {
      const remaining = inversesOf(work).filter((call) => !tried.finished(call));
      if (remaining.length === 0) continue;
      const dangers = await requireAsLeft(scope, work, tried);
      const undoesOwn = isOwn(scope, change) && work.step.dangers.length === 0;
      const foreseen = work.secrets.request.builtOn === "filled" && steps.length > 0;
      const shared = { ...placeOf(work), dangers, undoesOwn, ...(foreseen && onceEmpty(work, undoesOwn)) };
      steps.push(...remaining.map((call) => ({ ...call, ...shared, inverse: call })));
    }
    const isRestored = steps.length === before;
    for (const work of group.filter(({ step }) => step.activates)) {
      const inverse = { operation: work.step.operation, args: work.secrets.args };
      if (isRestored && tried.finished(inverse)) continue;
      const { call = inverse, leaves } = await reactivationOf(scope, work);
      steps.push({ ...call, handle: work.handle, group: work.step.group, activates: true, inverse });
      if (leaves) warnings.push(leaves);
    }
  }
  steps.push(...tried.cleanUps);
  if (steps.length === 0) throw new Problem("stale", `All that ${id} made is gone already.`);
  return {
    steps: steps.map((step) => ({ ...step, literal: true, restores: true })),
    title: `undo: ${change.title}`,
    undoes: id,
    resumes: attempt?.id,
    done: tried.done,
    warnings,
  };
}

/** What an earlier undo of the same change got done. One inverse may have taken several steps. */
class Attempt {
  constructor(
    private readonly works: RunningStep[],
    /** The attempt that this one went on with. */
    private readonly earlier?: Attempt,
  ) {}

  get done(): RunningStep[] {
    return this.works.filter((work) => isDone(work.step) && this.finished(callOf(work)));
  }

  /** Repeating an inverse would take what its first attempt set for a time for the lasting state. */
  get cleanUps(): StepRequest[] {
    return this.works
      .filter(({ step }) => step.cleansUp && !isDone(step) && step.verdict?.reason !== "stale")
      .filter((work) => this.touched(callOf(work)))
      .map(({ handle, secrets }) => ({ ...secrets.request, handle }));
  }

  finished(call: Call): boolean {
    const steps = this.stepsFor(call).filter(({ cleansUp }) => !cleansUp);
    return steps.length > 0 && steps.every(isDone);
  }

  touched(call: Call): boolean {
    return this.stepsFor(call).some(mayHaveApplied) || (this.earlier?.touched(call) ?? false);
  }

  private stepsFor(call: Call): StepRecord[] {
    // As the journal gives it back, without members that are undefined.
    const stored: unknown = JSON.parse(JSON.stringify(call));
    return this.works.filter((work) => isDeepStrictEqual(callOf(work), stored)).map(({ step }) => step);
  }
}

async function reopenAttempt(scope: CallScope, undo: Change | undefined): Promise<Attempt> {
  const earlier = undo?.resumes ? await (await scope.engine.journal()).get(undo.resumes) : undefined;
  const works = await reopenSteps(scope, undo?.steps ?? []);
  return new Attempt(works, earlier && (await reopenAttempt(scope, earlier)));
}

function callOf({ secrets: { request } }: RunningStep): Call {
  return request.inverse ?? { operation: request.operation, args: request.args };
}

/** stdio and the CLI are one caller, but what a person made or approved is not an agent's to take back unasked. */
function isOwn({ caller }: CallScope, change: Change): boolean {
  // The steps that it took over may be anybody's, and have lost their dangers.
  if (change.resumes) return false;
  return change.caller === caller.id && (caller.person || change.approvedBy !== "person");
}

function requireUndoable(change: Change): void {
  const look = { next: [{ tool: "changes", args: { change: change.id } }] };
  if (change.phase === "planned") {
    throw new Problem("conflict", `${change.id} is a plan that has not run, so there is nothing to undo.`);
  }
  if (change.steps.some(({ progress }) => progress === "unsent" || progress === "sending") && change.runner) {
    throw new Problem(
      "conflict",
      `${change.id} is still sending its steps. Wait for it, then undo it.`,
      look,
    );
  }
  const obstacle = whyNotUndoable(change);
  if (obstacle) throw new Problem("unsupported", `${change.id} cannot be undone. ${obstacle}`, look);
}

/** Throws if the change is undone or resumed, or if an undo of it may yet land. */
async function unfinishedUndoOf(scope: CallScope, change: Change): Promise<Change | undefined> {
  const journal = await scope.engine.journal();
  let successor = await successorOf(journal, change);
  if (successor.state === "partly undone") {
    // Reading back may settle what a crash or a lost reply left in doubt.
    await follow(scope, successor.id, Date.now());
    successor = await successorOf(journal, change);
  }
  if (successor.state !== "partly undone") return void requireNoSuccessor(change, successor);

  const { undo } = successor;
  const unsettled = undo.steps.find(
    (step) => mayHaveApplied(step) && (!step.verdict || step.verdict.recheck),
  );
  if (!unsettled) return undo;
  throw new Problem(
    "conflict",
    `The outcome of "${unsettled.title}" in the undo ${undo.id} is not known yet. Follow that, then undo again.`,
    { next: [{ tool: "changes", args: { change: undo.id } }] },
  );
}

/** A part of a workflow's making that somebody has deleted must not keep the rest in place. */
async function isGone(scope: CallScope, { handle, step, secrets }: RunningStep): Promise<boolean> {
  const made = secrets.request.name ? parseRef(step.target ?? "") : undefined;
  if (!made) return false;
  try {
    await handle.kind(made.kind).read(scope.context(handle), made.id);
    return false;
  } catch (error) {
    if (hasReason(error, "not_found")) return true;
    throw error;
  }
}

/** Where an earlier undo broke off in this very step, nobody can tell whose the drift is. Then it is a danger. */
async function requireAsLeft(scope: CallScope, work: RunningStep, tried: Attempt): Promise<string[]> {
  const { handle, operation, step, secrets } = work;
  if (secrets.request.builtOn) return [];
  const drift = await operation.undo?.drift(scope.context(handle), sentOf(secrets));
  if (!drift) return [];
  const differs = `The state is no longer what "${step.title}" left`;
  if (inversesOf(work).some((call) => tried.touched(call))) {
    return [`${differs}. That may be the earlier undo's doing, or newer work that this overwrites. ${drift}`];
  }
  throw new Problem("stale", `${differs}, and undoing it would overwrite newer work. ${drift}`, {
    next: step.target ? [{ tool: "changes", args: { target: step.target } }] : undefined,
  });
}

/** Upstream may have taken such a step, and another writer replaced it before it was read back. */
function warningIfPassedOver({ title, verdict, reversible, activates }: StepRecord): string | undefined {
  if (reversible || activates || verdict?.verification !== "mismatch") return undefined;
  return `"${title}" is not undone: reading back did not find what it wrote, so what is there stays.`;
}

function groupsOf(works: RunningStep[]): RunningStep[][] {
  return [...groupBy(works, (work) => [work.step.group ?? work]).values()];
}

function inversesOf({ operation, step, secrets }: RunningStep): Call[] {
  return step.activates || !step.reversible ? [] : (operation.undo?.calls(sentOf(secrets)) ?? []);
}

function placeOf({ handle, step, secrets }: RunningStep) {
  return { handle, group: step.group, target: step.target, quiet: secrets.request.undoneQuietly };
}

/** What later steps have filled cannot be prepared for deletion until their inverses have emptied it. */
function onceEmpty({ step: { target } }: RunningStep, undoesOwn: boolean): Pick<StepRequest, "foreseen"> {
  const removal = `Deletes ${target}, with its settings.`;
  return { foreseen: { title: `delete ${target}, once it is empty`, removal, coversDangers: !undoesOwn } };
}

/** Puts what an undo restores into effect: by the same call again, unless its operation knows a better one. */
async function reactivationOf(scope: CallScope, { handle, operation, secrets }: RunningStep) {
  return (await operation.undo?.reactivate?.(scope.context(handle), sentOf(secrets))) ?? {};
}
