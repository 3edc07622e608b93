import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn } from "../../../provider-kit/caddy/json.ts";
import { ANY_HOST, answers, namesOf } from "../../../provider-kit/caddy/routes.ts";
import { readLiveRoutes } from "../api/live-routes.ts";
import { loadedAddresses } from "../api/loaded.ts";
import { domainsOf, FAMILIES, type ResourceType, upstreamsOf } from "../api/resource-types.ts";
import { listRows } from "../api/rows.ts";
import type { Place } from "../api/servers.ts";

const MAX_NAMED = 5;

interface Known {
  family: ResourceType;
  row: JsonObject;
}

/** A sync replaces Caddy's routes, those that somebody added behind CaddyUI's back included. */
export async function strayDangers(context: Context, place: Place, rows: Known[]): Promise<string[]> {
  if (place.standing === "external" || place.standing === "orphaned") return [];
  const first = await findStrays(context, place, rows);
  if (first.strays.length === 0) return [];
  // A row that was made or deleted between the two reads looks like a stray, but only once.
  const listed = await listRows(context, FAMILIES, [place]);
  const { strays, sawRoutes } = await findStrays(context, place, [...rows, ...listed]);
  const lasting = strays.filter((stray) => first.strays.includes(stray)).sort();
  if (lasting.length === 0) return [];

  const more = lasting.length > MAX_NAMED ? ` and ${lasting.length - MAX_NAMED} more` : "";
  const named = lasting.slice(0, MAX_NAMED).join(", ") + more;
  return [
    sawRoutes
      ? `The sync drops what Caddy serves and no row explains, such as routes added to it directly: ${named}.`
      : `Caddy also proxies to ${named}, which no row that this token sees explains. The sync drops routes that were added to Caddy directly, and this token cannot tell those from other users' rows.`,
  ];
}

async function findStrays(context: Context, place: Place, rows: Known[]) {
  const dials = new Set(rows.flatMap(({ family, row }) => upstreamsOf(family, row)));
  const routes = await readLiveRoutes(context, place);
  if (!routes) {
    const loaded = (await loadedAddresses(context, place)) ?? [];
    return { strays: loaded.filter((dial) => !dials.has(dial)), sawRoutes: false };
  }
  const names = new Set(rows.flatMap(({ family, row }) => domainsOf(family, row)).map(withoutWww));
  return { strays: routes.flatMap((route) => describeStray(route, names, dials) ?? []), sawRoutes: true };
}

/** Leaves room for what CaddyUI builds from settings that its API hides: more backends, and a twin with www. */
function describeStray(route: unknown, names: Set<string>, dials: Set<string>): string | undefined {
  const hosts = namesOf(route).filter((name) => name !== ANY_HOST);
  const backends = objectsIn(route).flatMap(({ fields }) => (answers(fields) ? dialsOf(fields) : []));
  const unknown = hosts.filter((host) => !names.has(withoutWww(host)));
  if (unknown.length === 0 && (backends.length === 0 || backends.some((dial) => dials.has(dial))))
    return undefined;
  const subject = (unknown.length > 0 ? unknown : hosts).join(" ") || "any name";
  return backends.length > 0 ? `${subject} (${backends.join(" ")})` : subject;
}

function withoutWww(name: string): string {
  return name.replace(/^www\./, "");
}
