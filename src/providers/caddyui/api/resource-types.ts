import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn, stringsAt } from "../../../provider-kit/caddy/json.ts";
import { tryParse } from "../../../transport/reply.ts";

export const ROW = z.looseObject({ id: z.int() });
export type Row = z.infer<typeof ROW>;

/** One of the four types of row that CaddyUI stores for a Caddy server. */
export const resourceType = z.object({
  kind: z.enum(["proxy_host", "redirection", "raw_route", "certificate"]),
  noun: z.string(),
  path: z.string(),
  /** The type's name in the tools of CaddyUI-MCP. */
  alias: z.string(),
});
export type ResourceType = z.output<typeof resourceType>;

export const PROXY_HOST = {
  kind: "proxy_host",
  noun: "proxy host",
  path: "/api/v1/proxy-hosts",
  alias: "proxy_host",
} satisfies ResourceType;
export const REDIRECTION = {
  kind: "redirection",
  noun: "redirection",
  path: "/api/v1/redirection-hosts",
  alias: "redirection_host",
} satisfies ResourceType;
export const RAW_ROUTE = {
  kind: "raw_route",
  noun: "raw route",
  path: "/api/v1/raw-routes",
  alias: "raw_route",
} satisfies ResourceType;
export const CERTIFICATE = {
  kind: "certificate",
  noun: "certificate",
  path: "/api/v1/certificates",
  alias: "certificate",
} satisfies ResourceType;

/** The types whose rows become Caddy routes. */
export const ROUTE_TYPES = [PROXY_HOST, REDIRECTION, RAW_ROUTE];
export type RouteType = (typeof ROUTE_TYPES)[number];
export const RESOURCE_TYPES: ResourceType[] = [...ROUTE_TYPES, CERTIFICATE];

export function textOf(row: JsonObject, field: string): string {
  const value = row[field];
  return typeof value === "string" ? value : "";
}

/** CaddyUI splits its lists on commas, and on nothing else. */
export function listOf(row: JsonObject, field: string): string[] {
  return textOf(row, field)
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

/** The Caddy routes in a raw route; none if its text is not JSON. */
export function routesOf(row: JsonObject): unknown[] {
  return [tryParse(textOf(row, "json_data"), z.unknown()) ?? []].flat();
}

export function domainsOf({ kind }: ResourceType, row: JsonObject): string[] {
  const names =
    kind === "raw_route"
      ? objectsIn(routesOf(row))
          .filter(({ path }) => path.at(-2) === "match")
          .flatMap(({ fields }) => stringsAt(fields, "host"))
      : listOf(row, "domains");
  return [...new Set(names.map((name) => name.toLowerCase()))];
}

/** The backend addresses of a row, as CaddyUI passes them to Caddy. */
export function upstreamsOf({ kind }: ResourceType, row: JsonObject): string[] {
  if (kind === "raw_route") return objectsIn(routesOf(row)).flatMap(({ fields }) => dialsOf(fields));
  if (kind !== "proxy_host") return [];
  const extra = tryParse(textOf(row, "extra_upstreams"), z.array(z.string())) ?? [];
  return [`${textOf(row, "forward_host")}:${row.forward_port}`, ...extra];
}

export function nameOf(type: ResourceType, row: JsonObject): string {
  const fallback = `${type.noun} ${row.id ?? "without a name"}`;
  return textOf(row, "name") || textOf(row, "label") || domainsOf(type, row)[0] || fallback;
}
