import { retryAfterMs } from "./reply.ts";
import type { RateLimit, Reply } from "./types.ts";

/** How much of an allowance may be used up before a request of each priority gives way. */
export const CEILINGS = {
  /** Reads for each resource, where there are too many for one call to finish anyway. */
  sample: 0.2,
  /** Reads that grow with the estate, one or more for each resource. */
  examination: 0.5,
  /** The lists behind neighbours, diagnoses and reports. */
  survey: 0.65,
  /** What a caller asked to read. */
  read: 0.8,
  /** Further looks at a change that is under way. */
  poll: 0.9,
  /** What a write must read first. */
  prepare: 0.95,
  /** The write itself, and its first check. */
  write: 1,
} as const;
export type Priority = keyof typeof CEILINGS;

/** How much of an allowance is used. A share, so that it is right for a process that has yet to learn the limit. */
export interface Usage {
  share: number;
  /** When all of it is free again, in milliseconds since the epoch. */
  until: number;
}

export const UNUSED: Usage = { share: 0, until: 0 };

export function usedOf({ requests, windowMs, refills }: RateLimit, usage: Usage, now: number): number {
  if (now >= usage.until) return 0;
  return refills
    ? Math.ceil(((usage.until - now) * requests) / windowMs)
    : Math.round(usage.share * requests);
}

/** In how many milliseconds a request of this priority may go: 0 if it may now. */
export function waitFor(allowance: RateLimit, usage: Usage, priority: Priority, now: number): number {
  const { requests, windowMs, refills } = allowance;
  const ceiling = Math.ceil(requests * CEILINGS[priority]);
  if (usedOf(allowance, usage, now) < ceiling) return 0;
  const mayStayUsedMs = refills ? ((ceiling - 1) * windowMs) / requests : 0;
  return Math.max(1, Math.ceil(usage.until - now - mayStayUsedMs));
}

export function plusOne(allowance: RateLimit, usage: Usage, now: number): Usage {
  const { requests, windowMs, refills } = allowance;
  const share = (usedOf(allowance, usage, now) + 1) / requests;
  if (refills) return { share, until: Math.max(usage.until, now) + windowMs / requests };
  return { share, until: now < usage.until ? usage.until : now + windowMs };
}

/** What a reply's headers say of the allowance. It counts every client, not only Stackhand. */
export interface Report {
  requests: number;
  used: number;
  /** Told only once nothing is left. */
  resetMs?: number;
}

export function reportIn(reply: Reply, { headerPrefix }: RateLimit): Report | undefined {
  const [requests, remaining] = ["limit", "remaining"].map((name) => {
    const value = headerPrefix && reply.headers[`${headerPrefix}-${name}`];
    return typeof value === "string" && /^\d{1,12}$/.test(value) ? Number(value) : undefined;
  });
  if (!requests || remaining === undefined) return undefined;
  const resetMs = remaining === 0 && reply.status === 429 ? retryAfterMs(reply) : undefined;
  return { requests, used: Math.max(0, requests - remaining), resetMs };
}

/** `underWay` are the requests that upstream may not have counted yet. */
export function asReported(
  { windowMs, refills }: RateLimit,
  usage: Usage,
  { requests, used, resetMs }: Report,
  underWay: number,
  now: number,
): Usage {
  const share = Math.min(1, (used + underWay) / requests);
  if (refills) return { share, until: now + share * windowMs };
  // The first request opens a window. One that another client opened ends within a whole window at the latest.
  const until = used > 1 && now < usage.until ? usage.until : now + windowMs;
  return { share, until: resetMs === undefined ? until : now + Math.min(resetMs, windowMs) };
}
