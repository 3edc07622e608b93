import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import {
  admissionTo,
  isSameBackend,
  opensAround,
  protectionsIn,
} from "../../../provider-kit/caddy/protections.ts";
import { covers, stepsThrough } from "../../../provider-kit/caddy/routes.ts";
import {
  CERTIFICATE,
  domainsOf,
  PROXY_HOST,
  RAW_ROUTE,
  type ResourceType,
  routesOf,
  upstreamsOf,
} from "../api/resource-types.ts";
import { refOf, type Stored } from "../api/rows.ts";
import type { Edit } from "./rules.ts";

/** The fields of a proxy host that decide who gets in. */
const ADMISSION: Record<string, string> = {
  basicauth_enabled: "the login",
  access_list: "the allow-list",
  ip_blocklist: "the block-list",
  client_auth_ca_files: "client certificates",
};

function admissionOf(row: JsonObject): string[] {
  return Object.entries(ADMISSION).flatMap(([field, name]) => (row[field] ? [name] : []));
}

/** How a row would let requests get around what protects another one. */
export function bypassDangers(context: Context, { family, before, after, others }: Edit): string[] {
  if (!after.enabled) return [];
  const held = before?.enabled ? domainsOf(family, before) : [];
  const domains = domainsOf(family, after);
  const arriving = domains.filter((domain) => !held.includes(domain));
  const serving = others.filter((other) => other.family !== CERTIFICATE && other.row.enabled);

  const known = before?.enabled ? upstreamsOf(family, before) : [];
  const isOpen = family === PROXY_HOST && admissionOf(after).length === 0;
  const dials = isOpen ? upstreamsOf(family, after).filter((dial) => !known.includes(dial)) : [];
  return [
    ...arriving.flatMap((domain) => serving.flatMap((other) => overlapDangers(context, domain, other))),
    ...dials.flatMap((dial) => {
      const doors = serving.flatMap(({ family, row }) => doorsTo(dial, family, row));
      const isShut = doors.length > 0 && doors.every((checks) => checks.length > 0);
      return isShut ? [opensAround(dial, doors.flat(), domains.join(", "))] : [];
    }),
  ];
}

/** Each row is a route of its own, and the first that fits takes the request. So a row inherits nothing. */
function overlapDangers(context: Context, domain: string, other: Stored): string[] {
  const ref = refOf(context, other);
  const names = domainsOf(other.family, other.row).filter((name) => name !== domain);
  const narrower = names.filter((name) => covers(domain, name));
  if (narrower.length > 0)
    return [
      `${domain} may take the requests for ${narrower.join(", ")} from ${ref}, and from what protects it.`,
    ];

  const protections =
    other.family === RAW_ROUTE
      ? protectionsIn(stepsThrough(routesOf(other.row), domain)).map(({ name }) => name)
      : admissionOf(other.row);
  if (!names.some((name) => covers(name, domain))) return [];
  if (protections.length > 0)
    return [`Requests for ${domain} no longer go through ${protections.join(" and ")} of ${ref}.`];
  return other.family === PROXY_HOST
    ? [
        `${domain} leaves the wildcard ${ref}, and any forward auth or rate limit there, which the API does not show.`,
      ]
    : [];
}

/** For each way in which a row leads to a backend, what stands in it. */
function doorsTo(dial: string, family: ResourceType, row: JsonObject): string[][] {
  if (!upstreamsOf(family, row).some((other) => isSameBackend(other, dial))) return [];
  if (family !== RAW_ROUTE) return [admissionOf(row)];
  return domainsOf(family, row).flatMap((name) => {
    const checks = admissionTo(dial, stepsThrough(routesOf(row), name));
    return checks ? [checks] : [];
  });
}
