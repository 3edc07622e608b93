import { validate } from "../resolve/arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { Intent } from "./draft.ts";
import { configuredDangers, type StepRequest } from "./prepare.ts";

/** Replaces each write that needs several requests for its target with those. */
export async function expandSteps(scope: CallScope, intent: Intent): Promise<Intent> {
  const steps: StepRequest[] = [];
  for (const request of intent.steps) steps.push(...(await expandStep(scope, request)));
  // A step that tidies up has to wait until the one before it is done.
  return { ...intent, steps, together: intent.together && !steps.some((step) => step.cleansUp) };
}

async function expandStep(scope: CallScope, request: StepRequest): Promise<StepRequest[]> {
  const { handle } = request;
  const operation = await handle.findOperation(request.operation);
  if (request.foreseen || !operation || !("expand" in operation && operation.expand)) return [request];
  // The caller's rules bind the write that was asked for, as well as the steps in its place.
  scope.require(handle, "write", operation.id);
  scope.rules(handle).require(operation.id);
  const args = validate(operation.id, operation.args, request.args);
  const calls = await operation.expand(scope.context(handle), args);
  const inherited = [...(request.dangers ?? []), ...configuredDangers(scope, handle, operation.id)];
  if (!calls) return [request];
  const last = calls.findLast((call) => !call.cleansUp);
  return calls.map((call) => ({
    ...request,
    awaits: call === last ? request.awaits : undefined,
    ...call,
    group: request.group ?? call.group,
    dangers: [...inherited, ...(call.dangers ?? [])],
  }));
}
