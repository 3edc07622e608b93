import type { Change } from "../../store/change.ts";
import type { ChangeFilter } from "../../store/journal.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { isOnAllowList } from "../runtime/operation-rules.ts";

// A key sees the changes within its reach, whoever made them. Someone on this machine sees all,
// unless served one connection only.

export function canSee(scope: CallScope, { caller, steps }: Change): boolean {
  if (scope.caller.ownToken) return caller === scope.caller.id;
  return (
    seesAll(scope) || steps.every(({ connection, operation }) => isPermitted(scope, connection, operation))
  );
}

/** The same, as a filter for the journal. */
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
