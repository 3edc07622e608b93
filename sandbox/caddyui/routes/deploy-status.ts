import type { Reply } from "../../kit/exchange.ts";
import { hostsOf, parseRoutes } from "../caddy/inspect.ts";
import { mayManage } from "../http/access.ts";
import { type Context, pathId, type Route } from "../http/context.ts";
import { ApiError, ok } from "../http/replies.ts";
import { type Row, splitList } from "../model/rows.ts";
import { findServer } from "../model/world.ts";

/** These look at DNS and port 443 only: not at whether the row is enabled, pushed or working. */
export const deployStatusRoutes: Route[] = [
  {
    method: "GET",
    path: "/api/proxy-hosts/{id}/deploy-status",
    handle(context) {
      const host = find(context, context.state.proxyHosts);
      const fqdn = splitList(host.domains)[0];
      return report(context, host.server_id, host.ssl_enabled, fqdn, "host has no domain");
    },
  },
  {
    method: "GET",
    path: "/api/raw-routes/{id}/deploy-status",
    handle(context) {
      const fqdn = hostsOf(parseRoutes(find(context, context.state.rawRoutes).json_data))[0];
      return report(context, context.serverId, true, fqdn, "route has no host matcher");
    },
  },
];

function find<R extends Row>(context: Context, rows: R[]): R {
  const id = pathId(context);
  if (id === undefined) throw new ApiError(200, "bad id");
  const row = rows.find((candidate) => candidate.id === id);
  if (!row) throw new ApiError(404, "not found");
  if (!mayManage(context, row)) throw new ApiError(403, "forbidden");
  return row;
}

function report(
  { state }: Context,
  serverId: number,
  ssl_enabled: boolean,
  fqdn: string | undefined,
  errorIfUnnamed: string,
): Reply {
  const expected_ip = findServer(state, serverId)?.sim.publicIp ?? "";
  const { ips = [], proxied = false, untrusted = false } = state.dns[fqdn ?? ""] ?? {};
  const dns_ready = expected_ip && !proxied ? ips.includes(expected_ip) : ips.length > 0;
  return ok({
    fqdn: fqdn ?? "",
    expected_ip,
    resolved_ips: ips.length > 0 ? ips : null,
    ssl_enabled,
    proxied,
    dns_ready,
    dns_skipped: false,
    cert_ready: !ssl_enabled || (dns_ready && !untrusted),
    ...(!fqdn && { error: errorIfUnnamed }),
  });
}
