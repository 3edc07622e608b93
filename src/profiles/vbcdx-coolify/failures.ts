import { hasReason, ProviderProblem, toProblem } from "../../core/problem.ts";
import type { JsonObject } from "../../core/result.ts";
import { isQueueFull } from "../../providers/coolify/dialect.ts";
import {
  AnswerError,
  type Failure,
  failed,
  indeterminate,
  type Reason,
  refused,
  unverified,
} from "./answer.ts";

// The contract drops Coolify's error text, so each message here is our own.

type Cause = [Reason, string];

const BY_STATUS: Record<number, Cause> = {
  400: ["upstream_error", "Coolify refused it in the resource's present state, or for a missing argument."],
  401: ["credential_rejected", "Coolify rejected the token. A person must supply a valid one."],
  403: [
    "permission_denied",
    "Coolify denied access. Check the token's abilities and team role, that the API is on, and its IP allowlist.",
  ],
  404: ["not_found", "Coolify has no such resource for this token's team. Check the ids with a list tool."],
  409: ["conflict", "It conflicts with something that exists, such as a variable of that key or a domain."],
  422: ["upstream_error", "Coolify did not accept one of the values. Check them against its rules."],
  429: ["rate_limited", "Coolify is limiting requests. Try again later."],
};

const WITHOUT_A_REPLY: Record<string, Cause> = {
  timeout: [
    "timeout",
    "The call ran out of time. Check that Coolify is up, or raise VBCDX_COOLIFY_TIMEOUT_MS.",
  ],
  too_large: ["response_too_large", "Coolify's reply is above the limit of 2 MiB."],
  interrupted: ["network_error", "The call was cancelled."],
  network_error: [
    "network_error",
    "The connection to Coolify failed. Check VBCDX_COOLIFY_URL, its certificate, and that it is running.",
  ],
};

function causeOf(problem: ProviderProblem): Cause {
  const { status, reason } = problem;
  if (status === undefined) return WITHOUT_A_REPLY[reason] ?? ["unexpected_response", problem.message];
  if (status < 300) {
    return ["unexpected_response", "The reply is not what Coolify's API sends. Check VBCDX_COOLIFY_URL."];
  }
  if (status < 400) {
    return [
      "unexpected_response",
      "The reply is a redirect, which is never followed. Check VBCDX_COOLIFY_URL.",
    ];
  }
  if (status === 404 && reason !== "not_found") {
    return ["not_found", "There is no such route. Check VBCDX_COOLIFY_URL and Coolify's version."];
  }
  if (isQueueFull(problem))
    return ["rate_limited", "The server's deployment queue is full. Try again later."];
  return BY_STATUS[status] ?? ["upstream_error", `Coolify answered ${status}. Its own log may say why.`];
}

function evidenceOf({ retryAfterMs }: ProviderProblem): JsonObject | undefined {
  return retryAfterMs === undefined ? undefined : { retry_after: String(Math.ceil(retryAfterMs / 1000)) };
}

/** The answer for a call that changed nothing. */
export function failureOf(error: unknown): Failure {
  if (error instanceof AnswerError) return error.answer;
  if (error instanceof ProviderProblem) return failed(...causeOf(error), evidenceOf(error));
  const { reason, message } = toProblem(error);
  switch (reason) {
    case "invalid_arguments":
      return refused("validation_failed", message);
    case "credential_missing":
      // A token was given, or the call would have ended at the gate.
      return refused("credential_malformed", message);
    case "store_unavailable":
      return refused("server_not_configured", `No write is sent without the journal. ${message}`);
    case "interrupted":
      return failed("network_error", message);
    default:
      return failed("unexpected_response", message);
  }
}

/** The answer for a write that was sent and may have applied. `checkWith` is the tool that shows whether it did. */
export function unknownOutcomeOf(error: unknown, checkWith: string): Failure {
  const { reason, message, evidence } = failureOf(error);
  const garbled = reason === "unexpected_response" || reason === "response_too_large";
  return indeterminate(
    garbled ? "indeterminate_write" : reason,
    `${message} The write may have applied, and was not sent again. Look with ${checkWith} before repeating it.`,
    evidence,
  );
}

/** The answer for a write that Coolify acknowledged, but that could not be read back. */
export function unverifiedOf(error: unknown, acknowledged: JsonObject): Failure {
  const denied = hasReason(error, "permission_denied", "credential_rejected");
  const { message, evidence } = failureOf(error);
  return unverified(
    denied ? "data_unavailable" : "verification_failed",
    `Coolify took the write, so do not repeat it, but reading back failed. ${message}`,
    { ...acknowledged, ...evidence },
  );
}
