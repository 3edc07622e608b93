import { Problem, ProviderProblem, toProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import { learnSecretArguments } from "../../provider-api/secret-arguments.ts";
import type { Check } from "../../provider-api/write.ts";
import type { StepRecord, Verdict } from "../../store/change.ts";
import type { Sealer } from "../../store/sealer.ts";
import { type SendError, sentOf, unsealStep } from "../journal/sealed-step.ts";
import { verdictOfCheck, verdictOfFailedCheck, verdictOfRefusal } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { asWrite, type RunningStep } from "./prepare.ts";

/** How long reading back may keep failing before a step that was under way counts as unverified. */
const OUTAGE_TIMEOUT_MS = 20_000;
/** Longer, since a throttle passes by itself, and most count requests by the minute. */
const THROTTLE_TIMEOUT_MS = 150_000;
const USUAL_THROTTLE_MS = 5000;

const THROTTLED = {
  status: "pending",
  message: "Upstream is limiting requests, so reading back waits until it takes them again.",
} as const;

/** Recorded with the intent to send, so that it is what remains if the process dies. */
export const NO_REPLY_RECORDED: SendError = {
  reason: "interrupted",
  message: "Stackhand stopped while it was sending this, before a reply was recorded.",
  finished: false,
};

/** Takes steps out of the journal. */
export async function reopenSteps(scope: CallScope, steps: StepRecord[]): Promise<RunningStep[]> {
  const { sealer } = await scope.engine.journal();
  return Promise.all(steps.map((step) => reopenStep(scope, sealer, step)));
}

async function reopenStep(scope: CallScope, sealer: Sealer, step: StepRecord): Promise<RunningStep> {
  const handle = await scope.connect(step.connection);
  if (handle.address !== step.address) {
    throw new Problem(
      "not_configured",
      `This change was made when "${handle.name}" pointed at ${step.address}; here it points at ${handle.address}. ` +
        "Use the configuration that it was made with.",
    );
  }
  const operation = handle.mayDiscover(step.operation)
    ? handle.provider.discovery?.recall(handle.connection, step.operation)
    : handle.operation(step.operation);
  const write = asWrite(handle, step.operation, operation);
  const secrets = unsealStep(sealer, step, write);
  if (step.target) scope.redactor.keepReadable(step.target);
  learnSecretArguments(scope.redactor, write, secrets.args);
  for (const value of Object.values(secrets.generated)) scope.redactor.learn(value);
  return { handle, operation: write, step, secrets };
}

export function recordVerdict(scope: CallScope, step: StepRecord, verdict: Verdict): void {
  const { message, data, unchecked, next } = verdict;
  step.verdict = { ...verdict, ...scope.redactor.stored({ message, data, unchecked, next }) };
}

function keepReceipt(scope: CallScope, { operation, step, secrets }: RunningStep, receipt: unknown): void {
  secrets.receipt = receipt;
  const issued = operation.issued?.(receipt) ?? {};
  for (const value of Object.values(issued)) scope.redactor.learn(value);
  Object.assign(secrets.generated, issued);
  step.generated = Object.keys(secrets.generated);
}

/** Sends the step's one request. As a rule it cannot be cancelled, because then nobody would learn the reply. */
export async function sendStep(scope: CallScope, work: RunningStep): Promise<void> {
  const { handle, operation, step, secrets } = work;
  try {
    const { signal, progress, attach } = scope.request;
    const context = handle.context({
      redactor: scope.redactor,
      mayMutate: scope.can(handle, "write"),
      deadline: Date.now() + Math.max(handle.connection.timeoutMs, operation.replyTimeoutMs ?? 0),
      signal: operation.cancellable
        ? AbortSignal.any([scope.engine.signal, ...(signal ? [signal] : [])])
        : undefined,
      progress,
      attach,
    });
    keepReceipt(scope, work, await operation.send(context, secrets.args, secrets.state));
    secrets.delivery = "acknowledged";
    secrets.fault = undefined;
  } catch (error) {
    const problem = toProblem(error);
    // A bug can strike after the request has left.
    const ownImpact = problem.reason === "internal_error" ? "unknown" : "none";
    const impact = problem instanceof ProviderProblem ? problem.impact : ownImpact;
    if (impact === "none") recordVerdict(scope, step, verdictOfRefusal(problem));
    secrets.fault = { reason: problem.reason, message: problem.message, finished: impact !== "unknown" };
  } finally {
    step.progress = "sent";
    handle.forget();
  }
}

/** How long to sit out a throttle, if that is what the problem is and it will pass soon enough. */
function throttlePause(problem: Problem, failingMs: number): number | undefined {
  if (!(problem instanceof ProviderProblem) || problem.reason !== "rate_limited") return undefined;
  const pause = problem.retryAfterMs ?? USUAL_THROTTLE_MS;
  return failingMs + pause <= THROTTLE_TIMEOUT_MS ? pause : undefined;
}

async function readBack(context: Context, { operation, secrets }: RunningStep): Promise<Check> {
  const { awaits } = secrets.request;
  const check = secrets.confirmed?.check ?? (await operation.check(context, sentOf(secrets)));
  // A visit can prove what upstream keeps no record of.
  const isProvable =
    check.status === "unavailable" && awaits?.what === "site" && secrets.delivery !== "unknown";
  if (!awaits || (check.status !== "confirmed" && !isProvable)) return check;
  secrets.confirmed ??= { check, at: Date.now() };
  // With nothing sent, there is nothing to wait for.
  const since = secrets.delivery === "unneeded" ? 0 : secrets.confirmed.at;
  const { checkReadiness } = await import("./readiness.ts");
  const awaited = await checkReadiness(context, awaits, check, since);
  // The write is known to have landed, even if its reply was lost.
  if (secrets.delivery === "unknown") secrets.delivery = "acknowledged";
  return awaited;
}

/**
 * Reads a step back once. Nothing is learnt if `signal` ends the reading.
 * Returns for how many milliseconds upstream should be left alone, to keep within its allowance.
 */
export async function checkStep(scope: CallScope, work: RunningStep, signal: AbortSignal): Promise<number> {
  let pause: number | undefined;
  const { handle, operation, step, secrets } = work;
  try {
    const priority = step.verdict ? "poll" : "write";
    const permits = (id: string) => scope.rules(handle).permits(id);
    const check = await readBack(
      handle.context({ redactor: scope.redactor, permits, signal, priority }),
      work,
    );
    // An operation may have taken the cut-off read for a sign that upstream is gone.
    signal.throwIfAborted();
    if (check.receipt !== undefined) {
      keepReceipt(scope, work, check.receipt);
      if (secrets.delivery === "unknown") secrets.delivery = "acknowledged";
    }
    step.target = check.target ?? step.target;
    if (check.irreversible) step.irreversible = scope.redactor.text(check.irreversible);
    work.failingSince = undefined;
    recordVerdict(scope, step, verdictOfCheck(check, sentOf(secrets), secrets.fault));
  } catch (error) {
    work.failingSince ??= Date.now();
    const underWay = step.verdict?.recheck === "soon";
    const problem = toProblem(error);
    const failingMs = Date.now() - work.failingSince;
    pause = throttlePause(problem, failingMs);
    if (underWay && (signal.aborted || pause !== undefined || failingMs < OUTAGE_TIMEOUT_MS))
      return pause ?? 0;
    const verdict =
      pause === undefined
        ? verdictOfFailedCheck(problem, sentOf(secrets), secrets.fault)
        : verdictOfCheck(THROTTLED, sentOf(secrets), secrets.fault);
    recordVerdict(scope, step, verdict);
  }
  step.reversible = !step.verdict?.untouched && (operation.undo?.calls(sentOf(secrets)).length ?? 0) > 0;
  if (step.verdict?.recheck !== "soon") handle.forget();
  return pause ?? handle.requests.pollPauseMs;
}
