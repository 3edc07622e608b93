import type { JsonObject } from "../../../core/result.ts";
import { fieldsAt, listAt, stringsAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { lostProtections, rejectsRequests, servesContent } from "../../../provider-kit/caddy/protections.ts";
import {
  ANY_HOST,
  conditionsFor,
  type HandlerStep,
  isResponder,
  matchesAllRequests,
  matchesHost,
  stepsOf,
  stepsThrough,
} from "../../../provider-kit/caddy/routes.ts";
import { hasTls, type Server, serversOf } from "./servers.ts";
import { handleFor } from "./site-edits.ts";
import { siteServing, sitesOn } from "./sites.ts";

/** A route for a new host name, which has yet to be placed in a list of routes. */
interface NewRoute {
  name: string;
  route: JsonObject;
  namedRoutes: JsonObject;
}

/**
 * Adds a site as a top-level route, or inside its wildcard's route if it would otherwise lose that route's protections.
 */
export function addSite(config: unknown, server: Server, name: string, handler: JsonObject): unknown {
  const route = { match: [{ host: [name] }], handle: handleFor(handler), terminal: true };
  const newRoute = { name, route, namedRoutes: fieldsAt(server.fields, "named_routes") };
  const routes = listAt(server.fields, "routes");
  const lostIn = (after: unknown[]) =>
    lostProtections(
      stepsThrough(routes, name, newRoute.namedRoutes),
      stepsThrough(after, name, newRoute.namedRoutes),
    );

  const narrower = sitesOn(server).findLast((site) => !site.shadowed && matchesHost(name, site.name));
  const first = positionIn(routes, newRoute);
  // A new wildcard goes after the more specific sites, which it would otherwise shadow.
  const position = Math.max(first, (narrower?.position ?? -1) + 1);
  const apart = routes.toSpliced(position, 0, route);
  const inside = lostIn(apart).length > 0 && mayNest(server, name) && placedInside(routes, first, newRoute);
  const chosen = inside && lostIn(inside).length < lostIn(apart).length ? inside : apart;
  const added = withValue(config, [...server.path, "routes"], chosen);

  // One host name makes automatic HTTPS switch the whole server to TLS, which would break its plain HTTP sites.
  const switches = !hasTls(server) && serversOf(added).some((now) => now.name === server.name && hasTls(now));
  if (!switches || sitesOn(server).length === 0) return added;
  const skip = [...server.path, "automatic_https", "skip"];
  return withValue(added, skip, [...stringsAt(config, ...skip), name]);
}

/**
 * Caddy gets no certificate for a name in a subroute. A wildcard's certificate covers the name, but a catch-all has
 * none.
 */
function mayNest(server: Server, name: string): boolean {
  const serving = siteServing(server, name);
  return serving !== undefined && (serving.name !== ANY_HOST || !hasTls(server));
}

/** Whether a handler would answer or rewrite requests meant for the new route. Blocking some of them is harmless. */
function interferes(step: HandlerStep): boolean {
  if (isResponder(step.handler)) return step.always || !rejectsRequests(step);
  return step.handler.handler === "rewrite" || step.handler.handler === "templates";
}

/**
 * The position before the first route that interferes, and so after the headers, logins and IP checks that precede it.
 */
function positionIn(routes: unknown[], { name, namedRoutes }: NewRoute): number {
  const first = routes.findIndex(
    (route) =>
      conditionsFor(route, name).some((set) => Object.keys(set).every((kind) => /^(path|file)/.test(kind))) &&
      (fieldsAt(route).terminal === true || stepsThrough([route], name, namedRoutes).some(interferes)),
  );
  return first < 0 ? routes.length : first;
}

/**
 * Inside a wildcard, also go before routes for only some requests, such as WebSockets: they lead to the wildcard's
 * backend.
 */
function positionWithin(routes: unknown[], newRoute: NewRoute): number {
  const { name, namedRoutes } = newRoute;
  const position = positionIn(routes, newRoute);
  const serving = routes.findIndex((route) => stepsThrough([route], name, namedRoutes).some(servesContent));
  return serving < 0 ? position : Math.min(position, serving);
}

/**
 * Nests the new route inside the route at `position`, after that route's middleware. Undefined if that is not possible.
 */
function placedInside(routes: unknown[], position: number, newRoute: NewRoute): unknown[] | undefined {
  const { name, route, namedRoutes } = newRoute;
  const outer = routes[position];
  if (outer === undefined || !matchesAllRequests(outer, name)) return undefined;

  const handlers = listAt(outer, "handle");
  const found = handlers.findIndex((one) => stepsOf({ handle: [one] }, name, namedRoutes).some(interferes));
  const at = found < 0 ? handlers.length : found;
  if (fieldsAt(handlers[at]).handler !== "subroute") {
    if (at === 0) return undefined;
    const handle = handlers.toSpliced(at, 0, { handler: "subroute", routes: [route] });
    return routes.with(position, withValue(outer, ["handle"], handle));
  }
  const inner = listAt(handlers[at], "routes");
  const within = positionWithin(inner, newRoute);
  const placed = placedInside(inner, within, newRoute) ?? inner.toSpliced(within, 0, route);
  return routes.with(position, withValue(outer, ["handle", at, "routes"], placed));
}
