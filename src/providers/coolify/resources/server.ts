import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { reachableAddress } from "../api/addresses.ts";
import { listServers, readServer, type Server } from "../api/servers.ts";

/** The dashboard and API, the dashboard's live updates, and its terminal. */
const ADMIN_INTERFACE = { name: "Coolify", ports: [8000, 6001, 6002] };

function conditionOf({ settings, proxy }: Server): { status: string; note?: string } {
  if (!settings.is_reachable) {
    const note = "Coolify cannot reach this server over SSH, so the status of everything on it is stale.";
    return { status: "unreachable", note };
  }
  if (!settings.is_usable) {
    return { status: "unusable", note: "Coolify reaches this server but cannot use it. Validate it again." };
  }
  if (settings.is_build_server || proxy?.type?.toUpperCase() === "NONE") return { status: "reachable" };
  // The list of servers omits the proxy.
  if (!proxy?.status) return { status: "reachable:proxy_unchecked" };
  if (proxy.status === "running") return { status: "reachable" };
  return {
    status: `degraded:proxy_${proxy.status}`,
    note: "The proxy is not running, so no domain on this server answers. Start the proxy in Coolify.",
  };
}

function describeServer(context: Context, row: Server): Resource {
  return {
    kind: "coolify_server",
    id: row.uuid,
    name: row.name,
    status: conditionOf(row).status,
    domains: [],
    addresses: [reachableAddress(context, row.ip)],
    links: [],
    details: {
      proxy: row.proxy?.type?.toLowerCase(),
      proxy_status: row.proxy?.status ?? undefined,
      timezone: row.settings.server_timezone || undefined,
    },
    wiring: {
      containerLabels: { required: { "coolify.proxy": "true" }, ifPresent: {}, repeats: true },
      sshPort: row.port || undefined,
      adminInterface: row.is_coolify_host ? ADMIN_INTERFACE : undefined,
    },
  };
}

export const serverKind: ResourceKind = {
  kind: "coolify_server",
  operations: { list: "coolify.list_servers", read: "coolify.get_server" },
  list: async (context) => (await listServers(context)).map((row) => describeServer(context, row)),
  async read(context, id) {
    const full = await readServer(context, id);
    return { resource: describeServer(context, full), full, note: conditionOf(full).note };
  },
};
