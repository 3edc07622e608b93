import type { Reply } from "../../kit/exchange.ts";
import { listed } from "../http/access.ts";
import type { Context, Route } from "../http/context.ts";
import { ok } from "../http/replies.ts";
import { upstreamAddress } from "../model/rows.ts";
import { has, rank, versionLabel } from "../model/version.ts";
import { findServer } from "../model/world.ts";

/** What the faulty lookup of old versions finds: a release older than the one running. */
const STALE_LATEST = "v2.9.9";

export const instanceRoutes: Route[] = [
  { method: "GET", path: "/api/version-check", handle: versionCheck },
  { method: "GET", path: "/api/caddy-version", handle: caddyVersion },
  { method: "GET", path: "/api/search", handle: search },
];

function versionCheck({ state }: Context): Reply {
  const latest = state.latest && !has(state, "correctLatest") ? STALE_LATEST : state.latest;
  const has_update = latest !== "" && rank(latest) > rank(state.version);
  return ok({ current: versionLabel(state.version), latest, has_update });
}

/** Stock Caddy has no version route, so a healthy server and a dead one look the same. */
function caddyVersion({ state, serverId }: Context): Reply {
  const server = findServer(state, serverId);
  if (!server) return ok({ version: "unknown", error: "server not found" });
  const named = { server_id: server.id, server_name: server.name };
  if (server.version) return ok({ version: server.version, ...named, source: "saved" });
  return ok({ version: "unknown", ...named, error: "caddy version unavailable" });
}

/** The query is never read. */
function search(context: Context): Reply {
  const { proxyHosts, redirections, rawRoutes, certificates } = context.state;
  const hit = (type: string, folder: string, id: number, label: string, sub: string) => {
    return { type, id, label, sub, url: `/${folder}/${id}/edit` };
  };
  const results = [
    ...listed(context, proxyHosts).map((row) =>
      hit("proxy", "proxy-hosts", row.id, row.domains, upstreamAddress(row)),
    ),
    ...listed(context, redirections).map((row) =>
      hit("redirect", "redirection-hosts", row.id, row.domains, row.forward_domain),
    ),
    ...listed(context, rawRoutes).map((row) => hit("raw", "raw-routes", row.id, row.label, "")),
    ...listed(context, certificates).map((row) => hit("cert", "certificates", row.id, row.name, row.domains)),
  ];
  return ok({ results });
}
