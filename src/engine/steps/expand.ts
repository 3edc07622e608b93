import { validate } from "../resolve/arguments.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { Intent, StepRequest } from "./types.ts";

/** Replaces each step whose operation has an `expand` with the steps that it returns. */
export async function expandSteps(scope: CallScope, intent: Intent): Promise<Intent> {
  const steps: StepRequest[] = [];
  for (const request of intent.steps) steps.push(...(await expandStep(scope, request)));
  // A rollback must be resumable. Like a clean-up step, it has to wait until the step before it has finished.
  if (steps.some((step) => step.rollsBack)) return { ...intent, steps, together: false, resumable: true };
  return { ...intent, steps, together: intent.together && !steps.some((step) => step.cleansUp) };
}

async function expandStep(scope: CallScope, request: StepRequest): Promise<StepRequest[]> {
  const { handle } = request;
  const operation = await handle.findOperation(request.operation);
  if (request.foreseen || !operation || !("expand" in operation && operation.expand)) return [request];
  // The caller must be allowed the requested operation as well as the ones that replace it.
  scope.requireWrite(handle, operation.id);
  const args = validate(operation.id, operation.args, request.args);
  const calls = await operation.expand(scope.context(handle), args);
  if (!calls) return [request];

  const inherited = [...(request.dangers ?? []), ...scope.rules(handle).configuredDangers(operation.id)];
  const last = calls.findLast((call) => !call.cleansUp && !call.rollsBack);
  return calls.map((call) => ({
    ...request,
    awaits: call === last ? request.awaits : undefined,
    takes: call.operation === request.operation ? request.takes : undefined,
    ensures: call === last ? request.ensures : undefined,
    ...call,
    group: request.group ?? call.group,
    dangers: [...inherited, ...(call.dangers ?? [])],
  }));
}
