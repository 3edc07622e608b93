import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { listAt, valueAt } from "../../../provider-kit/caddy/json.ts";
import {
  isSameBackend,
  protectionsIn,
  rejectsRequests,
  servesContent,
} from "../../../provider-kit/caddy/protections.ts";
import {
  conditionsFor,
  type HandlerStep,
  isFinal,
  locationOf,
  matchesAllRequests,
  stepsOf,
} from "../../../provider-kit/caddy/routes.ts";
import { addressMatcherIn, asksForLogin, namedRoutesOf } from "../config/guards.ts";
import type { Site } from "../config/sites.ts";
import { coversPrefix, describePaths, mayOverlap, patternsFor, patternsOf } from "./paths.ts";
import { pathOf, routesAround, subroute, withInserted, withRemoved } from "./route-edits.ts";

/** Whether a step would answer or rewrite the prefix's requests. A redirect for only some of them stays in front. */
export function takesPrefix(step: HandlerStep, prefix: string): boolean {
  const answers = isFinal(step) || (servesContent(step) && locationOf(step.handler) === undefined);
  return (answers || step.handler.handler === "rewrite") && coversPrefix(patternsOf(step), prefix);
}

/** Adds the route as late as possible, just before the handler that takes its requests now, and so behind the guards. */
export function withPathRoute(site: Site, route: JsonObject, prefix: string, added: JsonObject): JsonObject {
  const steps = stepsOf(route, site.name, namedRoutesOf(site));
  const taker = steps.find((step) => takesPrefix(step, prefix));
  if (!taker) return withInserted(route, ["handle", listAt(route, "handle").length], subroute(added));

  const handler = pathOf(site, taker);
  const around = routesAround(handler);
  const forSomeRequests = around.find(
    (path) =>
      !matchesAllRequests(valueAt(route, path), site.name) &&
      !conditionsFor(valueAt(route, path), site.name).every(addressMatcherIn),
  );
  const startedByTaker = around
    .slice(-1)
    .find((path) => handler.at(-1) === 0 && listAt(route, ...path, "match").length === 0);
  const next = forSomeRequests ?? startedByTaker;

  // Caddy sorts rewrites before logins. Such a login moves up, so that the new route can be behind it and not rewritten.
  const later = steps.slice(steps.indexOf(taker));
  const login = later.find((step) => servesContent(step) || (asksForLogin(step) && step.always));
  const isMoved = login !== undefined && asksForLogin(login);
  const rest = isMoved ? withRemoved(route, pathOf(site, login)) : route;
  const routes = isMoved ? [{ handle: [login.handler] }, added] : [added];
  return next ? withInserted(rest, next, ...routes) : withInserted(rest, handler, subroute(...routes));
}

/** Finds what the prefix's requests no longer reach. Refuses if that is a login or another access check. */
export function bypassDangers(site: Site, route: JsonObject, prefix: string, proxy: JsonObject): string[] {
  const steps = stepsOf(route, site.name, namedRoutesOf(site));
  const skipped = steps
    .slice(steps.findIndex(({ handler }) => handler === proxy) + 1)
    .filter((step) => mayOverlap(patternsOf(step), patternsFor(prefix.toLowerCase())));
  const protections = protectionsIn(skipped.filter((step) => !servesContent(step)));
  const names = [...new Set(protections.map(({ name }) => name))].join(" and ");
  if (protections.some(({ controlsAccess }) => controlsAccess)) {
    throw new Problem(
      "unsupported",
      `A route for ${prefix} would bypass ${names} of ${site.id}, which runs after a rewrite or inside the route of another path. Put the rewrite in a handle block, or the rule in front of the route, and try again.`,
    );
  }
  const hidden = skipped.filter((step) => servesContent(step) && !coversPrefix(patternsOf(step), prefix));
  return [
    ...(names ? [`Requests for ${site.name}${prefix} no longer go through ${names}.`] : []),
    ...(hidden.length > 0 ? [`Takes over the requests for ${describePaths(hidden)}.`] : []),
  ];
}

/** A second path to a backend of the site gets around the rules that guard some of that backend's paths. */
export function secondPathDangers(site: Site, prefix: string, dial: string, stripsPrefix: boolean): string[] {
  const proxies = site.steps.filter(
    (step) => servesContent(step) && dialsOf(step.handler).some((other) => isSameBackend(other, dial)),
  );
  // Without stripping, a backend that already gets the prefix's requests gets nothing new.
  if (!stripsPrefix && proxies.some((step) => takesPrefix(step, prefix))) return [];
  const rules = site.steps.filter(
    (step) =>
      !servesContent(step) &&
      !coversPrefix(patternsOf(step), prefix) &&
      (asksForLogin(step) || rejectsRequests(step)) &&
      proxies.some((proxy) => mayOverlap(patternsOf(step), patternsOf(proxy))),
  );
  if (rules.length === 0) return [];
  return [
    `${site.name} guards ${describePaths(rules)} on ${dial}, and requests through ${prefix} may get around that.`,
  ];
}
