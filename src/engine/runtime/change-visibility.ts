import { Problem } from "../../core/problem.ts";
import type { Change } from "../../store/change.ts";
import type { ChangeFilter } from "../../store/journal.ts";
import type { CallScope } from "./call-scope.ts";
import { isOnAllowList } from "./operation-rules.ts";

// A key sees a change, whoever made it, if it is allowed all the change's connections and operations.
// A local caller sees all changes, unless it was started for one connection only.

/** Reads a change from the journal. One that the caller may not see is reported as not found. */
export async function loadChange(scope: CallScope, id: string): Promise<Change> {
  const change = /^\w+$/.test(id) ? await (await scope.engine.journal()).get(id) : undefined;
  if (change && canSee(scope, change)) return change;
  throw new Problem("not_found", `The journal has no change "${id}".`, {
    next: [{ tool: "changes", args: {} }],
  });
}

export function canSee(scope: CallScope, { caller, steps }: Change): boolean {
  if (scope.caller.ownToken) return caller === scope.caller.id;
  return (
    seesAll(scope) || steps.every(({ connection, operation }) => isPermitted(scope, connection, operation))
  );
}

/** A filter for the changes that the caller may see. */
export async function visibleTo(scope: CallScope): Promise<ChangeFilter> {
  if (scope.caller.ownToken) return { caller: scope.caller.id };
  if (seesAll(scope)) return {};
  const journal = await scope.engine.journal();
  return {
    footprints: await journal.footprintsWhere((connection, operation) =>
      isPermitted(scope, connection, operation),
    ),
  };
}

function seesAll({ caller }: CallScope): boolean {
  return !caller.permissions && caller.only === undefined;
}

function isPermitted({ connections, caller }: CallScope, connection: string, operation: string): boolean {
  return connections.some(({ name }) => name === connection) && isOnAllowList(caller.permissions, operation);
}
