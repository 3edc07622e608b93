import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn } from "../../../provider-kit/caddy/json.ts";
import { ANY_HOST, isResponder, namesOf } from "../../../provider-kit/caddy/routes.ts";
import { readLiveRoutes } from "../api/live-routes.ts";
import { readLiveAddresses } from "../api/live-upstreams.ts";
import { domainsOf, RESOURCE_TYPES, type ResourceType, upstreamsOf } from "../api/resource-types.ts";
import { listRows } from "../api/rows.ts";
import type { CaddyServer } from "../api/servers.ts";

const MAX_NAMED = 5;

interface KnownRow {
  type: ResourceType;
  row: JsonObject;
}

/** A sync replaces all of Caddy's routes, including those that somebody added to Caddy directly. */
export async function unmanagedRouteDangers(
  context: Context,
  server: CaddyServer,
  rows: KnownRow[],
): Promise<string[]> {
  if (server.standing === "external" || server.standing === "orphaned") return [];
  const first = await findUnmanagedRoutes(context, server, rows);
  if (first.unmanaged.length === 0) return [];
  // A row created or deleted between the two reads looks like an unmanaged route, so read again to confirm.
  const listed = await listRows(context, RESOURCE_TYPES, [server]);
  const { unmanaged, sawRoutes } = await findUnmanagedRoutes(context, server, [...rows, ...listed]);
  const lasting = unmanaged.filter((route) => first.unmanaged.includes(route)).sort();
  if (lasting.length === 0) return [];

  const more = lasting.length > MAX_NAMED ? ` and ${lasting.length - MAX_NAMED} more` : "";
  const named = lasting.slice(0, MAX_NAMED).join(", ") + more;
  return [
    sawRoutes
      ? `The sync drops routes that Caddy serves but CaddyUI has no row for, such as those added directly: ${named}.`
      : `Caddy also proxies to ${named}, for which this token sees no row. The sync drops routes that were added to Caddy directly, and this token cannot distinguish those from other users' rows.`,
  ];
}

async function findUnmanagedRoutes(context: Context, server: CaddyServer, rows: KnownRow[]) {
  const dials = new Set(rows.flatMap(({ type, row }) => upstreamsOf(type, row)));
  const routes = await readLiveRoutes(context, server);
  if (!routes) {
    const loaded = (await readLiveAddresses(context, server)) ?? [];
    return { unmanaged: loaded.filter((dial) => !dials.has(dial)), sawRoutes: false };
  }
  const names = new Set(rows.flatMap(({ type, row }) => domainsOf(type, row)).map(withoutWww));
  return {
    unmanaged: routes.flatMap((route) => describeIfUnmanaged(route, names, dials) ?? []),
    sawRoutes: true,
  };
}

/** Allows for what CaddyUI generates from settings that its API hides: extra backends, and a www variant of a domain. */
function describeIfUnmanaged(route: unknown, names: Set<string>, dials: Set<string>): string | undefined {
  const hosts = namesOf(route).filter((name) => name !== ANY_HOST);
  const backends = objectsIn(route).flatMap(({ fields }) => (isResponder(fields) ? dialsOf(fields) : []));
  const unknown = hosts.filter((host) => !names.has(withoutWww(host)));
  if (unknown.length === 0 && (backends.length === 0 || backends.some((dial) => dials.has(dial))))
    return undefined;
  const subject = (unknown.length > 0 ? unknown : hosts).join(" ") || "any name";
  return backends.length > 0 ? `${subject} (${backends.join(" ")})` : subject;
}

function withoutWww(name: string): string {
  return name.replace(/^www\./, "");
}
