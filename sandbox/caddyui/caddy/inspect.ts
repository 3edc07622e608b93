import { isRecord } from "../../kit/exchange.ts";
import { parseJson } from "../model/rows.ts";
import type { CaddyRoute, Pushed } from "../model/server.ts";

/** The routes in a raw route's `json_data`; none if it does not parse. */
export function parseRoutes(json: string): CaddyRoute[] {
  return [parseJson(json)].flat().filter(isRecord);
}

export function allRoutes({ routes, ownPorts }: Pushed): CaddyRoute[] {
  return [...routes, ...Object.values(ownPorts).flat()];
}

/** The names that these routes match at their top level. */
export function hostsOf(routes: CaddyRoute[]): string[] {
  return routes
    .flatMap((route) => records(route.match))
    .flatMap((matcher) => matcher.host)
    .filter((name) => typeof name === "string");
}

/** Every handler, those within subroutes included. */
export function handlersOf(routes: CaddyRoute[]): Record<string, unknown>[] {
  return routes
    .flatMap((route) => records(route.handle))
    .flatMap((handler) => [handler, ...handlersOf(records(handler.routes))]);
}

export function dialsOf(routes: CaddyRoute[]): string[] {
  return handlersOf(routes)
    .flatMap((handler) => records(handler.upstreams))
    .map((upstream) => upstream.dial)
    .filter((dial) => typeof dial === "string");
}

export function records(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

/** The object at a path of keys, or an empty one. */
export function objectAt(value: unknown, ...keys: string[]): Record<string, unknown> {
  const found = keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
  return isRecord(found) ? found : {};
}
