import type { Server } from "../model/server.ts";
import { adaptCaddyfile } from "./caddyfile.ts";
import { allRoutes, dialsOf, handlersOf } from "./inspect.ts";
import type { CaddyLink } from "./link.ts";

const STOCK_HANDLERS = new Set(
  `acme_server authentication copy_response copy_response_headers encode error file_server headers intercept
  invoke log_append map metrics push request_body reverse_proxy rewrite static_response subroute templates
  tracing vars`.split(/\s+/),
);

/** Stands in for Caddy. Of all that a real one would refuse, it notices only an unknown handler. */
export function memoryCaddy(server: Server): CaddyLink {
  return {
    config: async () => ({ apps: { http: { servers: { srv0: { routes: server.sim.live.routes } } } } }),
    async load(pushed) {
      const unknown = handlersOf(allRoutes(pushed)).find(
        ({ handler }) => !STOCK_HANDLERS.has(String(handler)),
      );
      if (unknown) {
        throw new Error(
          `loading config: loading new config: unknown module: http.handlers.${unknown.handler}`,
        );
      }
    },
    adapt: async (text) => adaptCaddyfile(text),
    upstreams: async () =>
      [...new Set(dialsOf(allRoutes(server.sim.live)))].map((address) => ({
        address,
        num_requests: 0,
        fails: 0,
      })),
  };
}
