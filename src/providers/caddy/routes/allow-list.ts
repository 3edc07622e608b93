import { isDeepStrictEqual as same } from "node:util";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { fieldsAt, objectsIn, type Path, valueAt, withValue } from "../../../provider-kit/caddy/json.ts";
import {
  type AddressMatcher,
  addressMatcherIn,
  allowedBy,
  allowListOf,
  stepsBypassing,
  stepsOnServer,
} from "../config/guards.ts";
import type { Site } from "../config/sites.ts";
import type { Proposal } from "../writes/config-write.ts";
import { formatNames } from "../writes/side-effects.ts";
import { isCoveredBy, parseRange } from "./address-ranges.ts";
import type { SiteText } from "./caddyfile-block.ts";
import {
  addGuardBlock,
  allowListBlock,
  directivesOf,
  removeAllowList,
  replaceRanges,
} from "./caddyfile-guards.ts";
import { describePaths } from "./paths.ts";
import { describeUnguarded, ON_TOP, proposeSetting } from "./proposal.ts";
import { editRoute, type SiteTarget, subroute, withGuard, withoutRoutesOf } from "./route-edits.ts";

/** An empty list removes the allow-list. */
export function proposeAllowList(target: SiteTarget, addresses: string[]): Proposal {
  const { config, site } = target;
  const ranges = [...new Set(addresses.map(parseRange))];
  const rules = site.steps.filter(allowedBy);
  const [rule] = rules;
  const present = allowListOf(site);
  if (ranges.length === 0) requireRemovable(site);

  const open = rule ? stepsBypassing(site, rule) : [];
  const isKept = present !== undefined && ranges.length > 0 && rules.length <= 1 && open.length === 0;
  const wanted = { kind: present?.kind ?? matcherKindFor(site), ranges };
  const edit = (route: JsonObject) => {
    if (isKept) return withRanges(route, present, ranges, rule !== undefined);
    const without = withoutRoutesOf(site, route, rules);
    return ranges.length > 0 ? withGuard(site, without, "allow_list", routeFor(wanted)) : without;
  };
  const editBlock = (block: SiteText) => {
    if (isKept) return replaceRanges(block, wanted, rule !== undefined);
    const without = removeAllowList(block);
    return ranges.length > 0 ? addGuardBlock(without, allowListBlock(wanted)) : without;
  };
  const gained = ranges.filter((range) => !isCoveredBy(present?.ranges ?? [], range));
  const dropped = present?.ranges.filter((range) => !isCoveredBy(ranges, range)) ?? [];
  const isSet = isKept && gained.length + dropped.length === 0;

  const proposal = proposeSetting(target, {
    title: (ids) =>
      ranges.length > 0
        ? `allow only ${formatNames(ranges)} on site ${ids}`
        : `remove the allow-list of site ${ids}`,
    setting: "allow-list",
    from: present?.ranges.join(", "),
    to: ranges.join(", ") || undefined,
    after: isSet ? config : editRoute(target, edit),
    dangers:
      ranges.length === 0
        ? [`Requests for ${site.name} no longer go through the allow-list, so every address can reach it.`]
        : [
            !present && `Only ${formatNames(ranges)} can then reach ${site.name}. Everyone else gets 403.`,
            present && gained.length > 0 && `Opens ${site.name} to ${formatNames(gained)}.`,
            dropped.length > 0 && `Takes access to ${site.name} away from ${formatNames(dropped)}.`,
            rules.length > 1 && `Replaces ${rules.length} address rules with one.`,
            open.length > 0 &&
              `The allow-list then also covers ${describePaths(open)}, which it did not before.`,
          ].filter((danger) => typeof danger === "string"),
    warnings: ranges.length > 0 ? [...proxyWarnings(site, wanted), ...describeUnguarded(target)] : [],
    editBlock,
    paste:
      ranges.length > 0
        ? [
            `${present ? "in place of its address rule and " : ""}${ON_TOP}`,
            directivesOf(allowListBlock(wanted)),
          ]
        : [`remove the rule with "not ${wanted.kind}".`],
  });
  return { ...proposal, changesProtection: true };
}

/** Removing the list must not answer `ok` while other addresses are still refused. */
function requireRemovable(site: Site): void {
  if (site.steps.some(allowedBy)) return;
  if (allowListOf(site)) {
    throw new Problem(
      "unsupported",
      `${site.id} only has routes for the allowed addresses, so there is no rule to remove. To admit everyone, give 0.0.0.0/0 and ::/0.`,
    );
  }
  if (!stepsOnServer(site).some(allowedBy)) return;
  throw new Problem(
    "conflict",
    `The allow-list of ${site.id} belongs to the wildcard or route around it. Change it there.`,
  );
}

/** Behind a trusted proxy, `remote_ip` is the proxy's address and `client_ip` the visitor's. */
function matcherKindFor({ server }: Site): string {
  return server.fields.trusted_proxies ? "client_ip" : "remote_ip";
}

function proxyWarnings({ server, steps }: Site, { kind }: AddressMatcher): string[] {
  const trustsProxies = [server.fields, ...steps.map(({ handler }) => handler)].some(
    (fields) => fields.trusted_proxies,
  );
  if (!trustsProxies) return [];
  if (kind === "remote_ip") {
    return [
      "This Caddy trusts a proxy in front of it, and the rule uses remote_ip: for requests through that proxy, the list is compared with the proxy's address and not the visitor's.",
    ];
  }
  return server.fields.trusted_proxies_strict
    ? []
    : [
        "The rule uses client_ip, the first address that a trusted proxy forwards. If that proxy keeps a visitor's own X-Forwarded-For, set trusted_proxies_strict, or the visitor can claim any address.",
      ];
}

function routeFor({ kind, ranges }: AddressMatcher): JsonObject {
  return {
    match: [{ not: [{ [kind]: { ranges } }] }],
    handle: [subroute({ handle: [{ handler: "static_response", status_code: 403 }] })],
  };
}

/** Changes the addresses of the existing list. A matcher that also tests a path is another rule, and stays. */
function withRanges(
  route: JsonObject,
  present: AddressMatcher,
  ranges: string[],
  isNegated: boolean,
): JsonObject {
  const withoutHost = (path: Path) => withValue(valueAt(route, path), ["host"], undefined);
  const sets = objectsIn(route).filter(({ path }) => path.at(-2) === "match");
  return sets
    .filter(({ path }) => Object.keys(fieldsAt(withoutHost(path))).length === 1)
    .map(({ path }) => (isNegated ? [...path, "not", 0] : path))
    .filter((path) => same(addressMatcherIn(withoutHost(path)), present))
    .reduce((edited, path) => fieldsAt(withValue(edited, [...path, present.kind, "ranges"], ranges)), route);
}
