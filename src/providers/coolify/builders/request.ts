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

export const routeOf: (route: string) => Route = routeTable(table);

export interface Endpoint {
  /** A key of `routes.json`: `"METHOD /path"`. */
  route: string;
  /** The first version that has the route. */
  since?: string;
}

export const record = z.record(z.string(), z.unknown());
export const records = listOf(record);

/** Sends flat arguments to a route. Those that it does not know are left out, since Coolify refuses them. */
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
  // An empty object is an error to Coolify, where no body is none.
  const json = Object.keys(request.json ?? {}).length > 0 ? request.json : undefined;
  const reply = context.http.json({ ...request, query: Object.fromEntries(query), json }, shape);
  return keepNamesReadable(context, await (since ? needsVersion(since, route, reply) : reply));
}

/** The arguments that go into a route's path. */
export function pathArguments(route: string, args: JsonObject): JsonObject {
  return pick(args, Object.keys(routeOf(route).params ?? {}));
}

/** The arguments that go into a route's body. */
export function bodyArguments(route: string, args: JsonObject): JsonObject {
  const { body = {}, params = {} } = routeOf(route);
  return pick(
    args,
    Object.keys(body).filter((name) => !(name in params)),
  );
}

/** The rows of a value that should be a list of them. */
export function rowsIn(value: unknown): JsonObject[] {
  return records.catch([]).parse(value);
}
