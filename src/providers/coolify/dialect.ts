import * as z from "zod";
import { hasReason, ProviderProblem } from "../../core/problem.ts";
import { tryParse } from "../../transport/reply.ts";
import type { Dialect, Explanation } from "../../transport/types.ts";

const MISSING_ABILITY = "Missing required permissions";
const QUEUE_FULL = /queue is full/i;

const errorBody = z.object({
  message: z.string().catch(""),
  error: z.string().optional().catch(undefined),
  docs: z.string().optional().catch(undefined),
  errors: z
    .union([z.array(z.string()), z.record(z.string(), z.union([z.string(), z.array(z.string())]))])
    .optional()
    .catch(undefined),
  conflicts: z
    .array(z.object({ domain: z.string(), resource_name: z.string().nullish(), resource_type: z.string() }))
    .optional()
    .catch(undefined),
  valid_service_types: z.array(z.string()).optional().catch(undefined),
});
type ErrorBody = z.infer<typeof errorBody>;

/** Errors are recognised by their wording, since their statuses overlap and two even come with `success: true`. */
const KNOWN_ERRORS: (Omit<Explanation, "message"> & { pattern: RegExp; fix?: string })[] = [
  {
    pattern: /^API is disabled/,
    fix: "An administrator must turn on API access in Coolify's settings.",
  },
  {
    pattern: /^You are not allowed to access the API/,
    fix: "Add this machine's address to the IP allowlist in Coolify's API settings.",
  },
  {
    pattern: new RegExp(`^${MISSING_ABILITY}`),
    fix: "No ability implies another: create a token in Coolify that also has this ability.",
  },
  {
    pattern: /^Missing required team role/,
    fix: "A team member's token may hold only read. Use an admin's or owner's token, or one with read alone.",
  },
  {
    pattern: /^You are not authorized to perform/,
    fix: "The token's user needs a higher role in its team.",
  },
  {
    pattern: /^Invalid token/,
    reason: "credential_rejected",
    fix: "Its user is no longer in the token's team.",
  },
  {
    pattern: /^Unauthenticated/,
    fix: "The token is wrong or has expired; the number and the | at its start are part of the token.",
  },
  // Earlier targets of the same request may be queued already, so it must not be sent again.
  { pattern: QUEUE_FULL, reason: "rate_limited", impact: "finished" },
  { pattern: /^This endpoint has changed/, reason: "unsupported" },
  { pattern: /multiple destinations/, fix: "Pass destination_uuid." },
  {
    pattern: /is already (running|stopped)|is not running|cannot be cancelled|has resources/,
    reason: "conflict",
  },
];

export const dialect: Dialect = {
  authorize: (token) => ({ authorization: `Bearer ${token}` }),

  rateLimit: () => ({ requests: 200, windowMs: 60_000, headerPrefix: "x-ratelimit" }),

  explain({ status, text }) {
    const body = tryParse(text, errorBody);
    if (!body?.message) return {};
    // Only the catch-all route adds `docs` to a 404, so this one means a missing route and not a missing resource.
    if (status === 404 && body.docs) {
      const message = "Coolify has no such route. Its version may be too old, or the connection's url wrong.";
      return { reason: "unsupported", message };
    }
    const known = KNOWN_ERRORS.find(({ pattern }) => pattern.test(body.message));
    const sentences = [body.message, body.error, ...describeDetails(body), known?.fix];
    return {
      reason: known?.reason,
      impact: known?.impact,
      choices: body.valid_service_types,
      message: sentences.flatMap((part) => (part ? part.replace(/(?<![.!?])$/, ".") : [])).join(" "),
    };
  },
};

function describeDetails({ errors = [], conflicts = [] }: ErrorBody): string[] {
  const invalid = Array.isArray(errors)
    ? errors
    : Object.entries(errors).map(([field, messages]) => `${field}: ${[messages].flat().join(" ")}`);
  const taken = conflicts.map(
    (conflict) => `${conflict.domain} is used by ${conflict.resource_type} "${conflict.resource_name}"`,
  );
  return [...invalid, ...taken];
}

/** Whether a 403 is about the token's abilities, and not about the API being turned off or restricted. */
export function lacksAbility(error: unknown): boolean {
  return hasReason(error, "permission_denied") && error.message.includes(MISSING_ABILITY);
}

export function isQueueFull(error: unknown): error is ProviderProblem {
  return error instanceof ProviderProblem && QUEUE_FULL.test(error.message);
}
