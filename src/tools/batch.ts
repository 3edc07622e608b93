import * as z from "zod";
import { BATCH, BATCH_TOOLS, MAX_CALLS } from "../core/batch.ts";
import { Problem } from "../core/problem.ts";
import { batchIntent } from "../engine/changes/batch/intent.ts";
import type { BatchCall } from "../engine/changes/batch/types.ts";
import { normalise, validate } from "../engine/resolve/arguments.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { requireOnAllowList } from "../engine/runtime/operation-rules.ts";
import { defineWorkflow, type StackOperation } from "../workflows/operation.ts";
import { stackOperations, stackOperationsFor } from "../workflows/operations.ts";
import { redirect } from "../workflows/redirect/redirect.ts";
import { control } from "./control.ts";
import { deploy } from "./deploy.ts";
import { expose } from "./expose.ts";
import { operationIntent, operationRequest } from "./operation-intent.ts";
import { setEnv } from "./set-env.ts";
import { writeOptions } from "./tool.ts";
import type { WriteCall } from "./write-tool.ts";

const operationArgs = z.strictObject(operationRequest);

const writeOperation: WriteCall<z.output<typeof operationArgs>> = {
  args: operationArgs,
  buildIntent(scope, request) {
    const { operation } = request;
    if (operation === BATCH)
      throw new Problem("invalid_arguments", "A batch cannot contain a batch. Put its calls into this one.");
    if (isStackOperation(operation)) requireOnAllowList(scope.caller.permissions, operation);
    const stackOperation = stackOperationsFor(scope).find(({ id }) => id === operation);
    return operationIntent(scope, request, stackOperation);
  },
};

const CALLS: Record<(typeof BATCH_TOOLS)[number], WriteCall> = {
  control: control.call,
  deploy: deploy.call,
  set_env: setEnv.call,
  expose: expose.call,
  write_operation: writeOperation,
};

const call = z.strictObject({
  tool: z.enum(BATCH_TOOLS),
  args: z
    .record(z.string(), z.unknown())
    .refine((args) => !Object.keys(writeOptions).some((name) => name in args), {
      error: "dry_run, request_id and wait apply to the whole batch, so pass them to write_operation itself",
    }),
});

const batch = defineWorkflow({
  id: BATCH,
  summary:
    "Make several writes as one change, with one plan, one approval and one undo: calls is [{tool, args}]",
  details:
    "The calls run in order, on any connections, and stop at the first that goes wrong. A later call can name what an " +
    "earlier one creates, and take its address as {{<name>#ip}} or a secret as {{<name>#<field>}}.",
  keywords:
    "bulk many multiple together once all nothing steps transaction atomic combine group bundle chain " +
    "single confirm go changeset edits actions operations modifications",
  method: "POST",
  path: "/changes",
  billed: true,
  needs: [],
  args: z.strictObject({ calls: z.array(call).min(1).max(MAX_CALLS) }),
  buildIntent: (scope, { calls }) =>
    batchIntent(
      scope,
      calls.map((each) => toBatchCall(scope, each)),
    ),
});

/** The batch is not among the workflows, since it calls the tools. */
export const allStackOperations: StackOperation[] = [...stackOperations, batch];

export function stackOperationsWithBatch(scope: CallScope): StackOperation[] {
  return [...stackOperationsFor(scope), batch];
}

function toBatchCall(scope: CallScope, { tool, args: given }: z.output<typeof call>): BatchCall {
  const { args: schema, buildIntent } = CALLS[tool];
  const args = normalise(schema, given);
  return {
    args,
    readsTargets: tool === "expose" || isStackOperation(args.operation),
    mayOverwrite: isStackOperation(args.operation) && args.operation !== redirect.id,
    changesNoSetting: tool === "control" && (args.action === "restart" || args.action === "backup"),
    staysWithinTargets: tool !== "write_operation",
    buildIntent: async (filled) => buildIntent(scope, validate(tool, schema, filled)),
  };
}

function isStackOperation(id: unknown): boolean {
  return typeof id === "string" && id.startsWith("stack.");
}
