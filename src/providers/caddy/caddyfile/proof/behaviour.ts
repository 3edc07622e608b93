import { isJsonObject, type JsonObject } from "../../../../core/result.ts";
import { digest, fieldsAt, listAt, stringAt, withValue } from "../../../../provider-kit/caddy/json.ts";
import {
  conditionsFor,
  isResponder,
  isWildcardOrAny,
  matchesAllRequests,
  namesOf,
} from "../../../../provider-kit/caddy/routes.ts";
import { type Server, serversOf } from "../../config/servers.ts";

/** A handler that a name's requests reach, in a form that does not depend on how the routes are nested or named. */
export interface Step {
  handler: JsonObject;
  conditions: unknown[];
  key: string;
}

/** The server that listens where `server` does. An edit of a Caddyfile can renumber `srv0`, `srv1` and so on. */
export function findSameServer(config: unknown, server: Server): Server | undefined {
  return serversOf(config).find(({ listen }) => listen.some((address) => server.listen.includes(address)));
}

/** Returns a function that lists the steps for a name. The routes are indexed, because every name is asked for. */
export function stepsFinder(server: Server | undefined, ...path: string[]): (name: string) => Step[] {
  const routes = listAt(server?.fields, ...path);
  const indexes = new Map<string, number[]>();
  routes.forEach((route, index) => {
    for (const key of new Set(namesOf(route).map((name) => (isWildcardOrAny(name) ? "*" : name))))
      indexes.set(key, [...(indexes.get(key) ?? []), index]);
  });
  return (name) => {
    const candidates = [...new Set([...(indexes.get(name) ?? []), ...(indexes.get("*") ?? [])])];
    const walker = new Walker(name, fieldsAt(server?.fields, "named_routes"));
    walker.walk(
      candidates.sort((a, b) => a - b).map((index) => routes[index]),
      [],
    );
    return walker.steps;
  };
}

/** Unlike `stepsOf`, follows groups too: a `handle` that matches keeps a request from the later ones. */
class Walker {
  readonly steps: Step[] = [];
  private readonly invoked: string[] = [];

  constructor(
    private readonly name: string,
    private readonly namedRoutes: JsonObject,
  ) {}

  /** Returns whether the routes end every request that enters them. */
  walk(routes: unknown[], outer: unknown[]): boolean {
    const passedOver = new Map<unknown, unknown[]>();
    const taken = new Set<unknown>();
    for (const route of routes) {
      const { group, terminal } = fieldsAt(route);
      const ways = conditionsFor(route, this.name);
      if (ways.length === 0 || taken.has(group)) continue;
      const earlier = passedOver.get(group) ?? [];
      const own = matchesAllRequests(route, this.name) ? [] : [ways];
      const conditions = [...outer, ...earlier, ...own];
      const ends =
        listAt(route, "handle").some((handler) => this.visit(handler, conditions)) || terminal === true;
      if (ends && conditions.length === outer.length) return true;
      if (group === undefined) continue;
      if (own.length === 0) taken.add(group);
      else if (!ends) passedOver.set(group, [...earlier, { unless: ways }]);
    }
    return false;
  }

  private visit(handler: unknown, conditions: unknown[]): boolean {
    if (!isJsonObject(handler)) return false;
    if (handler.handler === "subroute") return this.walk(listAt(handler, "routes"), conditions);
    const target = handler.handler === "invoke" ? stringAt(handler, "name") : undefined;
    if (target !== undefined && !this.invoked.includes(target)) {
      this.invoked.push(target);
      const ends = this.walk([this.namedRoutes[target]], conditions);
      this.invoked.pop();
      return ends;
    }
    this.steps.push({ handler, conditions, key: digest([comparable(handler), conditions]) });
    return isResponder(handler);
  }
}

/** Leaves out what the adapter derives from the rest of the file, and a transport that only states the default. */
function comparable(handler: JsonObject): unknown {
  const groups: unknown[] = [];
  const normalize = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(normalize);
    if (!isJsonObject(value)) return value;
    const entries = Object.entries(value).flatMap(([key, item]) => {
      if (key === "hide" && value.handler === "file_server") return [];
      if (key !== "group") return [[key, normalize(item)]];
      if (!groups.includes(item)) groups.push(item);
      return [[key, groups.indexOf(item)]];
    });
    return Object.fromEntries(entries);
  };
  const isDefault = digest(handler.transport) === digest({ protocol: "http" });
  return normalize(isDefault ? withValue(handler, ["transport"], undefined) : handler);
}

export function isSameSteps(one: Step[], other: Step[]): boolean {
  return one.length === other.length && one.every(({ key }, index) => key === other[index]?.key);
}
