import type { Reply } from "../../kit/exchange.ts";
import { type CaddyUpstream, linkTo, reasonOf } from "../caddy/link.ts";
import { listed } from "../http/access.ts";
import type { Context, Route } from "../http/context.ts";
import { ok } from "../http/replies.ts";
import { probe } from "../model/probe.ts";
import { type ProxyHost, upstreamAddress } from "../model/rows.ts";
import { type CaddyUiState, findServer } from "../model/world.ts";

type Known = CaddyUpstream & { healthy: boolean };

const MACHINE = {
  host_scope: "caddyui",
  uptime: "3d 4h 5m",
  load1: "0.21",
  load5: "0.18",
  load15: "0.12",
  mem_total_mb: 3900,
  mem_used_mb: 1170,
  mem_pct: 30,
};

export const healthRoutes: Route[] = [
  { method: "GET", path: "/api/caddy-upstreams", handle: async (context) => ok(await askCaddy(context)) },
  { method: "GET", path: "/api/system-stats", adminOnly: true, handle: systemStats },
  { method: "GET", path: "/api/upstream-health", handle: upstreamHealth },
];

/** Healthy means only that Caddy has counted no failure, which is so for a dead backend too. */
async function askCaddy({
  state,
  serverId,
}: Context): Promise<{ upstreams: Known[] | null; error?: string }> {
  try {
    const upstreams = (await linkTo(findServer(state, serverId)).upstreams()).map((upstream) => {
      const fails = state.upstreams[upstream.address]?.fails ?? upstream.fails;
      return { ...upstream, fails, healthy: fails === 0 };
    });
    return { upstreams };
  } catch (error) {
    return { upstreams: null, error: reasonOf(error) };
  }
}

async function systemStats(context: Context): Promise<Reply> {
  const server = findServer(context.state, context.serverId);
  if (!server) return ok(MACHINE);
  const named = { ...MACHINE, selected_server_id: server.id, selected_server_name: server.name };
  const { upstreams, error } = await askCaddy(context);
  if (!upstreams) return ok({ ...named, caddy_error: error });
  return ok({
    ...named,
    active_requests: upstreams.reduce((sum, upstream) => sum + upstream.num_requests, 0),
    healthy_upstreams: upstreams.filter((upstream) => upstream.healthy).length,
    total_upstreams: upstreams.length,
  });
}

async function upstreamHealth(context: Context): Promise<Reply> {
  const { state } = context;
  const known = (await askCaddy(context)).upstreams ?? [];
  const entries = listed(context, state.proxyHosts)
    .reverse()
    .map(async (host) => ({
      id: host.id,
      domains: host.domains,
      latency_ms: 0,
      ...(await judge(state, host, known)),
      ...host.sim.app,
    }));
  return ok(await Promise.all(entries));
}

async function judge(state: CaddyUiState, host: ProxyHost, known: Known[]) {
  if (!host.enabled) return { status: "disabled" };
  if (host.sim.monitoringOff) return { status: "off" };
  const seen = known.find(({ address }) => address === upstreamAddress(host));
  if (seen)
    return seen.healthy ? { status: "ok" } : { status: "error", error: `${seen.fails} recent failures` };

  const port = String(host.forward_port);
  const { failure, latency_ms, error } = await probe(state, host.forward_scheme, host.forward_host, port);
  if (!failure) return { status: "ok", latency_ms };
  return { status: failure === "unresolvable" ? "unknown" : "error", latency_ms, error };
}
