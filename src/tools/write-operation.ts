import { Problem } from "../core/problem.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import { locateOperation, type OperationRequest, resolveIds } from "../engine/resolve/operations.ts";
import { dynamicCall } from "../provider-api/call.ts";
import { findStackOperation } from "./stack-operation.ts";
import { connection, operationArgs, text } from "./tool.ts";
import { defineWriteTool } from "./write-tool.ts";

export const writeOperation = defineWriteTool({
  name: "write_operation",
  description: "Run any other operation from search_operations. A destructive one only returns a plan.",
  positional: ["operation"],
  args: { operation: text, args: operationArgs, connection },

  async buildIntent(scope, request) {
    const stackOperation = await findStackOperation(scope, request.operation);
    if (stackOperation) {
      if (stackOperation.effect === "read") throw onlyReads(request);
      return stackOperation.buildIntent(
        scope,
        validate(stackOperation.id, stackOperation.args, normalise(stackOperation.args, request.args ?? {})),
      );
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
  },
});

function onlyReads({ operation, args }: OperationRequest): Problem {
  return new Problem("invalid_arguments", `${operation} only reads, so it runs through read_operation.`, {
    next: [{ tool: "read_operation", args: { operation, args } }],
  });
}
