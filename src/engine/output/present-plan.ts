import { isDeepStrictEqual } from "node:util";
import { toProblem } from "../../core/problem.ts";
import { type JsonObject, type NextCall, type Result, toTable } from "../../core/result.ts";
import type { Change, Impact } from "../../store/change.ts";
import { whyNotUndoable } from "../journal/outcome.ts";
import { type CallScope, howToRaise } from "../runtime/call-scope.ts";
import { isOnAllowList } from "../runtime/operation-rules.ts";
import { reopenSteps } from "../steps/reopen.ts";
import type { Draft, RunningStep } from "../steps/types.ts";
import { diffTable, listed } from "./present-steps.ts";
import { showPrice } from "./price.ts";
import { type Reader, sentArguments } from "./sent-arguments.ts";

export async function presentPlan(
  scope: CallScope,
  change: Change,
  reader: Reader = "agent",
): Promise<Result> {
  const { id, confirm } = change;
  const connections = scope.connections.filter(({ name }) =>
    change.steps.some((step) => step.connection === name),
  );
  const mayApply =
    (scope.caller.person || change.caller === scope.caller.id) &&
    connections.every((connection) => scope.engine.capability(connection, scope.caller) === "full");
  const { opened, unopened } = await reopenSteps(scope, change.steps).then(
    (opened) => ({ opened, unopened: [] }),
    (error) => ({ opened: [], unopened: [{ source: "arguments", message: toProblem(error).message }] }),
  );
  const isAuthor = change.caller === scope.caller.id;
  const steps = change.steps.map((step, index) => ({
    ...step,
    diff: (isAuthor && opened[index]?.sealed.authorsDiff) || step.diff,
  }));
  const intent = describeIntent(scope, { ...change, steps }, opened, reader);
  const unchecked = [...(intent.unchecked ?? []), ...unopened];
  return {
    outcome: "planned",
    message: howToRun(scope, id, mayApply),
    change: id,
    confirm,
    ...intent,
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    next: [
      mayApply ? { tool: "apply", args: { change: id, confirm } } : { tool: "changes", args: { change: id } },
    ],
  };
}

export function presentDryRun(scope: CallScope, { change, steps }: Draft, call: NextCall): Result {
  const message = "Dry run: nothing was changed or stored.";
  const shown = { outcome: "planned", message, ...describeIntent(scope, change, steps, "agent") } as const;
  // Do not suggest a call that contains a secret: it would be masked, and a masked value is refused.
  if (isDeepStrictEqual(scope.redactor.value(call), call)) return { ...shown, next: [call] };
  return { ...shown, message: `${message} To make the change, repeat the call without dry_run.` };
}

function howToRun({ caller }: CallScope, id: string, mayApply: boolean): string {
  const opening = mayApply
    ? "Nothing has changed yet. Within 24 hours, call apply"
    : "Nothing has changed yet, and this capability cannot apply plans";
  // A person cannot approve this plan from the CLI, since only the caller has the token to run it.
  if (caller.ownToken) return mayApply ? `${opening}.` : `${opening}. ${howToRaise(caller)}`;
  const byPerson = `a person can run: stackhand approve ${id}`;
  return mayApply
    ? `${opening}, or ${byPerson}`
    : `${opening}. Tell the user that within 24 hours ${byPerson}`;
}

/** The plan's impact, if this caller may see all that it names. The reader may have fewer permissions than the author had. */
export function visibleImpact({ connections, caller }: CallScope, { impact }: Change): Impact | undefined {
  const mayUse = (name: string) => connections.some((connection) => connection.name === name);
  const mayList = (operation: string) => isOnAllowList(caller.permissions, operation);
  return impact?.connections.every(mayUse) && (impact.operations ?? []).every(mayList) ? impact : undefined;
}

/** Describes what a change would do, for a plan or a dry run. */
function describeIntent(
  scope: CallScope,
  change: Change,
  opened: RunningStep[],
  reader: Reader,
): Pick<Result, "data" | "undoable" | "unchecked"> {
  const steps = change.steps.filter(({ progress }) => progress === "unsent");
  const irreversible = whyNotUndoable(change);
  const impact = visibleImpact(scope, change);
  const data: JsonObject = {
    effect: change.effect,
    dangers: listed([...change.dangers, ...steps.flatMap((step) => step.dangers)]),
    steps: toTable(steps.map(({ operation, title, target }) => ({ operation, title, ref: target }))),
    diff: diffTable(steps, steps.length > 1),
    arguments: sentArguments(opened, reader),
    price: showPrice(steps),
    over_limit: change.overLimit,
    affects: listed(steps.flatMap((step) => step.affects)),
    impact: impact?.sentences,
    warnings: listed(steps.flatMap((step) => step.warnings)),
    irreversible,
  };
  return {
    undoable: irreversible === undefined,
    data,
    unchecked: impact?.unchecked?.length ? impact.unchecked : undefined,
  };
}
