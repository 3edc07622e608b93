import type { Answer, Reply } from "../../kit/exchange.ts";
import { createRouter } from "../../kit/router.ts";
import type { Dispatcher } from "../../kit/server.ts";
import { has } from "../model/version.ts";
import type { World } from "../model/world.ts";
import { chosenServer, identify, refusal } from "./access.ts";
import type { Route } from "./context.ts";
import { ApiError, page, plain, seeOther } from "./replies.ts";

const OPEN_PAGES = new Map([
  ["/login", "Sign in"],
  ["/setup", "Setup"],
]);

export function createDispatcher(world: World, routes: readonly Route[]): Dispatcher {
  const { state } = world;
  const router = createRouter(routes);
  const find = (method: string, path: string) => {
    const match = router(method, path);
    return match?.route.since && !has(state, match.route.since) ? undefined : match;
  };
  const turnAway = (reply: Reply): Answer => ({ reply, handled: false });

  return (request, raw) => {
    const match = find(request.method, request.path);

    async function run(): Promise<Answer> {
      if (state.blockedByAllowlist) return turnAway(plain(403, "This address is not on the admin allowlist"));
      // A client that follows the redirect ends here with a 200, whatever it set out to do.
      const title = OPEN_PAGES.get(request.path);
      if (title) return turnAway(page(title, '<form method="post"><input name="email"></form>'));

      const exists = ["GET", "POST", "PUT", "DELETE"].some((method) => find(method, request.path));
      if (!exists) return turnAway(plain(404, "404 page not found"));
      if (state.users.length === 0) return turnAway(seeOther("/setup"));
      const caller = identify(state, request);
      if (!caller) return turnAway(seeOther("/login"));
      if (!match) return turnAway({ status: 405 });
      const refused = refusal(state, caller, match.route);
      if (refused) return turnAway(refused);

      const sent = {
        request,
        text: raw.body.toString(),
        params: match.params,
        serverId: chosenServer(request),
      };
      try {
        return { reply: await match.route.handle({ world, state, ...caller, ...sent }), handled: true };
      } catch (error) {
        if (error instanceof ApiError) return { reply: error.reply, handled: true };
        throw error;
      }
    }

    const route = match?.route;
    return {
      route: route?.path,
      mutating: route !== undefined && route.method !== "GET" && !route.preflight,
      run,
    };
  };
}
