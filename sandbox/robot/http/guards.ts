import type { World } from "../model/world.ts";
import type { Route } from "../table.ts";
import { Refusal } from "./replies.ts";

const STRIKES = 3;
const BLOCK_MS = 600_000;

/** What a blocked caller receives is undocumented. Here it is a 401, even for the right password. */
export function authenticate({ state, jobs, user, password }: World, header: string | undefined): void {
  const [, encoded = ""] = /^Basic (\S+)$/i.exec(header ?? "") ?? [];
  const isRight = Buffer.from(encoded, "base64").toString() === `${user}:${password}`;
  if (!isRight) {
    state.failedLogins += 1;
    if (state.failedLogins % STRIKES === 0) state.blockedUntil = jobs.now + BLOCK_MS;
  }
  if (!isRight || jobs.now < state.blockedUntil) throw new Refusal(401, "UNAUTHORIZED", "Login refused");
}

/** Each operation has a sliding window of its own. */
export function countCall({ state, jobs }: World, { operation, limit, interval }: Route): void {
  const allowed = state.settings.limits[operation] ?? limit;
  const recent = (state.calls[operation] ?? []).filter((at) => at > jobs.now - interval * 1000);
  if (recent.length >= allowed) {
    throw new Refusal(403, "RATE_LIMIT_EXCEEDED", "Too many calls of this operation", {
      max_request: allowed,
      interval,
    });
  }
  state.calls[operation] = [...recent, jobs.now];
}

/** The status and code are a guess: Robot says only that ordering must be switched on. */
export function requireOrdering({ state }: World, route: Route): void {
  if (route.path.startsWith("/order/") && !state.settings.ordering) {
    throw new Refusal(403, "FORBIDDEN", "Ordering is switched off for this webservice user");
  }
}
