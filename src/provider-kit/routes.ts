import * as z from "zod";
import type { JsonObject } from "../core/result.ts";
import type { Method, Request, Scalar } from "../transport/types.ts";

type Schemas = Record<string, z.core.JSONSchema.JSONSchema>;

/** One entry of a provider's `routes.json`, which `npm run catalog:extract` writes. */
export interface Route {
  method: Method;
  path: string;
  surface?: string;
  params?: Schemas;
  query?: Schemas;
  body?: Schemas;
  required?: string[];
}

/** Looks routes up by the provider's OpenAPI operation id. */
export function routeTable(table: Record<string, unknown>): (id: string) => Route {
  return (id) => {
    const route = table[id];
    if (!isRoute(route)) throw new Error(`routes.json has no route "${id}"`);
    return route;
  };
}

function isRoute(value: unknown): value is Route {
  return typeof value === "object" && value !== null && "method" in value && "path" in value;
}

/** How an operation's arguments differ from its route's parameters. */
export interface ArgumentEdits {
  /** Parameters that callers do not pass. */
  omit?: string[];
  /** Arguments that replace parameters, or that the route lacks. Each is required unless it is `.optional()`. */
  set?: Record<string, z.ZodType>;
  /** Parameters that keep their type and take `{{generate}}` and secret references. */
  secret?: string[];
}

/** A route's parameters as flat arguments. They are built on first use, since a catalog has hundreds. */
export function argsOf(
  route: Route,
  { omit = [], set = {}, secret = [] }: ArgumentEdits = {},
): z.ZodType<JsonObject> {
  return z.lazy(() => {
    const parameters = Object.entries({ ...route.params, ...route.query, ...route.body })
      .filter(([name]) => !omit.includes(name))
      .map(([name, schema]): [string, z.ZodType] => {
        const type = z.fromJSONSchema(secret.includes(name) ? { ...schema, secret: true } : schema);
        return [name, route.required?.includes(name) ? type : type.optional()];
      });
    return z.strictObject({ ...Object.fromEntries(parameters), ...set });
  });
}

/** Splits flat arguments into path, query and body. Arguments that the route does not have are left out. */
export function requestOf(route: Route, args: JsonObject): Request {
  const given = (schemas: Schemas = {}) =>
    Object.keys(schemas).flatMap((name) => (args[name] === undefined ? [] : [[name, args[name]] as const]));
  const inQuery = (value: unknown) => [value].flat().filter(isScalar);
  return {
    method: route.method,
    path: route.path,
    surface: route.surface,
    params: Object.fromEntries(given(route.params).map(([name, value]) => [name, String(value)])),
    query: Object.fromEntries(given(route.query).map(([name, value]) => [name, inQuery(value)])),
    json: route.body && Object.fromEntries(given(route.body)),
  };
}

function isScalar(value: unknown): value is Scalar {
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean";
}
