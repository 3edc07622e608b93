import type { JsonObject } from "../core/result.ts";
import { onlyConnection } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { Intent } from "../engine/steps/types.ts";
import type { OperationInfo } from "../provider-api/operation.ts";

/** An operation that belongs to no one connection. Its id starts with `stack.`. */
export type StackOperation = StackRead | Workflow;

export interface StackRead<Args = JsonObject> extends OperationInfo<Args> {
  effect: "read";
  run(scope: CallScope, args: Args): Promise<{ data: unknown; message?: string }>;
}

/** Several providers' operations as the steps of one change. */
export interface Workflow<Args = JsonObject> extends OperationInfo<Args> {
  effect: "write";
  billed?: boolean;
  /** The providers that must be configured for it. */
  needs: string[];
  buildIntent(scope: CallScope, args: Args): Promise<Intent>;
}

/** A placeholder for a value that an earlier step will produce. */
export const LATER = "(from an earlier step)";

export function defineWorkflow<Args extends JsonObject>(workflow: Omit<Workflow<Args>, "effect">): Workflow {
  return {
    ...workflow,
    effect: "write",
    async buildIntent(scope, args: Args) {
      const { warnings, ...intent } = await workflow.buildIntent(scope, args);
      const steps = intent.steps.map((step, index) =>
        index === 0 && warnings ? { ...step, warnings } : step,
      );
      return { ...intent, steps, resumable: true };
    },
  };
}

/** The one connection that has an operation. A workflow's argument for choosing one is named after the provider. */
export async function connectionFor(
  scope: CallScope,
  operation: string,
  name: string | undefined,
): Promise<ConnectionHandle> {
  const fitting = (await scope.connectAll(name)).filter((handle) => handle.operation(operation));
  return onlyConnection(fitting, `run ${operation}`, operation.slice(0, operation.indexOf(".")));
}

export function defineStackRead<Args extends JsonObject>(read: Omit<StackRead<Args>, "effect">): StackRead {
  return { ...read, effect: "read" };
}
