import { Problem } from "../core/problem.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import { locateOperation, type OperationRequest, resolveIds } from "../engine/resolve/operations.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { Intent } from "../engine/steps/types.ts";
import { dynamicCall } from "../provider-api/call.ts";
import type { StackOperation } from "../workflows/operation.ts";
import { connection, operationArgs, text } from "./tool.ts";

export const operationRequest = { operation: text, args: operationArgs, connection };

/** The steps of a provider's operation, or of `stackOperation` if the request names one. */
export async function operationIntent(
  scope: CallScope,
  request: OperationRequest,
  stackOperation: StackOperation | undefined,
): Promise<Intent> {
  if (stackOperation) {
    if (stackOperation.effect === "read") throw onlyReads(request);
    const { id, args } = stackOperation;
    return stackOperation.buildIntent(scope, validate(id, args, normalise(args, request.args ?? {})));
  }

  const located = await locateOperation(scope, request);
  const { handle, operation } = located;
  if (operation.effect === "read") throw onlyReads(request);
  scope.require(handle, "write", operation.id);
  const args = await resolveIds(scope, located);
  if (!("sequence" in operation)) return { steps: [{ handle, ...dynamicCall(operation.id, args) }] };

  const valid = validate(operation.id, operation.args, args);
  const { calls, ...whole } = await operation.sequence(scope.context(handle), valid);
  const dangers = scope.rules(handle).configuredDangers(operation.id);
  const steps = calls.map((call) => ({
    ...call,
    handle,
    dangers: [...dangers, ...(call.dangers ?? [])],
  }));
  return { ...whole, steps };
}

function onlyReads({ operation, args }: OperationRequest): Problem {
  return new Problem("invalid_arguments", `${operation} only reads, so it runs through read_operation.`, {
    next: [{ tool: "read_operation", args: { operation, args } }],
  });
}
