import { type Problem, ProviderProblem } from "../../core/problem.ts";
import { isJsonObject } from "../../core/result.ts";
import type { Check, Sent } from "../../provider-api/write.ts";
import type { Verdict } from "../../store/change.ts";
import type { SendError } from "./sealed-step.ts";

/** A write whose reply was lost may still apply for this long. After that, an untouched resource means it failed. */
const MAX_APPLY_DELAY_MS = 5 * 60_000;

/** The verdict of a step that provably changed nothing: Stackhand refused it, or the provider rejected it. */
export function verdictOfRefusal(problem: Problem): Verdict {
  const { data, next } = problem.details;
  return {
    outcome: problem instanceof ProviderProblem ? "failed" : "refused",
    reason: problem.reason,
    message: problem.message,
    untouched: true,
    data: isJsonObject(data) ? data : undefined,
    next,
  };
}

/** Turns an operation's check into a verdict. This is the only source of the outcome `ok`. */
export function verdictOfCheck(check: Check, sent: Sent, sendError: SendError | undefined): Verdict {
  const { untilActivated, halfDone, data, unchecked, next } = check;
  const lostReply = sent.delivery === "unknown" ? sendError : undefined;
  const verdict = lostReply
    ? judgeUnknownDelivery(check, lostReply, Date.now() - sent.sentAt)
    : judgeDelivered(check);
  const message = sendError
    ? `${sendError.message} It was not sent again. Reading back: ${verdict.message}`
    : verdict.message;
  const untouched = verdict.untouched || check.leftNothing || sent.delivery === "unneeded" || undefined;
  return { ...verdict, message, untilActivated, untouched, halfDone, data, unchecked, next };
}

function judgeDelivered({ status, message, reason }: Check): Verdict {
  switch (status) {
    case "confirmed":
      return { outcome: "ok", verification: "confirmed", message };
    case "pending":
      return { outcome: "accepted", verification: "pending", recheck: "soon", message };
    case "unavailable":
      return { outcome: "accepted", verification: "unavailable", message };
    case "failed":
      return { outcome: "failed", reason: reason ?? "upstream_error", message };
    case "untouched":
    case "mismatch":
      return {
        outcome: "unverified",
        verification: "mismatch",
        reason: reason ?? "verification_failed",
        message,
      };
  }
}

function judgeUnknownDelivery(check: Check, { reason, finished }: SendError, elapsedMs: number): Verdict {
  const { status, message } = check;
  const unknown = (advice: string, recheck?: Verdict["recheck"]): Verdict => ({
    outcome: "indeterminate",
    verification: recheck ? "pending" : "unavailable",
    reason,
    recheck,
    message: `${message} ${advice}`,
  });
  const overdue = elapsedMs > MAX_APPLY_DELAY_MS;

  switch (status) {
    case "confirmed":
    case "failed":
      return judgeDelivered(check);
    case "pending":
      return unknown("It may have applied.", "soon");
    case "unavailable":
      return unknown("It may have applied: check before you repeat it.");
    case "untouched":
      if (finished || overdue) return { outcome: "failed", reason, untouched: true, message };
      return unknown("It may still apply: check again before you repeat it.", "later");
    case "mismatch":
      if (finished) return { outcome: "failed", verification: "mismatch", reason, message };
      return {
        ...unknown("It may have applied in part.", overdue ? undefined : "later"),
        verification: "mismatch",
      };
  }
}

/** The verdict of a step that was sent, and could not be read back. */
export function verdictOfFailedCheck(
  problem: Problem,
  sent: Sent,
  sendError: SendError | undefined,
): Verdict {
  const shared = { verification: "unavailable", recheck: "later" } as const;
  if (sent.delivery === "unknown" && sendError) {
    const message = `${sendError.message} It may have applied, and was not sent again. Reading back failed: ${problem.message}`;
    return { ...shared, outcome: "indeterminate", reason: sendError.reason, message };
  }
  if (sent.delivery === "unneeded") return verdictOfRefusal(problem);
  const message = `The provider accepted the write, but reading back failed: ${problem.message}`;
  return { ...shared, outcome: "unverified", reason: problem.reason, message };
}

/** Whether the steps after this one may go ahead. */
export function wentWell({ outcome }: Verdict): boolean {
  return outcome === "ok" || outcome === "accepted";
}
