import type { RateLimit, Request } from "../../transport/types.ts";

const HOUR_MS = 3_600_000;
const USUAL_PER_HOUR = 500;

/** The first that fits a route holds. */
const PER_HOUR: [route: RegExp, requests: number][] = [
  [/^\/server|\/cancellation$|^\/traffic/, 200],
  [/^\/(ip|subnet)/, 5000],
  [/^\/failover/, 100],
];

/** Robot counts each route apart, and tells no count. Only reads are counted here, as a write gives way to nothing. */
export function allowance({ method, path, mutates = method !== "GET" }: Request): RateLimit | undefined {
  if (mutates) return undefined;
  const requests = PER_HOUR.find(([route]) => route.test(path))?.[1] ?? USUAL_PER_HOUR;
  return { requests, windowMs: HOUR_MS, route: `${method} ${path}` };
}
