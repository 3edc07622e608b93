import { hasSameHostAndPath } from "../../api/domains.ts";
import {
  caddyLabels,
  INDEX,
  type Labels,
  type Route,
  servedSchemes,
  sharedLabels,
  traefikLabels,
} from "./generate.ts";
import { type ParsedLabels, type Site, toLines } from "./parse.ts";
import { isRaisedPriority } from "./priority.ts";

/** A domain's new route, and the stored site whose custom labels it keeps. */
export interface Routed {
  route: Route;
  from: Site | undefined;
}

/** A three-way merge: applies the differences between `base` and `next` to `stored`. */
function merge(stored: Labels, base: Labels, next: Labels): Labels {
  const merged = new Map(stored);
  for (const key of base.keys()) if (!next.has(key)) merged.delete(key);
  for (const [key, value] of next) if (base.get(key) !== value) merged.set(key, value);
  return merged;
}

/** Generates labels only for the proxies that `like` has labels for, since a server can be set to use just its own. */
function generate(uuid: string, route: Route, like?: Labels): Labels {
  const uses = (prefix: string) => !like || [...like.keys()].some((key) => key.startsWith(prefix));
  return new Map([
    ...(uses("traefik.") ? traefikLabels(uuid, route) : []),
    ...(uses("caddy_") ? caddyLabels(route) : []),
  ]);
}

/** The labels of a site that Coolify would not have generated. */
export function customLabels(uuid: string, { labels, route }: Site): Labels {
  const base = generate(uuid, route, labels);
  return new Map([...labels].filter(([key]) => !base.has(key)));
}

function mergeSite(uuid: string, { route, from }: Routed): Labels {
  if (!from) return generate(uuid, route);
  const { labels } = from;
  const merged = merge(labels, generate(uuid, from.route, labels), generate(uuid, route, labels));

  // A router that starts to serve the application gets the other router's custom labels, such as an IP allow-list.
  const served = servedSchemes(from.route);
  const ofRouter = (scheme: unknown) =>
    new RegExp(`(?<=^traefik\\.http\\.(?:routers|services)\\.)${scheme}(?=-)`);
  for (const scheme of servedSchemes(route).filter((each) => !served.includes(each))) {
    for (const [key, value] of customLabels(uuid, from)) {
      const applies = ofRouter(served[0]).test(key) && !key.includes(`${uuid}.tls`);
      if (applies) merged.set(key.replace(ofRouter(served[0]), scheme), value);
    }
  }
  // A takeover's priority only fits the length of its own rule.
  const isOtherRule = !hasSameHostAndPath(from.route, route);
  // A redirect goes before a login or an allow-list, which guard the application.
  const isForward = (key: string) => Number(key.endsWith(`#${INDEX}-${uuid}-forward`));
  return new Map(
    [...merged]
      .sort(([one], [other]) => isForward(other) - isForward(one))
      .filter(([key]) => route.secure || !ofRouter("https").test(key))
      .filter(([key, value]) => !(isOtherRule && isRaisedPriority(key, value, from.route))),
  );
}

/** The stored labels, with Coolify's own changed to describe the new routes. */
export function mergeLabels(uuid: string, network: string, stored: ParsedLabels, sites: Routed[]): string {
  const sharedBy = (list: { route: Route }[]) =>
    sharedLabels(
      uuid,
      network,
      list.map(({ route }) => route),
    );
  const shared = merge(stored.shared, sharedBy(stored.sites), sharedBy(sites));
  const own = sites.flatMap((site, index) =>
    toLines(mergeSite(uuid, site)).map((line) => line.replaceAll(INDEX, String(index))),
  );
  return [...toLines(shared), ...own].join("\n");
}
