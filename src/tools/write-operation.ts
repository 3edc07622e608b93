import { operationIntent, operationRequest } from "./operation-intent.ts";
import { findStackOperation } from "./stack-operation.ts";
import { defineWriteTool } from "./write-tool.ts";

export const writeOperation = defineWriteTool({
  name: "write_operation",
  description:
    "Run any other operation from search_operations. A destructive one only returns a plan. " +
    "For several writes with one approval and one undo: stack.batch with {calls:[{tool,args}]}.",
  positional: ["operation"],
  args: operationRequest,
  buildIntent: async (scope, request) =>
    operationIntent(scope, request, await findStackOperation(scope, request.operation)),
});
