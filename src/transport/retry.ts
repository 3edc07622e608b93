import type { ProviderProblem } from "../core/problem.ts";
import type { Priority } from "./rate-limit.ts";
import { OverBudget } from "./request-budget.ts";
import type { Request } from "./types.ts";

const MAX_ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 150;
const MAX_RETRY_AFTER_MS = 10_000;
const TRANSIENT_STATUSES = [500, 502, 503, 504];

export function mutates(request: Request): boolean {
  return request.mutates ?? (request.method !== "GET" && request.method !== "HEAD");
}

/** The pause before a retry, or undefined if the request must not be retried. */
export function pauseBeforeRetry(
  request: Request,
  problem: ProviderProblem,
  attempt: number,
  { priority = "write", deadline }: { priority?: Priority; deadline: number },
): number | undefined {
  if (request.upload || request.download) return undefined;
  const leftMs = deadline - Date.now();
  const pause = problem.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** (attempt - 1);
  if (problem instanceof OverBudget && priority !== "read") {
    // A write sent with no time left for its reply would end as indeterminate.
    return (priority === "write" || priority === "prepare") && pause < leftMs / 2 ? pause : undefined;
  }
  if (attempt >= (request.limits?.attempts ?? MAX_ATTEMPTS)) return undefined;
  if (mutates(request) && problem.impact !== "none") return undefined;
  const isTransient =
    problem.retryAfterMs !== undefined ||
    problem.reason === "network_error" ||
    problem.reason === "rate_limited" ||
    (problem.reason === "upstream_error" &&
      TRANSIENT_STATUSES.includes(problem.status ?? 0) &&
      !mutates(request));
  return isTransient && pause <= MAX_RETRY_AFTER_MS && pause < leftMs ? pause : undefined;
}
