import type { Change } from "../store/change.ts";
import type { ChangeFilter } from "../store/journal.ts";
import { withinReach } from "./operation-rules.ts";
import type { Scope } from "./scope.ts";

// A key sees the changes within its reach, whoever made them. Someone on this machine sees all.

export function canSee(scope: Scope, { caller, steps }: Change): boolean {
  if (scope.caller.ownToken) return caller === scope.caller.id;
  return (
    !scope.caller.reach || steps.every(({ connection, operation }) => reaches(scope, connection, operation))
  );
}

/** The same, as a filter for the journal. */
export async function visibleTo(scope: Scope): Promise<ChangeFilter> {
  if (scope.caller.ownToken) return { caller: scope.caller.id };
  if (!scope.caller.reach) return {};
  const journal = await scope.engine.journal();
  return {
    footprints: await journal.footprintsWhere((connection, operation) =>
      reaches(scope, connection, operation),
    ),
  };
}

function reaches({ connections, caller }: Scope, connection: string, operation: string): boolean {
  return connections.some(({ name }) => name === connection) && withinReach(caller.reach, operation);
}
