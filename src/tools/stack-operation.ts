import { requireWithinReach } from "../engine/operation-rules.ts";
import type { Scope } from "../engine/scope.ts";
import type { StackOperation } from "../stack/operation.ts";

/** The operations over all connections, which are loaded only when one is asked for. */
export async function stackOperationsIn(scope: Scope): Promise<StackOperation[]> {
  return (await import("../stack/operations.ts")).stackOperationsFor(scope);
}

export async function findStackOperation(scope: Scope, id: string): Promise<StackOperation | undefined> {
  if (!id.startsWith("stack.")) return undefined;
  requireWithinReach(scope.caller.reach, id);
  return (await stackOperationsIn(scope)).find((each) => each.id === id);
}
