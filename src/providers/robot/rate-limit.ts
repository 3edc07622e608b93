import type { RateLimit, Request } from "../../transport/types.ts";

const HOUR_MS = 3_600_000;
const DEFAULT_PER_HOUR = 500;

/** The first pattern that matches a route applies. */
const PER_HOUR: [route: RegExp, requests: number][] = [
  [/^\/server|\/cancellation$|^\/traffic/, 200],
  [/^\/(ip|subnet)/, 5000],
  [/^\/failover/, 100],
];

/** Robot limits each route separately, and reports no usage. Only reads are counted, as writes are never delayed. */
export function rateLimitOf({ method, path, mutates = method !== "GET" }: Request): RateLimit | undefined {
  if (mutates) return undefined;
  const requests = PER_HOUR.find(([route]) => route.test(path))?.[1] ?? DEFAULT_PER_HOUR;
  return { requests, windowMs: HOUR_MS, route: `${method} ${path}` };
}
