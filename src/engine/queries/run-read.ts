import { Problem } from "../../core/problem.ts";
import type { Call } from "../../provider-api/call.ts";
import { validate } from "../resolve/arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";

/** Runs a provider's read operation for a workflow, if the caller may. The reply is not masked. */
export function runRead(scope: CallScope, handle: ConnectionHandle, call: Call): Promise<unknown> {
  const operation = handle.operation(call.operation);
  if (operation?.effect !== "read")
    throw new Problem("unsupported", `"${handle.name}" has no read operation ${call.operation}.`);
  scope.rules(handle).require(operation.id);
  return operation.run(scope.context(handle), validate(operation.id, operation.args, call.args));
}
