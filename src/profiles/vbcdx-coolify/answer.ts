import * as z from "zod";
import { EFFECTS } from "../../core/capability.ts";
import type { JsonObject } from "../../core/result.ts";

const REASONS = [
  "validation_failed",
  "server_not_configured",
  "write_gate_disabled",
  "confirmation_required",
  "confirmation_mismatch",
  "credential_not_absolute",
  "credential_missing",
  "credential_unreadable",
  "credential_unsafe",
  "credential_malformed",
  "credential_key_missing",
  "credential_rejected",
  "permission_denied",
  "not_found",
  "conflict",
  "rate_limited",
  "upstream_error",
  "network_error",
  "timeout",
  "response_too_large",
  "unexpected_response",
  "verification_failed",
  "data_unavailable",
  "indeterminate_write",
  "unsupported_operation",
] as const;
export type Reason = (typeof REASONS)[number];

export interface Success {
  outcome: "ok" | "accepted";
  verification: "confirmed" | "pending";
  data: JsonObject;
}

export interface Failure {
  outcome: "refused" | "failed" | "unverified" | "indeterminate";
  verification: "not_applicable" | "unavailable" | "mismatch";
  reason: Reason;
  message: string;
  evidence?: JsonObject;
}

/** The part of the envelope that says how a call went. */
export type Answer = Success | Failure;

export function envelopeOf(data: z.ZodType) {
  return z.strictObject({
    outcome: z.enum(["ok", "accepted", "refused", "failed", "unverified", "indeterminate"]),
    effect: z.enum(EFFECTS),
    request: z.strictObject({ method: z.string(), path: z.string(), attempted: z.boolean() }),
    verification: z.enum(["confirmed", "pending", "unavailable", "mismatch", "not_applicable"]),
    http_status: z.int().optional(),
    data: data.optional(),
    reason: z.enum(REASONS).optional(),
    message: z.string().optional(),
    evidence: z.looseObject({}).optional(),
  });
}

export const ok = (data: JsonObject): Success => ({ outcome: "ok", verification: "confirmed", data });
export const accepted = (data: JsonObject): Success => ({
  outcome: "accepted",
  verification: "pending",
  data,
});

function failure(outcome: Failure["outcome"], verification: Failure["verification"] = "not_applicable") {
  return (reason: Reason, message: string, evidence?: JsonObject): Failure => ({
    outcome,
    verification,
    reason,
    message,
    evidence,
  });
}

export const refused = failure("refused");
export const failed = failure("failed");
export const indeterminate = failure("indeterminate");
export const unverified = failure("unverified", "unavailable");

export function mismatch(message: string, evidence: JsonObject): Failure {
  return failure("unverified", "mismatch")("verification_failed", message, evidence);
}

/** Ends a call with this answer. */
export class AnswerError extends Error {
  constructor(
    readonly answer: Failure,
    options?: ErrorOptions,
  ) {
    super(answer.message, options);
  }
}

export function refusal(reason: Reason, message: string): AnswerError {
  return new AnswerError(refused(reason, message));
}
