import type { NextCall, Reason } from "./result.ts";

export interface ProblemDetails {
  data?: unknown;
  next?: NextCall[];
}

/** Something that stops a call here, before upstream is changed. Its message names the cause and the fix. */
export class Problem extends Error {
  constructor(
    readonly reason: Reason,
    message: string,
    readonly details: ProblemDetails = {},
  ) {
    super(message);
  }
}

/**
 * What a failed request may have done upstream:
 * - `none`: provably nothing;
 * - `finished`: perhaps something, and upstream is done with it, so reading back settles the matter;
 * - `unknown`: perhaps something, and it may still be at work.
 */
export type FailureImpact = "none" | "finished" | "unknown";

export interface ProviderProblemDetails extends ProblemDetails {
  impact?: FailureImpact;
  status?: number;
  code?: string;
  retryAfterMs?: number;
}

/** Upstream said no, or could not be understood or reached. */
export class ProviderProblem extends Problem {
  readonly impact: FailureImpact;
  readonly status: number | undefined;
  /** Upstream's own name for the error. */
  readonly code: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(
    reason: Reason,
    message: string,
    { impact = "none", status, code, retryAfterMs, ...details }: ProviderProblemDetails = {},
  ) {
    super(reason, message, details);
    this.impact = impact;
    this.status = status;
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasReason(error: unknown, ...reasons: Reason[]): error is Problem {
  return error instanceof Problem && reasons.includes(error.reason);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system error code, such as `ENOENT`, if the error has one. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Anything unforeseen becomes a problem too, so that no error leaves without passing the redactor. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  return new Problem("internal_error", `Stackhand hit a bug: ${messageOf(error)}. Please report it.`);
}
