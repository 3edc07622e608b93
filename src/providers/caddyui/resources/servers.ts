import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { maskPatterns } from "../../../redact/patterns.ts";
import { RESOURCE_TYPES } from "../api/resource-types.ts";
import { isId, listRows } from "../api/rows.ts";
import { type Fleet, readFleet, serverById } from "../api/servers.ts";
import { describeRow } from "./describe.ts";

function describeServer(fleet: Fleet, id: number, rows: Resource[]): Resource {
  const { name, standing, adminUrl } = serverById(fleet, id);
  const server = fleet?.find((candidate) => candidate.id === id);
  const own = rows.filter(({ details }) => details.server_id === id);
  const counts = RESOURCE_TYPES.map(({ kind }) => [
    `${kind}s`,
    own.filter((row) => row.kind === kind).length,
  ]);
  const { hostname: adminHost, port } = URL.parse(adminUrl ?? "") ?? {};
  return {
    kind: "caddy_server",
    id: String(id),
    name,
    status: server?.status ?? standing,
    domains: [],
    addresses: adminHost ? [adminHost] : [],
    labels: Object.fromEntries((server?.tags ?? []).map((tag) => [tag, ""])),
    links: own.map((row) => ({ relation: row.kind, kind: row.kind, id: row.id, name: row.name })),
    details: {
      type: server?.type,
      admin_url: adminUrl && maskPatterns(adminUrl),
      version: server?.version || undefined,
      last_contact_at: server?.last_contact_at ?? undefined,
      ...Object.fromEntries(counts),
    },
    wiring: { adminPort: Number(port) || undefined },
  };
}

/** The registered servers, then the deleted ones that these rows still belong to. */
export function describeFleet(fleet: Fleet, rows: Resource[]): Resource[] {
  const ids = [...(fleet ?? []).map(({ id }) => id), ...rows.map(({ details }) => Number(details.server_id))];
  return [...new Set(ids)].map((id) => describeServer(fleet, id, rows));
}

/** CaddyUI hides the admin URL from tokens that are not an admin's. Before 2.20.2 it hides the whole server list. */
export function partialNote(fleet: Fleet): string | undefined {
  if (fleet?.every(({ admin_url }) => admin_url !== undefined)) return undefined;
  const rows = "The token does not seem to be an admin's, so other users' rows may be missing.";
  return fleet
    ? rows
    : `The server list could not be read, so any server may be external or deleted. ${rows}`;
}

async function readServer(context: Context, id: string) {
  const missing = new Problem(
    "not_found",
    `There is no Caddy server "${id}". caddyui.list_servers lists them.`,
  );
  if (!isId(id)) throw missing;
  const fleet = await readFleet(context);
  const server = serverById(fleet, Number(id));
  const rows = (await listRows(context, RESOURCE_TYPES, [server])).map(describeRow);
  if (server.standing === "orphaned" && rows.length === 0) throw missing;
  return {
    resource: describeServer(fleet, server.id, rows),
    full: fleet?.find((each) => each.id === server.id) ?? { id: server.id },
    note:
      server.standing === "orphaned"
        ? "This server has been deleted; only its rows are left."
        : partialNote(fleet),
  };
}

export const serverKind: ResourceKind = {
  kind: "caddy_server",
  columns: ["name", "status", "type", "proxy_hosts"],
  operations: { list: "caddyui.list_servers", read: "caddyui.list_servers" },
  async list(context) {
    const [fleet, ...lists] = await Promise.all([
      readFleet(context),
      ...RESOURCE_TYPES.map(({ kind }) => context.list(kind)),
    ]);
    return describeFleet(fleet, lists.flat());
  },
  read: readServer,
};
