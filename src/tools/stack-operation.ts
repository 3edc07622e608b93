import type { CallScope } from "../engine/runtime/call-scope.ts";
import { requireOnAllowList } from "../engine/runtime/operation-rules.ts";
import type { StackOperation } from "../workflows/operation.ts";

/** Loads the `stack.*` operations on demand. */
export async function stackOperationsIn(scope: CallScope): Promise<StackOperation[]> {
  return (await import("./batch.ts")).stackOperationsWithBatch(scope);
}

export async function findStackOperation(scope: CallScope, id: string): Promise<StackOperation | undefined> {
  if (!id.startsWith("stack.")) return undefined;
  requireOnAllowList(scope.caller.permissions, id);
  return (await stackOperationsIn(scope)).find((each) => each.id === id);
}
