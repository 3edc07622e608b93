import * as z from "zod";
import type { OperationId } from "../../provider-api/call.ts";
import { tryParse } from "../../transport/reply.ts";
import type { Dialect, Explanation, Reply } from "../../transport/types.ts";

const errorBody = z.object({
  error: z.object({ code: z.string(), message: z.string().default(""), details: z.unknown().optional() }),
});
const named = z.array(z.object({ name: z.string(), messages: z.array(z.string()).nullish() }));
const errorDetails = z.object({ fields: named.nullish(), limits: named.nullish() });

/** The rate limit frees one request a second. `RateLimit-Reset` is when all are free again, up to an hour away. */
const REFILL_MS = 1100;

/** Keyed by error code, since one HTTP status covers several. `message` is advice to append to Hetzner's message. */
const BY_CODE: Record<string, Explanation> = {
  token_readonly: {
    reason: "permission_denied",
    message: "The token is valid but read-only. A person can make a read-write one in the Hetzner Console.",
  },
  maintenance: { reason: "upstream_error", message: "Try again after the maintenance." },
  resource_limit_exceeded: {
    reason: "conflict",
    message: "A person can ask for a higher limit in the Hetzner Console.",
  },
  uniqueness_error: { reason: "conflict", message: "Choose another value, or use the existing resource." },
  conflict: { reason: "conflict", retryAfterMs: 300 },
  locked: {
    reason: "conflict",
    retryAfterMs: 1000,
    message: "Try again when the resource's running Action has ended.",
  },
  protected: {
    reason: "conflict",
    message: "First lift the protection with the resource's change_protection operation.",
  },
  resource_in_use: { reason: "conflict" },
  resource_locked: { reason: "conflict", message: "Only Hetzner's support can lift this." },
  resource_unavailable: { reason: "conflict", message: "Try another type or location." },
  server_not_stopped: { reason: "conflict", message: 'Stop the server first, with control and "stop".' },
  must_be_unassigned: { reason: "conflict", message: "Unassign it first." },
  deprecated_api_endpoint: { reason: "unsupported" },
  rate_limit_exceeded: { reason: "rate_limited", retryAfterMs: REFILL_MS },
};

/** The operation that lists the valid values of a field. */
const LISTED_BY = new Map<string, OperationId>([
  ["image", "hetzner.list_images"],
  ["iso", "hetzner.list_isos"],
  ["location", "hetzner.list_locations"],
  ["server_type", "hetzner.list_server_types"],
]);

function explain({ text, headers }: Reply): Explanation {
  const error = tryParse(text, errorBody)?.error;
  if (!error) return {};
  const { code } = error;
  const known = Object.hasOwn(BY_CODE, code) ? BY_CODE[code] : undefined;
  // Hetzner's message is replaced, because it contains half of the token.
  if (code === "rate_limit_exceeded") {
    return {
      ...known,
      code,
      message: "The project has reached its hourly rate limit, which all its tokens share.",
    };
  }

  const { fields, limits } = errorDetails.safeParse(error.details).data ?? {};
  const causes = [...(fields ?? []), ...(limits ?? [])].map(({ name, messages }) =>
    messages?.length ? `${name}: ${messages.join(", ")}` : name,
  );
  const description = `${error.message} (${[code, ...causes].join("; ")}).`;
  const request = headers["x-correlation-id"];
  const advice =
    known?.message ??
    (code === "server_error" && request ? `Hetzner's id for this request is ${request}.` : "");
  const lookups = (fields ?? []).flatMap(({ name }) => LISTED_BY.get(name) ?? []).map((id) => `See ${id}.`);
  return { ...known, code, message: [description, advice, ...lookups].filter(Boolean).join(" ") };
}

export const dialect: Dialect = {
  authorize: (token) => ({ authorization: `Bearer ${token}` }),
  rateLimit: () => ({ requests: 3600, windowMs: 3_600_000, refills: true, headerPrefix: "ratelimit" }),
  explain,
};
