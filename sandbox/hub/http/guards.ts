import type { OutgoingHttpHeaders } from "node:http";
import type { Reply, SimRequest } from "../../kit/exchange.ts";
import { type Key, usableKey } from "../model/keys.ts";
import { timestamp, type World } from "../model/world.ts";

/** The framework's error body, which is not JSON-RPC. */
export function httpError({ path }: SimRequest, statusCode: number, message: string): Reply {
  return { status: statusCode, body: { statusCode, message, path } };
}

export function authenticate(world: World, request: SimRequest): Key | Reply {
  const { authorization } = request.headers;
  if (!authorization) return httpError(request, 401, "Missing Authorization header");
  const raw = /^Bearer ([^ ]+)$/.exec(authorization)?.[1];
  if (!raw) return httpError(request, 401, "Malformed Authorization header");
  if (!world.state.keyDatabaseUp) {
    return httpError(request, 503, "Authentication temporarily unavailable. Try again shortly.");
  }
  const key = usableKey(world, raw);
  if (!key) return httpError(request, 401, "Invalid API key");
  key.lastUsedAt = timestamp(world);
  return key;
}

/** Counts by address, and every client here has the same one. Once tripped it blocks for a whole window. */
export function createThrottle({ settings, scheduler }: World) {
  const { rateLimit } = settings;
  const { limit, windowMs = 60_000 } = typeof rateLimit === "object" ? rateLimit : { limit: 300 };
  const secondsUntil = (time: number) => Math.ceil((time - scheduler.now) / 1000);
  let hits: number[] = [];
  let blockedUntil = 0;

  return (): { blocked: boolean; headers: OutgoingHttpHeaders } => {
    const { now } = scheduler;
    // With the limit off, every request is the first of its window.
    hits = rateLimit ? hits.filter((time) => time + windowMs > now) : [];
    if (now >= blockedUntil && hits.push(now) > limit) blockedUntil = now + windowMs;
    if (now < blockedUntil)
      return { blocked: true, headers: { "retry-after": String(secondsUntil(blockedUntil)) } };
    const headers = {
      "x-ratelimit-limit": limit,
      "x-ratelimit-remaining": limit - hits.length,
      "x-ratelimit-reset": secondsUntil((hits[0] ?? now) + windowMs),
    };
    return { blocked: false, headers };
  };
}

export function isHostAllowed({ settings: { allowedHosts } }: World, { headers }: SimRequest): boolean {
  const name = (headers.host ?? "").replace(/:\d+$/, "");
  return !allowedHosts || ["localhost", "127.0.0.1", ...allowedHosts].includes(name);
}
