import type { Change } from "../store/change.ts";
import type { ChangeFilter } from "../store/journal.ts";
import { withinReach } from "./operation-rules.ts";
import type { Scope } from "./scope.ts";

// A key sees the changes within its reach, whoever made them. Someone on this machine sees all,
// unless served one connection only.

export function canSee(scope: Scope, { caller, steps }: Change): boolean {
  if (scope.caller.ownToken) return caller === scope.caller.id;
  return seesAll(scope) || steps.every(({ connection, operation }) => reaches(scope, connection, operation));
}

/** The same, as a filter for the journal. */
export async function visibleTo(scope: Scope): Promise<ChangeFilter> {
  if (scope.caller.ownToken) return { caller: scope.caller.id };
  if (seesAll(scope)) return {};
  const journal = await scope.engine.journal();
  return {
    footprints: await journal.footprintsWhere((connection, operation) =>
      reaches(scope, connection, operation),
    ),
  };
}

function seesAll({ caller }: Scope): boolean {
  return !caller.reach && caller.only === undefined;
}

function reaches({ connections, caller }: Scope, connection: string, operation: string): boolean {
  return connections.some(({ name }) => name === connection) && withinReach(caller.reach, operation);
}
