import { type Problem, ProviderProblem, toProblem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import type { Check } from "../../provider-api/write.ts";
import { sentOf } from "../journal/sealed-step.ts";
import { verdictOfCheck, verdictOfFailedCheck } from "../journal/verdict.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { RunningStep } from "../steps/types.ts";
import { setReceipt, setVerdict } from "./send.ts";

/** How long read-backs may keep failing before a pending step counts as unverified. */
const OUTAGE_TIMEOUT_MS = 20_000;
/** The same for a rate limit. It is longer because a rate limit lifts by itself, usually within a minute or two. */
const RATE_LIMIT_TIMEOUT_MS = 150_000;
const DEFAULT_RETRY_AFTER_MS = 5000;

const RATE_LIMITED = {
  status: "pending",
  message: "The provider is limiting requests, so reading back waits until it accepts them again.",
} as const;

/**
 * Reads a step back once, and sets its verdict. A pending step keeps its verdict if `signal` aborts the read.
 * Returns how many milliseconds to wait before the next read, to stay within the provider's rate limit.
 */
export async function readBackStep(
  scope: CallScope,
  step: RunningStep,
  signal: AbortSignal,
): Promise<number> {
  let pauseMs: number | undefined;
  const { handle, operation, record, sealed } = step;
  try {
    const priority = record.verdict ? "poll" : "write";
    const context = scope.contextWith(handle, { signal, priority });
    const check = await withGoal(scope, context, step, await runCheck(context, step));
    // The operation may have mistaken the aborted read for a provider that is down.
    signal.throwIfAborted();
    if (check.receipt !== undefined) {
      setReceipt(scope, step, check.receipt);
      if (sealed.delivery === "unknown") sealed.delivery = "acknowledged";
    }
    record.target = check.target ?? record.target;
    if (check.irreversible) record.irreversible = scope.redactor.text(check.irreversible);
    step.failingSince = undefined;
    setVerdict(scope, record, verdictOfCheck(check, sentOf(sealed), sealed.fault));
  } catch (error) {
    step.failingSince ??= Date.now();
    const problem = toProblem(error);
    const failingMs = Date.now() - step.failingSince;
    pauseMs = rateLimitPause(problem, failingMs);
    const isTemporary = signal.aborted || pauseMs !== undefined || failingMs < OUTAGE_TIMEOUT_MS;
    if (record.verdict?.recheck === "soon" && isTemporary) return pauseMs ?? 0;
    const verdict =
      pauseMs === undefined
        ? verdictOfFailedCheck(problem, sentOf(sealed), sealed.fault)
        : verdictOfCheck(RATE_LIMITED, sentOf(sealed), sealed.fault);
    setVerdict(scope, record, verdict);
  }
  record.reversible = !record.verdict?.untouched && (operation.undo?.calls(sentOf(sealed)).length ?? 0) > 0;
  if (record.verdict?.recheck !== "soon") handle.clearCaches();
  return pauseMs ?? handle.requests.pollPauseMs;
}

/** Runs the step's checks. If it `awaits` a TTL, it stays pending until that has passed. */
async function runCheck(context: Context, step: RunningStep): Promise<Check> {
  const { sealed } = step;
  const { required, ttl } = sealed.request.awaits ?? {};
  const check = (sealed.waitsUntil && sealed.confirmed?.check) || (await checkUntilReady(context, step));
  if (check.status === "pending") return check;
  if (required && check.status !== "confirmed") {
    // An `unavailable` step would let the next one run.
    const status = check.status === "unavailable" ? "mismatch" : check.status;
    return { ...check, status, message: `${check.message} ${required}` };
  }
  if (!ttl) return check;

  sealed.confirmed = { check, at: sealed.confirmed?.at ?? Date.now() };
  sealed.waitsUntil ??= Date.now() + ttl * 1000;
  if (Date.now() >= sealed.waitsUntil) return check;
  const until = new Date(sealed.waitsUntil).toISOString();
  const message =
    `${check.message} Resolvers may keep the earlier answer until ${until}, so both routes stay until then. ` +
    "If this process has ended by then, continue with stack.resume_change.";
  return { ...check, status: "pending", message, data: { ...check.data, waits_until: until } };
}

/** Runs the operation's `check` and, once that has passed, the readiness check that the step `awaits`. */
async function checkUntilReady(context: Context, { operation, sealed }: RunningStep): Promise<Check> {
  const { awaits } = sealed.request;
  const check = sealed.confirmed?.check ?? (await operation.check(context, sentOf(sealed)));
  // A request to the site can prove a write that the provider cannot read back.
  const hasArrived = sealed.delivery !== "unknown" || check.receipt !== undefined;
  const siteCanProveIt = check.status === "unavailable" && awaits?.what === "site" && hasArrived;
  if (!awaits || awaits.what === "route" || (check.status !== "confirmed" && !siteCanProveIt)) return check;
  sealed.confirmed ??= { check, at: Date.now() };
  // If nothing was sent, check once and do not wait.
  const since = sealed.delivery === "unneeded" ? 0 : sealed.confirmed.at;
  const { checkReadiness } = await import("./readiness.ts");
  const readiness = await checkReadiness(context, awaits, check, since);
  // The write is known to have applied, even if its reply was lost.
  if (sealed.delivery === "unknown") sealed.delivery = "acknowledged";
  return readiness;
}

/** Once the step's own checks have passed, adds that of the goal that it `ensures`. */
async function withGoal(scope: CallScope, context: Context, { sealed }: RunningStep, check: Check) {
  const { ensures } = sealed.request;
  if (!ensures || check.status !== "confirmed") return check;
  sealed.confirmed ??= { check, at: Date.now() };
  if (sealed.delivery === "unknown") sealed.delivery = "acknowledged";
  const { checkGoal } = await import("./goals/check-goal.ts");
  return checkGoal(scope, context, ensures, check, sealed.confirmed.at);
}

/** How long to wait, if the problem is a rate limit that will lift before the timeout. */
export function rateLimitPause(problem: Problem, failingMs: number): number | undefined {
  if (!(problem instanceof ProviderProblem) || problem.reason !== "rate_limited") return undefined;
  const pauseMs = problem.retryAfterMs ?? DEFAULT_RETRY_AFTER_MS;
  return failingMs + pauseMs <= RATE_LIMIT_TIMEOUT_MS ? pauseMs : undefined;
}
