import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, isRecord, isSafeMethod, type Reply, type SimRequest } from "../../kit/exchange.ts";
import { createRouter } from "../../kit/router.ts";
import type { Dispatcher } from "../../kit/server.ts";
import { ApiError } from "../model/errors.ts";
import type { Scope, World } from "../model/world.ts";
import { Input } from "./input.ts";
import type { Route } from "./route.ts";

export const BASE_PATH = "/v1";
const HOUR = 3_600_000;

export function createDispatcher(world: World, routes: Route[]): Dispatcher {
  const match = createRouter(routes.map((route) => ({ ...route, path: BASE_PATH + route.path })));

  function answer(request: SimRequest): Answer {
    world.jobs.advance();
    const headers = { "x-correlation-id": world.random.hex(16) };
    let handled = false;
    try {
      const token = /^Bearer (.+)$/.exec(request.headers.authorization ?? "")?.[1] ?? "";
      const grant = world.tokens.get(token);
      if (!grant) throw new ApiError("unauthorized", "unable to authenticate");
      const scope = { world, project: grant.project };

      const allowed = spendRequest(scope);
      Object.assign(headers, budgetHeaders(scope));
      if (!allowed) {
        const limit = `limit of ${world.settings.hourlyBudget} requests per hour`;
        throw new ApiError("rate_limit_exceeded", `${limit} for token '${token.slice(0, 32)}...' reached`);
      }

      const hit = match(request.method, request.path);
      if (!hit) throw unrouted(request.path);
      if (grant.readOnly && !isSafeMethod(request.method)) {
        throw new ApiError("token_readonly", "the token may only read");
      }
      const { body = {} } = request;
      if (!isRecord(body)) throw new ApiError("json_error", "the body is not a JSON object");

      handled = true;
      const query = (name: string) => [request.query[name] ?? []].flat();
      const reply = hit.route.handle({ ...scope, params: hit.params, query, body: new Input(body) });
      return { reply: freeze({ ...reply, headers }), handled };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const { status, code, message, details } = error;
      return { reply: { status, headers, body: { error: { code, message, details } } }, handled };
    }
  }

  function unrouted(path: string): ApiError {
    return ["GET", "POST", "PUT", "DELETE"].some((method) => match(method, path))
      ? new ApiError("method_not_allowed", "method not allowed")
      : new ApiError("not_found", "no such route");
  }

  return (request) => ({
    route: match(request.method, request.path)?.route.path.slice(BASE_PATH.length),
    mutating: !isSafeMethod(request.method),
    async run() {
      if (world.settings.latencyMs > 0) await sleep(world.settings.latencyMs);
      return answer(request);
    },
  });
}

/** A reply refers to live rows, which must not move on while a fault delays it. */
function freeze(reply: Reply): Reply {
  if (reply.body === undefined) return reply;
  const headers = { ...reply.headers, "content-type": "application/json" };
  return { status: reply.status, headers, body: JSON.stringify(reply.body) };
}

function spendRequest({ world, project: { budget } }: Scope): boolean {
  const { hourlyBudget } = world.settings;
  const refill = ((world.jobs.now - budget.at) * hourlyBudget) / HOUR;
  budget.remaining = Math.min(hourlyBudget, budget.remaining + refill);
  budget.at = world.jobs.now;
  if (budget.remaining < 1) return false;
  budget.remaining -= 1;
  return true;
}

function budgetHeaders({ world, project: { budget } }: Scope): Record<string, number> {
  const { hourlyBudget } = world.settings;
  // The time at which the budget is full again, not that of the next allowed request.
  const fullAt = world.jobs.now + (1 - budget.remaining / hourlyBudget) * HOUR;
  return {
    "ratelimit-limit": hourlyBudget,
    "ratelimit-remaining": Math.floor(budget.remaining),
    "ratelimit-reset": Math.ceil(fullAt / 1000),
  };
}
