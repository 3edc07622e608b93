import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { type Route, requestOf, routeTable } from "../../../provider-kit/routes.ts";
import { checkedId } from "../api/ids.ts";
import { keepNamesReadable } from "../api/public-names.ts";
import { listOf } from "../api/shapes.ts";
import { needsVersion } from "../api/version.ts";
import table from "../routes.json" with { type: "json" };

/** A key of `routes.json`: `"METHOD /path"`. */
export type RouteKey = keyof typeof table;
export const routeKey = z.custom<RouteKey>((key) => typeof key === "string" && Object.hasOwn(table, key));

export const routeOf: (route: RouteKey) => Route = routeTable(table);

export interface Endpoint {
  route: RouteKey;
  /** The first version that has the route. */
  since?: string;
}

export const record = z.record(z.string(), z.unknown());
export const records = listOf(record);

/** Sends flat arguments to a route. Arguments that the route lacks are left out, since Coolify would refuse them. */
export async function callRoute<Reply>(
  context: Context,
  { route, since }: Endpoint,
  args: JsonObject,
  shape: z.ZodType<Reply>,
): Promise<Reply> {
  const request = requestOf(routeOf(route), args);
  for (const [name, id] of Object.entries(request.params ?? {})) checkedId(`record at {${name}}`, String(id));
  // Old versions read the word "false" as true.
  const query = Object.entries(request.query ?? {}).map(([name, values]) => [
    name,
    [values].flat().map((value) => (typeof value === "boolean" ? Number(value) : value)),
  ]);
  // Coolify refuses an empty object, but accepts a request without a body.
  const json = Object.keys(request.json ?? {}).length > 0 ? request.json : undefined;
  const reply = context.http.json({ ...request, query: Object.fromEntries(query), json }, shape);
  return keepNamesReadable(context, await (since ? needsVersion(since, route, reply) : reply));
}

/** The arguments that go into a route's path. */
export function pathArguments(route: RouteKey, args: JsonObject): JsonObject {
  return pick(args, Object.keys(routeOf(route).params ?? {}));
}

/** The arguments that go into a route's body. */
export function bodyArguments(route: RouteKey, args: JsonObject): JsonObject {
  const { body = {}, params = {} } = routeOf(route);
  return pick(
    args,
    Object.keys(body).filter((name) => !(name in params)),
  );
}

/** A row's text field as an optional argument, which must be left out if Coolify has null. */
export function optionalText(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** The value as a list of rows, or an empty list if it is anything else. */
export function rowsIn(value: unknown): JsonObject[] {
  return records.catch([]).parse(value);
}
