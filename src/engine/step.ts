import type { Context } from "../catalog/context.ts";
import type { Check, Sent } from "../catalog/operation.ts";
import { Problem, toProblem, UpstreamProblem } from "../core/problem.ts";
import type { Step, Verdict } from "../store/change.ts";
import type { Sealer } from "../store/sealer.ts";
import { asWrite, type SendFault, type StepSecrets, type Work } from "./prepare.ts";
import type { Scope } from "./scope.ts";
import { learnSecretArguments } from "./secret-arguments.ts";
import { verdictOfCheck, verdictOfFailedCheck, verdictOfRefusal } from "./verdict.ts";

/** How long reading back may keep failing before a step that was under way counts as unverified. */
const OUTAGE_PATIENCE_MS = 20_000;
/** Longer, since a throttle passes by itself, and most count requests by the minute. */
const THROTTLE_PATIENCE_MS = 150_000;
const USUAL_THROTTLE_MS = 5000;

const THROTTLED = {
  status: "pending",
  message: "Upstream is limiting requests, so reading back waits until it takes them again.",
} as const;

/** Recorded with the intent to send, so that it is what remains if the process dies. */
export const NO_REPLY_RECORDED: SendFault = {
  reason: "interrupted",
  message: "Stackhand stopped while it was sending this, before a reply was recorded.",
  finished: false,
};

/** Takes steps out of the journal. */
export async function reopenSteps(scope: Scope, steps: Step[]): Promise<Work[]> {
  const { sealer } = await scope.engine.journal();
  return Promise.all(steps.map((step) => reopenStep(scope, sealer, step)));
}

async function reopenStep(scope: Scope, sealer: Sealer, step: Step): Promise<Work> {
  const link = await scope.link(step.connection);
  if (link.address !== step.address) {
    throw new Problem(
      "not_configured",
      `This change was made when "${link.name}" pointed at ${step.address}; here it points at ${link.address}. ` +
        "Use the configuration that it was made with.",
    );
  }
  const operation = link.mayDiscover(step.operation)
    ? link.provider.discovery?.recall(link.connection, step.operation)
    : link.operation(step.operation);
  const write = asWrite(link, step.operation, operation);
  const secrets = sealer.open<StepSecrets>(step.sealed);
  if (step.target) scope.redactor.keepReadable(step.target);
  learnSecretArguments(scope.redactor, write, secrets.args);
  for (const value of Object.values(secrets.generated)) scope.redactor.learn(value);
  return { link, operation: write, step, secrets };
}

export function sentOf({ args, state, delivery = "unknown", receipt, sentAt = 0 }: StepSecrets): Sent {
  return { args, state, delivery, receipt, sentAt };
}

export function recordVerdict(scope: Scope, step: Step, verdict: Verdict): void {
  const { message, data, unchecked, next } = verdict;
  step.verdict = { ...verdict, ...scope.redactor.stored({ message, data, unchecked, next }) };
}

function keepReceipt(scope: Scope, { operation, step, secrets }: Work, receipt: unknown): void {
  secrets.receipt = receipt;
  const issued = operation.issued?.(receipt) ?? {};
  for (const value of Object.values(issued)) scope.redactor.learn(value);
  Object.assign(secrets.generated, issued);
  step.generated = Object.keys(secrets.generated);
}

/** Sends the step's one request. As a rule it cannot be cancelled, because then nobody would learn the reply. */
export async function sendStep(scope: Scope, work: Work): Promise<void> {
  const { link, operation, step, secrets } = work;
  try {
    const { signal, progress, attach } = scope.request;
    const context = link.context({
      redactor: scope.redactor,
      mayMutate: scope.can(link, "write"),
      deadline: Date.now() + Math.max(link.connection.timeoutMs, operation.slowestReplyMs ?? 0),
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
    const impact = problem instanceof UpstreamProblem ? problem.impact : ownImpact;
    if (impact === "none") recordVerdict(scope, step, verdictOfRefusal(problem));
    secrets.fault = { reason: problem.reason, message: problem.message, finished: impact !== "unknown" };
  } finally {
    step.progress = "sent";
    link.forget();
  }
}

/** How long to sit out a throttle, if that is what the problem is and it will pass soon enough. */
function throttlePause(problem: Problem, failingMs: number): number | undefined {
  if (!(problem instanceof UpstreamProblem) || problem.reason !== "rate_limited") return undefined;
  const pause = problem.retryAfterMs ?? USUAL_THROTTLE_MS;
  return failingMs + pause <= THROTTLE_PATIENCE_MS ? pause : undefined;
}

async function readBack(context: Context, { operation, secrets }: Work): Promise<Check> {
  const { awaits } = secrets.request;
  const check = secrets.confirmed?.check ?? (await operation.check(context, sentOf(secrets)));
  // A visit can prove what upstream keeps no record of.
  const isProvable =
    check.status === "unavailable" && awaits?.what === "site" && secrets.delivery !== "unknown";
  if (!awaits || (check.status !== "confirmed" && !isProvable)) return check;
  secrets.confirmed ??= { check, at: Date.now() };
  // With nothing sent, there is nothing to wait for.
  const since = secrets.delivery === "unneeded" ? 0 : secrets.confirmed.at;
  const { checkAwaited } = await import("./awaited.ts");
  const awaited = await checkAwaited(context, awaits, check, since);
  // The write is known to have landed, even if its reply was lost.
  if (secrets.delivery === "unknown") secrets.delivery = "acknowledged";
  return awaited;
}

/**
 * Reads a step back once. Nothing is learnt if `signal` ends the reading.
 * Returns for how many milliseconds upstream should be left alone, to keep within its allowance.
 */
export async function checkStep(scope: Scope, work: Work, signal: AbortSignal): Promise<number> {
  let pause: number | undefined;
  const { link, operation, step, secrets } = work;
  try {
    const priority = step.verdict ? "poll" : "write";
    const permits = (id: string) => scope.rules(link).permits(id);
    const check = await readBack(link.context({ redactor: scope.redactor, permits, signal, priority }), work);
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
    if (underWay && (signal.aborted || pause !== undefined || failingMs < OUTAGE_PATIENCE_MS))
      return pause ?? 0;
    const verdict =
      pause === undefined
        ? verdictOfFailedCheck(problem, sentOf(secrets), secrets.fault)
        : verdictOfCheck(THROTTLED, sentOf(secrets), secrets.fault);
    recordVerdict(scope, step, verdict);
  }
  step.reversible = !step.verdict?.untouched && (operation.undo?.calls(sentOf(secrets)).length ?? 0) > 0;
  if (step.verdict?.recheck !== "soon") link.forget();
  return pause ?? link.requests.pollPauseMs;
}
