import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { formatBackend } from "../../../provider-kit/addresses.ts";
import { dialsOf } from "../../../provider-kit/caddy/handlers.ts";
import { digest, fieldsAt, listAt, type Path } from "../../../provider-kit/caddy/json.ts";
import {
  ANY_HOST,
  conditionsFor,
  type HandlerStep,
  isFinal,
  isWildcardOrAny,
  locationOf,
  matchesAllRequests,
  matchesHost,
  mayRespond,
  namesOf,
  stepsOf,
  usesTls,
} from "../../../provider-kit/caddy/routes.ts";
import { maskQuery } from "../../../provider-kit/caddy/secrets.ts";
import { type Server, serversOf } from "./servers.ts";

/** One name on one route. A route with three names is three sites, so that each can be changed alone. */
export interface Site {
  id: string;
  name: string;
  server: Server;
  route: JsonObject;
  path: Path;
  /** The index of the top-level route that is or contains the site's route. */
  position: number;
  /** The matchers other than the host. Empty if the site gets every request for its name. */
  conditions: JsonObject[];
  steps: HandlerStep[];
  /** An earlier route takes all its requests. */
  shadowed: boolean;
}

interface ParentMatch {
  /** The host names that the enclosing routes match. */
  names: string[];
  conditions: JsonObject[];
  nested: boolean;
}

/** The host names whose requests are all answered by an earlier route. */
class TakenNames {
  private readonly exact = new Set<string>();
  private readonly broad = new Set<string>();

  add(name: string): void {
    (isWildcardOrAny(name) ? this.broad : this.exact).add(name);
  }

  has(name: string): boolean {
    return this.exact.has(name) || [...this.broad].some((pattern) => matchesHost(pattern, name));
  }
}

/** Lists the sites in the order in which Caddy tries them. */
export function sitesOf(config: unknown): Site[] {
  return serversOf(config).flatMap(sitesOn);
}

export function sitesOn(server: Server): Site[] {
  const sites = new Map<string, Site>();
  const takenNames = new TakenNames();
  const namedRoutes = fieldsAt(server.fields, "named_routes");

  const walk = (route: unknown, path: Path, parent: ParentMatch, position: number) => {
    if (!isJsonObject(route)) return;
    const names = namesWithin(route, parent);
    for (const name of names) {
      const conditions = [
        ...parent.conditions,
        ...(matchesAllRequests(route, name) ? [] : conditionsFor(route, name)),
      ];
      const steps = stepsOf(route, name, namedRoutes);
      // A nested route that repeats its parent's name is part of the parent's site. Middleware alone is not a site.
      const isOwnSite = !parent.nested || !parent.names.includes(name);
      if (isOwnSite && (route.terminal === true || steps.some(({ handler }) => mayRespond(handler)))) {
        const site = {
          name,
          server,
          route,
          path,
          position,
          conditions,
          steps,
          shadowed: takenNames.has(name),
        };
        const id = idFor(site, sites);
        sites.set(id, { id, ...site });
      }
    }
    const open = names.filter((name) => parent.conditions.length === 0 && matchesAllRequests(route, name));
    const conditions =
      open.length > 0 ? [] : [...parent.conditions, ...conditionsFor(route, names[0] ?? ANY_HOST)];
    listAt(route, "handle").forEach((handler, h) => {
      listAt(handler, "routes").forEach((nested, n) => {
        walk(nested, [...path, "handle", h, "routes", n], { names, conditions, nested: true }, position);
      });
    });
    for (const name of open) {
      if (route.terminal === true || stepsOf(route, name, namedRoutes).some(isFinal)) takenNames.add(name);
    }
  };

  listAt(server.fields, "routes").forEach((route, index) => {
    walk(
      route,
      [...server.path, "routes", index],
      { names: [ANY_HOST], conditions: [], nested: false },
      index,
    );
  });
  return [...sites.values()];
}

/** The host names that both a route and its enclosing routes match. */
function namesWithin(route: JsonObject, parent: ParentMatch): string[] {
  const names = namesOf(route).flatMap((name) =>
    parent.names.some((outer) => matchesHost(outer, name))
      ? [name]
      : parent.names.filter((outer) => matchesHost(name, outer)),
  );
  return [...new Set(names)];
}

/** A site's id depends on its content and not on its position, which changes whenever a route is added. */
function idFor(site: Omit<Site, "id">, taken: ReadonlyMap<string, Site>): string {
  const suffix = (value: unknown) => `~${digest(value).slice(0, 6)}`;
  // Hash only the matchers' kinds and paths, because a hash of a header's value could be used to guess the value.
  const kinds = site.conditions.map((conditions) => [Object.keys(conditions).sort(), conditions.path]);
  const base = `${site.server.name}/${site.name}${kinds.length > 0 ? suffix(kinds) : ""}`;
  if (!taken.has(base)) return base;
  const duplicate = base + suffix([site.route["@id"], typeOf(site), upstreamsOf(site)]);
  let id = duplicate;
  for (let occurrence = 2; taken.has(id); occurrence++) id = `${duplicate}-${occurrence}`;
  return id;
}

export function findSite(config: unknown, id: string): Site {
  const sites = sitesOf(config);
  const site = sites.find((candidate) => candidate.id === id);
  if (site) return site;
  const ids = sites.map((candidate) => candidate.id);
  throw new Problem(
    "not_found",
    `There is no site "${id}".${didYouMean(id, ids)} caddy.list_sites lists them.`,
  );
}

/** The site that answers the requests for a name, apart from those that a more specific route takes. */
export function siteServing(server: Server, name: string): Site | undefined {
  const open = sitesOn(server).filter((site) => !site.shadowed && site.conditions.length === 0);
  return open.find((site) => site.name === name) ?? open.find((site) => matchesHost(site.name, name));
}

/** The handler that answers when no more specific one does. */
export function mainStep({ steps }: Pick<Site, "steps">): HandlerStep | undefined {
  return steps.find(isFinal) ?? steps.findLast(({ handler }) => mayRespond(handler));
}

export function typeOf(site: Pick<Site, "steps">): "proxy" | "redirect" | "static" | "other" | "empty" {
  const handler = mainStep(site)?.handler;
  if (!handler) return "empty";
  if (handler.handler === "reverse_proxy") return "proxy";
  if (locationOf(handler) !== undefined) return "redirect";
  return handler.handler === "static_response" || handler.handler === "file_server" ? "static" : "other";
}

export function upstreamsOf({ steps }: Pick<Site, "steps">): string[] {
  return [...new Set(steps.flatMap(({ handler }) => dialsOf(handler)))];
}

/** Describes what a site does: `proxy to app:3000`, `redirect (301) to https://example.com` or `static`. */
export function destinationOf(site: Pick<Site, "steps">): string {
  const handler = mainStep(site)?.handler ?? {};
  const location = locationOf(handler);
  if (location !== undefined) return `redirect (${handler.status_code}) to ${maskQuery(location)}`;
  const backends = dialsOf(handler).map((dial) => formatBackend({ dial, tls: usesTls(handler) }));
  return backends.length > 0 ? `proxy to ${backends.join(", ")}` : typeOf(site);
}

/**
 * A digest of the sites' matchers and handlers. Moving a site, or adding other names to its route, does not change it.
 */
export function behaviourOf(sites: Site[]): string {
  return digest(sites.map(({ conditions, steps }) => [conditions, steps.map(({ handler }) => handler)]));
}

/** The ids of the sites that are shadowed in `config`, and were not in any of the `earlier` configs. */
export function newlyShadowed(config: unknown, ...earlier: unknown[]): string[] {
  const shadowedIn = (one: unknown) => sitesOf(one).flatMap((site) => (site.shadowed ? [site.id] : []));
  const known = new Set(earlier.flatMap(shadowedIn));
  return shadowedIn(config).filter((id) => !known.has(id));
}
