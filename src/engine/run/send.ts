import { ProviderProblem, toProblem } from "../../core/problem.ts";
import type { StepRecord, Verdict } from "../../store/change.ts";
import type { SendError } from "../journal/sealed-step.ts";
import { verdictOfRefusal } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/types.ts";

/** Journalled before a request is sent. If the process dies, this is the error that the step is left with. */
export const NO_REPLY_RECORDED: SendError = {
  reason: "interrupted",
  message: "Stackhand stopped while it was sending this, before a reply was recorded.",
  finished: false,
};

/**
 * Calls the operation's `send`, with the only context that may write. It is never retried, and is only cancelled
 * if the operation is `cancellable`, because the reply is needed to know what happened.
 */
export async function sendStep(scope: CallScope, step: RunningStep): Promise<void> {
  const { handle, operation, record, sealed } = step;
  try {
    const { signal, progress, attach } = scope.request;
    const context = scope.contextWith(handle, {
      mayMutate: true,
      deadline: Date.now() + Math.max(handle.connection.timeoutMs, operation.replyTimeoutMs ?? 0),
      signal: operation.cancellable
        ? AbortSignal.any([scope.engine.signal, ...(signal ? [signal] : [])])
        : undefined,
      progress,
      attach,
    });
    setReceipt(scope, step, await operation.send(context, sealed.args, sealed.state));
    sealed.delivery = "acknowledged";
    sealed.fault = undefined;
  } catch (error) {
    const problem = toProblem(error);
    // Our own refusals come before the request, but a bug may come after it.
    const ownImpact = problem.reason === "internal_error" ? "unknown" : "none";
    const impact = problem instanceof ProviderProblem ? problem.impact : ownImpact;
    if (impact === "none") setVerdict(scope, record, verdictOfRefusal(problem));
    sealed.fault = { reason: problem.reason, message: problem.message, finished: impact !== "unknown" };
  } finally {
    record.progress = "sent";
    handle.clearCaches();
  }
}

/** Sets a step's verdict, redacted for the journal. */
export function setVerdict(scope: CallScope, record: StepRecord, verdict: Verdict): void {
  const { message, data, unchecked, next } = verdict;
  record.verdict = { ...verdict, ...scope.redactor.stored({ message, data, unchecked, next }) };
}

/** Sets a step's receipt, and registers the one-time secrets in it for masking and for `stackhand reveal`. */
export function setReceipt(
  scope: CallScope,
  { operation, record, sealed }: RunningStep,
  receipt: unknown,
): void {
  sealed.receipt = receipt;
  const issued = operation.issued?.(receipt) ?? {};
  for (const value of Object.values(issued)) scope.redactor.learn(value);
  Object.assign(sealed.generated, issued);
  record.generated = Object.keys(sealed.generated);
}
