import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import {
  accessChecksBefore,
  describeBypass,
  isSameBackend,
  protectionsIn,
} from "../../../provider-kit/caddy/protections.ts";
import { matchesHost, stepsThrough } from "../../../provider-kit/caddy/routes.ts";
import {
  CERTIFICATE,
  domainsOf,
  PROXY_HOST,
  RAW_ROUTE,
  type ResourceType,
  routesOf,
  upstreamsOf,
} from "../api/resource-types.ts";
import { type LocatedRow, refOf } from "../api/rows.ts";
import type { RowEdit } from "./rules.ts";

/** The fields of a proxy host that decide who gets in. */
const ACCESS_CHECKS: Record<string, string> = {
  basicauth_enabled: "the login",
  access_list: "the allow-list",
  ip_blocklist: "the block-list",
  client_auth_ca_files: "client certificates",
};

function accessChecksOf(row: JsonObject): string[] {
  return Object.entries(ACCESS_CHECKS).flatMap(([field, name]) => (row[field] ? [name] : []));
}

/** The ways in which a row would let requests bypass the protections of another row. */
export function bypassDangers(context: Context, { type, before, after, others }: RowEdit): string[] {
  if (!after.enabled) return [];
  const oldDomains = before?.enabled ? domainsOf(type, before) : [];
  const domains = domainsOf(type, after);
  const newDomains = domains.filter((domain) => !oldDomains.includes(domain));
  const serving = others.filter((other) => other.type !== CERTIFICATE && other.row.enabled);

  const known = before?.enabled ? upstreamsOf(type, before) : [];
  const isOpen = type === PROXY_HOST && accessChecksOf(after).length === 0;
  const dials = isOpen ? upstreamsOf(type, after).filter((dial) => !known.includes(dial)) : [];
  return [
    ...newDomains.flatMap((domain) => serving.flatMap((other) => overlapDangers(context, domain, other))),
    ...dials.flatMap((dial) => {
      const routeChecks = serving.flatMap(({ type, row }) => accessChecksPerRoute(dial, type, row));
      const isProtected = routeChecks.length > 0 && routeChecks.every((checks) => checks.length > 0);
      return isProtected ? [describeBypass(dial, routeChecks.flat(), domains.join(", "))] : [];
    }),
  ];
}

/**
 * Each row is a separate route and the first match takes the request, so a row inherits no protection from a wildcard.
 */
function overlapDangers(context: Context, domain: string, other: LocatedRow): string[] {
  const ref = refOf(context, other);
  const names = domainsOf(other.type, other.row).filter((name) => name !== domain);
  const narrower = names.filter((name) => matchesHost(domain, name));
  if (narrower.length > 0)
    return [
      `${domain} may take the requests for ${narrower.join(", ")} from ${ref}, bypassing its protections.`,
    ];

  const protections =
    other.type === RAW_ROUTE
      ? protectionsIn(stepsThrough(routesOf(other.row), domain)).map(({ name }) => name)
      : accessChecksOf(other.row);
  if (!names.some((name) => matchesHost(name, domain))) return [];
  if (protections.length > 0)
    return [`Requests for ${domain} no longer go through ${protections.join(" and ")} of ${ref}.`];
  return other.type === PROXY_HOST
    ? [
        `${domain} leaves the wildcard ${ref}, and so loses any forward auth or rate limit there. The API does not show those settings.`,
      ]
    : [];
}

/** For each of a row's routes to a backend, the access checks in front of that backend. */
function accessChecksPerRoute(dial: string, type: ResourceType, row: JsonObject): string[][] {
  if (!upstreamsOf(type, row).some((other) => isSameBackend(other, dial))) return [];
  if (type !== RAW_ROUTE) return [accessChecksOf(row)];
  return domainsOf(type, row).flatMap((name) => {
    const checks = accessChecksBefore(dial, stepsThrough(routesOf(row), name));
    return checks ? [checks] : [];
  });
}
