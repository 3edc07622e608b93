import { isRecord, type Reply } from "../../kit/exchange.ts";
import { adaptRawRoute } from "../caddy/adapt.ts";
import { readForm } from "../http/body.ts";
import type { Context, Route } from "../http/context.ts";
import { ok } from "../http/replies.ts";
import { probe } from "../model/probe.ts";
import { parseJson } from "../model/rows.ts";
import { findServer } from "../model/world.ts";

const HINTS = {
  refused: "Nothing listens on that port.",
  timeout: "A firewall may be in the way.",
  unresolvable: "That name is unknown where CaddyUI runs.",
};

/** Both take a form, and both report failure inside a 200. */
export const preflightRoutes: Route[] = [
  { method: "POST", path: "/api/proxy-hosts/test-upstream", preflight: true, handle: testUpstream },
  {
    method: "POST",
    path: "/api/raw-routes/validate",
    preflight: true,
    async handle(context) {
      const error = await routeProblem(context);
      return ok({ ok: !error, error });
    },
  },
];

async function testUpstream(context: Context): Promise<Reply> {
  const field = readForm(context);
  if (!field("host") || !field("port")) return ok({ ok: false, error: "host and port are required" });
  const scheme = field("scheme") === "https" ? "https" : "http";
  const {
    failure,
    status = 0,
    latency_ms,
    error,
  } = await probe(context.state, scheme, field("host"), field("port"));
  if (failure) return ok({ ok: false, latency_ms, error, hint: HINTS[failure] });
  return ok({ ok: status < 500, status, latency_ms, error });
}

async function routeProblem(context: Context): Promise<string | undefined> {
  const field = readForm(context);
  if (field("caddyfile_src")) {
    const adapted = await adaptRawRoute(findServer(context.state, context.serverId), field("caddyfile_src"));
    return "error" in adapted ? adapted.error : undefined;
  }
  if (!field("json_data")) return "json_data or caddyfile_src is required";

  const parsed = parseJson(field("json_data"));
  if (parsed === undefined) return "Invalid JSON: invalid character in the text";
  // Only the outline is checked, so an unknown handler passes.
  const routes = [parsed].flat();
  if (routes.length === 0 || !routes.every(isRecord)) return "expected a route object or an array of them";
  const allHandle = routes.every(({ handle }) => Array.isArray(handle) && handle.length > 0);
  return allHandle ? undefined : "each route needs a non-empty handle array";
}
