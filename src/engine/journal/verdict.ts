import { type Problem, ProviderProblem } from "../../core/problem.ts";
import { isJsonObject } from "../../core/result.ts";
import type { Check, Sent } from "../../provider-api/write.ts";
import type { Verdict } from "../../store/change.ts";
import type { SendError } from "./sealed-step.ts";

/** After this long, a write that left no trace is no longer expected to land. */
const MAY_STILL_LAND_MS = 5 * 60_000;

/** For a step that was stopped before upstream could act on it. */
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

/** What reading back says about a step. `fault` is why its delivery is unknown, if it is. */
export function verdictOfCheck(check: Check, sent: Sent, fault: SendError | undefined): Verdict {
  const { untilActivated, halfDone, data, unchecked, next } = check;
  const doubt = sent.delivery === "unknown" ? fault : undefined;
  const verdict = doubt ? judgeDoubtful(check, doubt, Date.now() - sent.sentAt) : judgeDelivered(check);
  const message = fault
    ? `${fault.message} It was not sent again. Reading back: ${verdict.message}`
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

function judgeDoubtful(check: Check, { reason, finished }: SendError, elapsedMs: number): Verdict {
  const { status, message } = check;
  const unknown = (advice: string, recheck?: Verdict["recheck"]): Verdict => ({
    outcome: "indeterminate",
    verification: recheck ? "pending" : "unavailable",
    reason,
    recheck,
    message: `${message} ${advice}`,
  });
  const overdue = elapsedMs > MAY_STILL_LAND_MS;

  switch (status) {
    case "confirmed":
    case "failed":
      return judgeDelivered(check);
    case "pending":
      return unknown("It may have applied.", "soon");
    case "unavailable":
      return unknown("It may have applied: look before you repeat it.");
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

/** For a step that left, and could not be read back. */
export function verdictOfFailedCheck(problem: Problem, sent: Sent, fault: SendError | undefined): Verdict {
  const shared = { verification: "unavailable", recheck: "later" } as const;
  if (sent.delivery === "unknown" && fault) {
    const message = `${fault.message} It may have applied, and was not sent again. Reading back failed: ${problem.message}`;
    return { ...shared, outcome: "indeterminate", reason: fault.reason, message };
  }
  if (sent.delivery === "unneeded") return verdictOfRefusal(problem);
  const message = `Upstream took it, but reading back failed: ${problem.message}`;
  return { ...shared, outcome: "unverified", reason: problem.reason, message };
}

/** Whether the steps after this one may go ahead. */
export function wentWell({ outcome }: Verdict): boolean {
  return outcome === "ok" || outcome === "accepted";
}
