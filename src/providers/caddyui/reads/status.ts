import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { defineRead } from "../../../provider-api/operation.ts";
import { fetchJson } from "../api/client.ts";
import { readLiveUpstreams } from "../api/live-upstreams.ts";
import { PROXY_HOST, RAW_ROUTE, type ResourceType } from "../api/resource-types.ts";
import { idArgument, locateRow } from "../api/rows.ts";
import { chooseServer, readFleet, registeredServers, serverArgument } from "../api/servers.ts";
import { isOlder, readVersions } from "../api/version.ts";
import { describeRow } from "../resources/describe.ts";

const ONE_SERVER = z.strictObject({ server_id: serverArgument });

const getVersion = defineRead({
  id: "caddyui.get_version",
  summary: "Show CaddyUI's own version, and whether a newer one is out",
  keywords: "caddyui_version update upgrade release",
  method: "GET",
  path: "/api/version-check",
  args: z.strictObject({}),
  async run(context) {
    const { current, latest = "" } = await readVersions(context);
    // Before 2.20.2 CaddyUI's lookup has a bug, and can return a release older than the running one.
    if (isOlder(latest, current)) return { current, latest: null, has_update: null };
    return { current, latest: latest || null, has_update: isOlder(current, latest) ?? null };
  },
});

/** Builds a read that CaddyUI answers per server. The read covers the requested server, or all of them. */
function defineForServers<Body>(
  operation: { id: string; summary: string; keywords: string; path: string; lists?: boolean },
  shape: z.ZodType<Body>,
  present: (body: Body) => object[],
) {
  return defineRead({
    ...operation,
    method: "GET",
    args: ONE_SERVER,
    async run(context, { server_id }) {
      const fleet = await readFleet(context);
      const servers =
        fleet?.length && !server_id ? registeredServers(fleet) : [chooseServer(context, fleet, server_id)];
      const lists = servers.map(async ({ id, name }) => {
        const body = await fetchJson(context, { method: "GET", path: operation.path, serverId: id }, shape);
        return present(body).map((record) => ({ server_id: id, server: name, ...record }));
      });
      return (await Promise.all(lists)).flat();
    },
  });
}

const getCaddyVersion = defineForServers(
  {
    id: "caddyui.get_caddy_version",
    summary: "Show which version of Caddy each server runs, where CaddyUI knows it",
    keywords: "caddy_version release",
    path: "/api/caddy-version",
  },
  z.object({ version: z.string(), source: z.string().optional() }),
  ({ version, source }) => [
    version === "unknown"
      ? { version: null, note: "A standard Caddy build does not report its version, so this is normal." }
      : { version, source },
  ],
);

const getStats = defineForServers(
  {
    id: "caddyui.get_system_stats",
    summary: "Show load, memory and uptime of CaddyUI's machine, and each server's open requests",
    keywords: "system_stats cpu ram usage metrics",
    path: "/api/system-stats",
  },
  z.looseObject({}),
  // CaddyUI counts dead backends as healthy, so the field gets a more accurate name.
  ({ selected_server_id, selected_server_name, healthy_upstreams, ...stats }) => [
    { ...stats, upstreams_without_fails: healthy_upstreams },
  ],
);

const listHealth = defineForServers(
  {
    id: "caddyui.list_upstream_health",
    lists: true,
    summary: "Show for each proxy host whether its backend and its public address answer",
    keywords: "upstream_health down 502 bad gateway monitoring broken site",
    path: "/api/upstream-health",
  },
  z.array(z.looseObject({ status: z.string(), app_status: z.string().optional() })).nullable(),
  (hosts) => (hosts ?? []).map((host) => ({ health: healthOf(host), ...host })),
);

/** A dead backend has the status `ok` too, so only a request to the public name shows that one is up. */
function healthOf({ status, app_status }: { status: string; app_status?: string }): string {
  if (status === "disabled") return status;
  if (status === "error" || app_status === "down") return "down";
  if (app_status === "degraded") return app_status;
  return app_status === "ok" ? "up" : "unknown";
}

const listLoaded = defineRead({
  id: "caddyui.list_live_upstreams",
  summary: "List the backends in the config that a Caddy server is running now",
  keywords: "loaded active requests fails",
  method: "GET",
  path: "/api/caddy-upstreams",
  args: ONE_SERVER,
  run: async (context, { server_id }) =>
    readLiveUpstreams(context, chooseServer(context, await readFleet(context), server_id)),
});

function deployStatus(type: ResourceType) {
  const path = `${type.path.replace("/v1", "")}/{id}/deploy-status`;
  return defineRead({
    id: `caddyui.check_${type.kind}_deployment`,
    summary: `Check that public DNS and the certificate are ready for a ${type.noun}'s first domain`,
    keywords: "check_deploy_status propagation resolves https issued",
    method: "GET",
    path,
    args: z.strictObject({ id: idArgument(type), server_id: serverArgument }),
    async run(context, args) {
      const stored = await locateRow(context, type, args);
      const { error, ...found } = await fetchJson(
        context,
        { method: "GET", path, params: { id: stored.row.id }, serverId: stored.server.id },
        z.looseObject({ error: z.string().optional() }),
      );
      if (error) {
        throw new ProviderProblem(
          "upstream_error",
          `CaddyUI could not run the check: ${error}. The ${type.noun} needs a domain to look up.`,
        );
      }
      return {
        status: describeRow(stored).status,
        ...found,
        // Without TLS, CaddyUI reports the certificate as ready without checking it.
        cert_ready: found.ssl_enabled ? found.cert_ready : null,
        note: "This does not show that Caddy has the route; caddyui.sync_server does.",
      };
    },
  });
}

export const statusReads = [
  getVersion,
  getCaddyVersion,
  getStats,
  listHealth,
  listLoaded,
  deployStatus(PROXY_HOST),
  deployStatus(RAW_ROUTE),
];
