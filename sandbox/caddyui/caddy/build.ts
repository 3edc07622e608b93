import {
  extraUpstreams,
  onServer,
  type ProxyHost,
  type Redirection,
  type Row,
  splitList,
  upstreamAddress,
} from "../model/rows.ts";
import type { CaddyRoute, Pushed } from "../model/server.ts";
import { has } from "../model/version.ts";
import type { CaddyUiState } from "../model/world.ts";
import { parseRoutes } from "./inspect.ts";

type Handler = Record<string, unknown>;

/** Turns a server's enabled rows into Caddy routes. */
export function buildConfig(state: CaddyUiState, serverId: number): Pushed {
  const enabled = <R extends Row & { enabled: boolean }>(rows: R[]) =>
    onServer(rows, serverId).filter((row) => row.enabled);

  // Newest first: of two rows for one domain, the newer takes the traffic.
  const routes = [...enabled(state.proxyHosts), ...enabled(state.redirections)]
    .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at))
    .reverse()
    .map((row) => site(splitList(row.domains), "forward_host" in row ? proxy(state, row) : redirect(row)));

  const ownPorts: Pushed["ownPorts"] = {};
  for (const { json_data, listen } of enabled(state.rawRoutes)) {
    if (listen && has(state, "rawListen")) {
      ownPorts[listen] = [...(ownPorts[listen] ?? []), ...parseRoutes(json_data)];
    } else routes.push(...parseRoutes(json_data));
  }
  return { routes, ownPorts, certificates: structuredClone(onServer(state.certificates, serverId)) };
}

function site(host: string[], routes: CaddyRoute[]): CaddyRoute {
  return { match: [{ host }], handle: [{ handler: "subroute", routes }], terminal: true };
}

function proxy(state: CaddyUiState, host: ProxyHost): CaddyRoute[] {
  if (host.maintenance_mode)
    return [{ handle: [answer(503, host.maintenance_msg || "Down for maintenance")] }];

  const from = (list: string) => ({ remote_ip: { ranges: splitList(list) } });
  const refuse = (matcher: unknown) => ({ match: [matcher], handle: [answer(403, "Forbidden")] });
  const asksForLogin = host.basicauth_enabled && host.sim.basicAuthUsers?.length && has(state, "basicAuth");
  const login = { handler: "authentication", providers: { http_basic: { accounts: [] } } };
  return [
    ...(host.ip_blocklist ? [refuse(from(host.ip_blocklist))] : []),
    ...(host.access_list ? [refuse({ not: [from(host.access_list)] })] : []),
    { handle: [...(asksForLogin ? [login] : []), reverseProxy(host)] },
  ];
}

/** Never an active health check: with one, a real Caddy would dial the upstream unasked. */
function reverseProxy(host: ProxyHost): Handler {
  const upstreams = [upstreamAddress(host), ...extraUpstreams(host)].map((dial) => ({ dial }));
  const policy = host.sticky_sessions ? "cookie" : host.lb_policy || "round_robin";
  return {
    handler: "reverse_proxy",
    upstreams,
    ...(upstreams.length > 1 && { load_balancing: { selection_policy: { policy } } }),
    ...(host.forward_scheme === "https" && {
      transport: { protocol: "http", tls: { insecure_skip_verify: true } },
    }),
  };
}

function redirect(row: Redirection): CaddyRoute[] {
  const scheme = row.forward_scheme === "auto" ? "{http.request.scheme}" : row.forward_scheme;
  const target = `${scheme}://${row.forward_domain}${row.preserve_path ? "{http.request.uri}" : ""}`;
  const headers = { Location: [target] };
  return [{ handle: [{ handler: "static_response", status_code: row.forward_http_code, headers }] }];
}

function answer(status_code: number, body: string): Handler {
  return { handler: "static_response", status_code, body };
}
