import type { Scope } from "../engine/scope.ts";
import type { StackOperation } from "../stack/operation.ts";

/** The operations over all connections, which are loaded only when one is asked for. */
export async function stackOperationsIn({ engine }: Scope): Promise<StackOperation[]> {
  return (await import("../stack/operations.ts")).stackOperationsFor(engine);
}

export async function findStackOperation(scope: Scope, id: string): Promise<StackOperation | undefined> {
  return id.startsWith("stack.")
    ? (await stackOperationsIn(scope)).find((each) => each.id === id)
    : undefined;
}
