import type { NextCall, Reason } from "./result.ts";

export interface ProblemDetails {
  data?: unknown;
  next?: NextCall[];
}

/** An expected error, which the caller gets as a result. Its message names the cause and the fix. */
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
 * The effect that a failed request may have had at the provider:
 * - `none`: provably nothing;
 * - `finished`: perhaps something, but the provider has stopped working on it, so reading back gives a final answer;
 * - `unknown`: perhaps something, and the provider may still be working on it.
 */
export type FailureImpact = "none" | "finished" | "unknown";

export interface ProviderProblemDetails extends ProblemDetails {
  impact?: FailureImpact;
  status?: number;
  code?: string;
  retryAfterMs?: number;
  choices?: string[];
}

/** The provider refused a request, sent an unreadable reply, or could not be reached. */
export class ProviderProblem extends Problem {
  readonly impact: FailureImpact;
  readonly status: number | undefined;
  /** The provider's own error code. */
  readonly code: string | undefined;
  readonly retryAfterMs: number | undefined;
  /** The valid values, if the provider refused another and listed them. */
  readonly choices: string[] | undefined;

  constructor(
    reason: Reason,
    message: string,
    { impact = "none", status, code, retryAfterMs, choices, ...details }: ProviderProblemDetails = {},
  ) {
    super(reason, message, details);
    this.impact = impact;
    this.status = status;
    this.code = code;
    this.retryAfterMs = retryAfterMs;
    this.choices = choices;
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

/** Wraps any other error as a problem, so that every error passes through the redactor. */
export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  return new Problem("internal_error", `Stackhand hit a bug: ${messageOf(error)}. Please report it.`);
}
