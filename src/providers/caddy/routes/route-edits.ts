import { isDeepStrictEqual as same } from "node:util";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { fieldsAt, listAt, type Path, valueAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { type HandlerStep, mayRespond, stepsThrough } from "../../../provider-kit/caddy/routes.ts";
import { allowedBy, asksForLogin, isMaintenancePage, namesInside } from "../config/guards.ts";
import { rewriteSite } from "../config/site-edits.ts";
import { type Site, sitesOn } from "../config/sites.ts";

/** The site that a call changes. */
export interface SiteTarget {
  config: unknown;
  site: Site;
  /** Also change the other names of the site's route. */
  allNames: boolean;
}

/** The order in which guards run: a refused address gets no maintenance page, and a closed site asks for no password. */
const GUARD_ORDER = ["allow_list", "maintenance", "login"] as const;
export type GuardKind = (typeof GUARD_ORDER)[number];

/** The other sites on the same route. */
export function otherNamesOf(site: Site): Site[] {
  return sitesOn(site.server).filter(
    (other) => other.route === site.route && other.name !== site.name && !other.shadowed,
  );
}

export function changedSitesOf({ site, allNames }: SiteTarget): Site[] {
  return allNames ? [site, ...otherNamesOf(site)] : [site];
}

/** Edits a site's route. Unless all its names change, the site gets a route of its own. */
export function editRoute(
  { config, site, allNames }: SiteTarget,
  edit: (route: JsonObject) => JsonObject,
): unknown {
  const edited = edit(site.route);
  if (same(edited, site.route)) return config;
  return allNames ? withValue(config, site.path, edited) : rewriteSite(config, site, edit);
}

export function subroute(...routes: JsonObject[]): JsonObject {
  return { handler: "subroute", routes };
}

/** Adds a guard in front of everything in a site's route, apart from the guards that run before its kind. */
export function withGuard(site: Site, route: JsonObject, kind: GuardKind, guard: JsonObject): JsonObject {
  if (valueAt(route, ["handle", 0, "handler"]) !== "subroute")
    return withInserted(route, ["handle", 0], subroute(guard));

  const runsEarlier = (step: HandlerStep) =>
    (kind !== "allow_list" && allowedBy(step) !== undefined) || (kind === "login" && isMaintenancePage(step));
  const names = [site.name, ...namesInside(site)];
  let position = 0;
  for (const [index, inner] of listAt(route, "handle", 0, "routes").entries()) {
    const steps = names.flatMap((name) => stepsThrough([inner], name));
    const deciding = steps.filter(
      (step) =>
        mayRespond(step.handler) ||
        asksForLogin(step) ||
        /^(invoke|rewrite)$/.test(String(step.handler.handler)),
    );
    if (!deciding.every(runsEarlier)) break;
    if (deciding.length > 0) position = index + 1;
  }
  return withInserted(route, ["handle", 0, "routes", position], guard);
}

/** Inserts into a list. The path ends with the index that the first element gets. */
export function withInserted(route: JsonObject, path: Path, ...elements: JsonObject[]): JsonObject {
  const list = path.slice(0, -1);
  return fieldsAt(
    withValue(route, list, listAt(route, ...list).toSpliced(Number(path.at(-1)), 0, ...elements)),
  );
}

/** Removes a handler or a nested route, and any subroute or nested route that held nothing else. */
export function withRemoved(route: JsonObject, path: Path): JsonObject {
  const list = path.slice(0, -1);
  if (listAt(route, ...list).length > 1) return fieldsAt(withValue(route, path, undefined));
  return list.length > 1
    ? withRemoved(route, list.slice(0, -1))
    : fieldsAt(withValue(route, list, undefined));
}

/** The path of a handler within its site's route. */
export function pathOf(site: Site, { path }: HandlerStep): Path {
  if (path) return path;
  throw new Problem(
    "unsupported",
    `${site.id} is served by a named route, which other sites may share. Change that with caddy.set_config.`,
  );
}

/** The paths of the nested routes that lead to a handler, outermost first. */
export function routesAround(handler: Path): Path[] {
  return handler.flatMap((segment, index) => (segment === "routes" ? [handler.slice(0, index + 2)] : []));
}

/** Removes the innermost routes whose matchers lead to these steps, with everything in them. */
export function withoutRoutesOf(site: Site, route: JsonObject, steps: HandlerStep[]): JsonObject {
  // Last first, because each removal shifts the later indexes.
  return steps.reduceRight((edited, step) => {
    const handler = pathOf(site, step);
    const matched = routesAround(handler).findLast((path) => listAt(edited, ...path, "match").length > 0);
    return withRemoved(edited, matched ?? handler);
  }, route);
}
