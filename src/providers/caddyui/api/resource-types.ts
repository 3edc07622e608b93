import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { objectsIn, stringsAt } from "../../../provider-kit/caddy/json.ts";
import { tryParse } from "../../../transport/reply.ts";

export const ROW = z.looseObject({ id: z.int() });
export type Row = z.infer<typeof ROW>;

/** One of the four things that CaddyUI stores for a Caddy server. */
export interface ResourceType {
  kind: "proxy_host" | "redirection" | "raw_route" | "certificate";
  noun: string;
  path: string;
  /** What the tools of CaddyUI-MCP call it. */
  alias: string;
}

export const PROXY_HOST: ResourceType = {
  kind: "proxy_host",
  noun: "proxy host",
  path: "/api/v1/proxy-hosts",
  alias: "proxy_host",
};
export const REDIRECTION: ResourceType = {
  kind: "redirection",
  noun: "redirection",
  path: "/api/v1/redirection-hosts",
  alias: "redirection_host",
};
export const RAW_ROUTE: ResourceType = {
  kind: "raw_route",
  noun: "raw route",
  path: "/api/v1/raw-routes",
  alias: "raw_route",
};
export const CERTIFICATE: ResourceType = {
  kind: "certificate",
  noun: "certificate",
  path: "/api/v1/certificates",
  alias: "certificate",
};

/** Those that answer requests. */
export const ROUTE_FAMILIES = [PROXY_HOST, REDIRECTION, RAW_ROUTE];
export const FAMILIES = [...ROUTE_FAMILIES, CERTIFICATE];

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

/** The addresses that Caddy dials for a row, as it is given them. */
export function upstreamsOf({ kind }: ResourceType, row: JsonObject): string[] {
  if (kind === "raw_route") return objectsIn(routesOf(row)).flatMap(({ fields }) => dialsOf(fields));
  if (kind !== "proxy_host") return [];
  const extra = tryParse(textOf(row, "extra_upstreams"), z.array(z.string())) ?? [];
  return [`${textOf(row, "forward_host")}:${row.forward_port}`, ...extra];
}

export function nameOf(family: ResourceType, row: JsonObject): string {
  const fallback = `${family.noun} ${row.id ?? "without a name"}`;
  return textOf(row, "name") || textOf(row, "label") || domainsOf(family, row)[0] || fallback;
}
