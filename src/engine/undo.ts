import { groupBy } from "../core/collections.ts";
import { hasReason, Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Change, Step } from "../store/change.ts";
import { asLeft, follow, loadChange } from "./follow.ts";
import { leftATrace, successorOf, summarise, whyNotUndoable } from "./outcome.ts";
import type { StepRequest, Work } from "./prepare.ts";
import type { Scope } from "./scope.ts";
import { reopenStep, sentOf } from "./step.ts";
import type { WarnedIntent } from "./submit.ts";

/** The steps that reverse a change, if its state is still what the change left. */
export async function intendUndo(scope: Scope, id: string): Promise<WarnedIntent> {
  const { change } = await follow(scope, id, Date.now());
  await requireUndoable(scope, change);

  const { sealer } = await scope.engine.journal();
  const sent = await Promise.all(
    change.steps
      .filter((step) => leftATrace(step) && !step.within)
      .map((step) => reopenStep(scope, sealer, step)),
  );
  for (const { link } of sent) scope.require(link, "write", "Undoing");
  const works: Work[] = [];
  for (const work of sent) if (!(await isGone(scope, work))) works.push(work);
  if (works.length === 0) throw new Problem("stale", `All that ${id} made is gone already.`);
  for (const work of works.filter(({ step }) => step.reversible && !step.activates))
    await requireAsLeft(scope, work);

  const undoesOwn = change.caller === scope.caller.id;
  const steps: StepRequest[] = [];
  const warnings = works.flatMap(({ step }) => warningIfPassedOver(step) ?? []);
  for (const group of groupsOf(works).toReversed()) {
    const inverses = group.toReversed().flatMap(inversesOf);
    if (inverses.length === 0) continue;
    steps.push(...inverses);
    for (const work of group.filter(({ step }) => step.activates)) {
      const { request, leaves } = await reactivationOf(scope, work);
      steps.push(request);
      if (leaves) warnings.push(leaves);
    }
  }
  return {
    steps: steps.map((step) => ({ ...step, literal: true, restores: true, undoesOwn })),
    title: `undo: ${change.title}`,
    undoes: id,
    resumable: change.resumable,
    warnings,
  };
}

/** Of two undos of one change, one gets it. */
export async function claimForUndo(scope: Scope, id: string, undo: string): Promise<void> {
  const run = scope.engine.runs.get(id);
  run?.stop();
  await run?.finished;
  await supersede(scope, id, undo, "undoing");
}

/** Marks a change as undone or resumed. Of two calls that try at once, one succeeds. */
export async function supersede(scope: Scope, id: string, mark: string, rivalsAre: string): Promise<void> {
  const change = await loadChange(scope, id);
  await requireNotSuperseded(scope, change);
  if (!(await (await scope.engine.journal()).markUndone(change, mark))) {
    throw new Problem("conflict", `Another call is ${rivalsAre} ${id}.`);
  }
}

async function requireUndoable(scope: Scope, change: Change): Promise<void> {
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
  await requireNotSuperseded(scope, change);
  const obstacle = whyNotUndoable(change);
  if (obstacle) throw new Problem("unsupported", `${change.id} cannot be undone. ${obstacle}`, look);
}

export async function requireNotSuperseded(scope: Scope, change: Change): Promise<void> {
  const { id } = change;
  const { undone_by: undoneBy, resumed_by: resumedBy } = successorOf(change);
  if (resumedBy) {
    throw new Problem(
      "conflict",
      `${id} was resumed as ${resumedBy}, which now has all its steps. Use that one.`,
      {
        next: [{ tool: "changes", args: { change: resumedBy } }],
      },
    );
  }
  if (!undoneBy) return;
  const undo = asLeft(await loadChange(scope, undoneBy));
  // An undo that came to nothing, or was itself undone, leaves the way open.
  if (undo.undoneBy || (!undo.runner && !undo.steps.some(leftATrace))) return;
  throw new Problem("conflict", `${id} was already undone by ${undo.id} (${summarise(undo).outcome}).`, {
    next: [{ tool: "changes", args: { change: undo.id } }],
  });
}

/** A part of a workflow's making that somebody has deleted must not keep the rest in place. */
async function isGone(scope: Scope, { link, step, secrets }: Work): Promise<boolean> {
  const made = secrets.request.name ? parseRef(step.target ?? "") : undefined;
  if (!made) return false;
  try {
    await link.kind(made.kind).read(scope.context(link), made.id);
    return false;
  } catch (error) {
    if (hasReason(error, "not_found")) return true;
    throw error;
  }
}

async function requireAsLeft(scope: Scope, { link, operation, step, secrets }: Work): Promise<void> {
  if (secrets.request.builtOn) return;
  const drift = await operation.undo?.drift(scope.context(link), sentOf(secrets));
  if (!drift) return;
  throw new Problem(
    "stale",
    `The state is no longer what "${step.title}" left, and undoing it would overwrite newer work. ${drift}`,
    { next: step.target ? [{ tool: "changes", args: { target: step.target } }] : undefined },
  );
}

/** Upstream may have taken such a step, and another writer replaced it before it was read back. */
function warningIfPassedOver({ title, verdict, reversible, activates }: Step): string | undefined {
  if (reversible || activates || verdict?.verification !== "mismatch") return undefined;
  return `"${title}" is not undone: reading back did not find what it wrote, so what is there stays.`;
}

function groupsOf(works: Work[]): Work[][] {
  return [...groupBy(works, (work) => [work.step.group ?? work]).values()];
}

function inversesOf({ link, operation, step, secrets }: Work): StepRequest[] {
  if (step.activates || !step.reversible) return [];
  const emptied = {
    title: `delete ${step.target}, once it is empty`,
    dangers: [`Deletes ${step.target}, with its settings.`],
    coversDangers: true,
  };
  return (operation.undo?.calls(sentOf(secrets)) ?? []).map((call) => ({
    ...call,
    link,
    group: step.group,
    target: step.target,
    quiet: secrets.request.undoneQuietly,
    foreseen: secrets.request.builtOn === "filled" ? emptied : undefined,
  }));
}

/** Puts what an undo restores into effect: by the same call again, unless its operation knows a better one. */
async function reactivationOf(scope: Scope, { link, operation, step, secrets }: Work) {
  const { call, leaves } = (await operation.undo?.reactivate?.(scope.context(link), sentOf(secrets))) ?? {};
  const repeat = { operation: step.operation, args: secrets.args };
  const request: StepRequest = { ...(call ?? repeat), link, group: step.group, activates: true };
  return { request, leaves };
}
