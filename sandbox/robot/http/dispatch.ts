import type { Answer } from "../../kit/exchange.ts";
import { createRouter } from "../../kit/router.ts";
import type { Dispatcher } from "../../kit/server.ts";
import type { World } from "../model/world.ts";
import { type Operation, ROUTES } from "../table.ts";
import { readRequest } from "./contract.ts";
import { authenticate, countCall, requireOrdering } from "./guards.ts";
import type { Handler } from "./handler.ts";
import { found, missing, Refusal } from "./replies.ts";

export function createDispatcher(world: World, handlers: Record<Operation, Handler>): Dispatcher {
  const match = createRouter(ROUTES);

  return (request, raw) => {
    const matched = match(request.method, request.path);
    const target = matched && { ...matched, ...readRequest(matched.route, request, raw) };
    // Recorded before anything runs, so that neither a fault nor a refused login hides it.
    for (const problem of target?.problems ?? ["no such operation"]) {
      world.violations.push(`${request.method} ${target?.route.path ?? request.path}: ${problem}`);
    }

    async function run(): Promise<Answer> {
      let handled = false;
      try {
        world.jobs.advance();
        authenticate(world, request.headers.authorization);
        const { route, params, form, absent } = found(target, "route");
        requireOrdering(world, route);
        countCall(world, route);
        if (absent.length > 0) throw missing(...absent);
        handled = true;
        return {
          reply: await handlers[route.operation]({ world, state: world.state, params, form }),
          handled,
        };
      } catch (error) {
        if (error instanceof Refusal) return { reply: error.reply, handled };
        throw error;
      }
    }

    return { route: target?.route.path, mutating: target?.route.mutating ?? false, run };
  };
}
