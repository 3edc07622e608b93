import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { fieldsAt, listAt, stringsAt, valueAt, withValue } from "../../../provider-kit/caddy/json.ts";
import {
  type HandlerStep,
  isWildcardOrAny,
  matcherSets,
  namesIn,
} from "../../../provider-kit/caddy/routes.ts";
import type { Site } from "./sites.ts";

/** Wraps a handler in a subroute, as a Caddyfile does, because other tools expect that shape. */
export function handleFor(handler: JsonObject): JsonObject[] {
  return [{ handler: "subroute", routes: [{ handle: [handler] }] }];
}

/** Replaces or removes the route of one host name. Other names that shared the route keep it unchanged. */
export function rewriteSite(config: unknown, site: Site, rewrite: (route: JsonObject) => unknown): unknown {
  const others = withHosts(site, (host) => host !== site.name);
  // An @id may occur only once, so it stays with the other names.
  const own = rewrite(
    others ? fieldsAt(withoutIds(withHosts(site, (host) => host === site.name))) : site.route,
  );
  const inOrder = isWildcardOrAny(site.name) ? [others, own] : [own, others];

  const listPath = site.path.slice(0, -1);
  const replacements = inOrder.filter((route) => route !== undefined);
  return withValue(
    config,
    listPath,
    listAt(config, ...listPath).toSpliced(Number(site.path.at(-1)), 1, ...replacements),
  );
}

/**
 * Restricts a route to some of its host names. Undefined if none is left, because an empty `match` matches everything.
 */
function withHosts({ route }: Site, keep: (host: string) => boolean): JsonObject | undefined {
  const match = matcherSets(route).flatMap((set) => {
    if (!namesIn(set).some(keep)) return [];
    if (set.host === undefined) return [set];
    return [{ ...set, host: stringsAt(set, "host").filter((host) => keep(host.toLowerCase())) }];
  });
  return match.length > 0 ? { ...route, match } : undefined;
}

function withoutIds(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutIds);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).filter(([key]) => key !== "@id");
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutIds(item)]));
}

/** Replaces one handler of a site: for that name only, or for all the names on its route. */
export function rewriteStep(
  config: unknown,
  site: Site,
  step: HandlerStep,
  handler: JsonObject,
  allNames: boolean,
): unknown {
  if (isDeepStrictEqual(handler, step.handler)) return config;
  const { path } = step;
  if (!path) {
    throw new Problem(
      "unsupported",
      `${site.id} is served by a named route, which other sites may share. Change that with caddy.set_config.`,
    );
  }
  if (allNames) return withValue(config, [...site.path, ...path], handler);
  return rewriteSite(config, site, (route) => {
    const keepsIds = valueAt(route, path) === step.handler;
    return withValue(route, path, keepsIds ? handler : withoutIds(handler));
  });
}
