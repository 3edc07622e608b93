import { isDeepStrictEqual } from "node:util";
import { fieldsAt, listAt, stringsAt, valueAt, withValue } from "../../catalog/proxy/json.ts";
import { Problem } from "../../core/problem.ts";
import { type Fields, isFields } from "../../core/result.ts";
import {
  answers,
  conditionsFor,
  covers,
  isBroad,
  matcherSets,
  namesIn,
  type Step,
  stepsOf,
} from "./routes.ts";
import { hasTls, type Server, serversOf } from "./servers.ts";
import { type Site, sitesOn } from "./sites.ts";

/** The `handle` of a site as a Caddyfile would give it, so that other tools find what they expect. */
export function handleFor(handler: Fields): Fields[] {
  return [{ handler: "subroute", routes: [{ handle: [handler] }] }];
}

export function addSite(config: unknown, server: Server, name: string, handler: Fields): unknown {
  const route = { match: [{ host: [name] }], handle: handleFor(handler), terminal: true };
  const routes = listAt(server.fields, "routes").toSpliced(positionFor(server, name), 0, route);
  const added = withValue(config, [...server.path, "routes"], routes);

  // One host name is enough for automatic HTTPS to switch a whole server over, and cut its plain sites off.
  const switches = !hasTls(server) && serversOf(added).some((now) => now.name === server.name && hasTls(now));
  if (!switches || sitesOn(server).length === 0) return added;
  const skip = [...server.path, "automatic_https", "skip"];
  return withValue(added, skip, [...stringsAt(config, ...skip), name]);
}

/**
 * Before the first route that would answer or rewrite the name's requests, and so behind the headers, logins
 * and address checks that apply to all sites. Behind the narrower sites too, which it would hide.
 */
function positionFor(server: Server, name: string): number {
  const routes = listAt(server.fields, "routes");
  const narrower = sitesOn(server).findLast((site) => !site.shadowed && covers(name, site.name));
  const interferes = (route: unknown) =>
    conditionsFor(route, name).some((set) => Object.keys(set).every((kind) => /^(path|file)/.test(kind))) &&
    (fieldsAt(route).terminal === true ||
      stepsOf(route, name, fieldsAt(server.fields, "named_routes")).some(
        ({ handler }) => answers(handler) || handler.handler === "rewrite",
      ));
  const first = routes.findIndex(interferes);
  return Math.max(first < 0 ? routes.length : first, (narrower?.position ?? -1) + 1);
}

/** Gives one name another route, or none. The names that shared the old route keep it as it is. */
export function rewriteSite(config: unknown, site: Site, rewrite: (route: Fields) => unknown): unknown {
  const others = withHosts(site, (host) => host !== site.name);
  // An @id may occur only once, so it stays with the other names.
  const own = rewrite(
    others ? fieldsAt(withoutIds(withHosts(site, (host) => host === site.name))) : site.route,
  );
  const inOrder = isBroad(site.name) ? [others, own] : [own, others];

  const listPath = site.path.slice(0, -1);
  const replacements = inOrder.filter((route) => route !== undefined);
  return withValue(
    config,
    listPath,
    listAt(config, ...listPath).toSpliced(Number(site.path.at(-1)), 1, ...replacements),
  );
}

/** The route for only some of its names. Nothing if none is left, because an empty `match` matches everything. */
function withHosts({ route }: Site, keep: (host: string) => boolean): Fields | undefined {
  const match = matcherSets(route).flatMap((set) => {
    if (!namesIn(set).some(keep)) return [];
    if (set.host === undefined) return [set];
    return [{ ...set, host: stringsAt(set, "host").filter((host) => keep(host.toLowerCase())) }];
  });
  return match.length > 0 ? { ...route, match } : undefined;
}

function withoutIds(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutIds);
  if (!isFields(value)) return value;
  const entries = Object.entries(value).filter(([key]) => key !== "@id");
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutIds(item)]));
}

/** Replaces one handler of a site, for that name only. */
export function rewriteStep(config: unknown, site: Site, step: Step, handler: Fields): unknown {
  if (isDeepStrictEqual(handler, step.handler)) return config;
  const { path } = step;
  if (!path) {
    throw new Problem(
      "unsupported",
      `${site.id} is served by a named route, which other sites may share. Change that with caddy.set_config.`,
    );
  }
  return rewriteSite(config, site, (route) => {
    const keepsIds = valueAt(route, path) === step.handler;
    return withValue(route, path, keepsIds ? handler : withoutIds(handler));
  });
}
