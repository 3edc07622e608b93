import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { OperationId } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { valueAt, withValue } from "../../../provider-kit/caddy/json.ts";
import { type HandlerStep, locationOf, matchesHost } from "../../../provider-kit/caddy/routes.ts";
import { maskConfig } from "../../../provider-kit/caddy/secrets.ts";
import type { ExpectedSite } from "../../../provider-kit/site-check.ts";
import {
  additionInCaddyfile,
  removalInCaddyfile,
  takeoverInCaddyfile,
  updateInCaddyfile,
} from "../caddyfile/changes/site-changes.ts";
import { addSite } from "../config/placement.ts";
import { chooseServer, type Server, serversOf } from "../config/servers.ts";
import { handleFor, rewriteSite, rewriteStep } from "../config/site-edits.ts";
import { destinationOf, mainStep, type Site, siteServing, sitesOn, typeOf } from "../config/sites.ts";
import type { Proposal } from "./config-write.ts";
import { formatNames } from "./side-effects.ts";
import type { SiteKey } from "./stored.ts";

/** A site's job: to proxy or to redirect. */
export interface SiteAction {
  type: "proxy" | "redirect";
  /** The action in words, such as `proxy to app:3000`. */
  label: string;
  expected: ExpectedSite;
  dangers: string[];
  /** Builds the handler, keeping the other settings of the current handler of the same type. */
  handler(present: JsonObject): JsonObject;
  /** The dangers of applying this action to an existing handler. */
  repointDangers?(present: JsonObject): string[];
}

export function toSiteKey({ id, name, server }: Site): SiteKey {
  return { id, name, server: server.name };
}

/** Chooses the server for a site. A Caddyfile without sites has none, so the first site brings one on the HTTPS port. */
export function proposeSiteOn(
  context: Context,
  config: unknown,
  wanted: string | undefined,
  operation: OperationId,
  name: string,
  actionOn: (server: Server) => SiteAction,
): Proposal {
  const isFirst = wanted === undefined && serversOf(config).length === 0;
  const listen = [`:${Number(valueAt(config, ["apps", "http", "https_port"])) || 443}`];
  const base = isFirst ? withValue(config, ["apps", "http", "servers", "srv0"], { listen }) : config;
  const server = chooseServer(base, wanted, operation);
  const proposal = proposeSite(context, base, server, name, actionOn(server));
  if (!isFirst) return proposal;
  const danger = "Caddy has no HTTP server yet. It starts to listen on its HTTPS and HTTP ports.";
  return { ...proposal, dangers: [...(proposal.dangers ?? []), danger] };
}

/** Makes a host name proxy or redirect, by adding a site or by taking over the existing one. */
function proposeSite(
  context: Context,
  config: unknown,
  server: Server,
  name: string,
  action: SiteAction,
): Proposal {
  const serving = siteServing(server, name);
  if (serving?.name === name) return proposeTakeover(context, config, serving, action);

  const after = addSite(config, server, name, action.handler({}));
  const id = `${server.name}/${name}`;
  const others = sitesOn(server).filter((site) => matchesHost(site.name, name));
  const now = serversOf(after).flatMap((one) => (one.name === server.name ? sitesOn(one) : []));
  const added = now.find((site) => site.id === id);
  if (!added || added.shadowed) {
    throw new Problem(
      "conflict",
      `${name} cannot go before ${serving?.id ?? "the catch-all"} without shadowing a more specific site in that route. Place it with caddy.insert_config.`,
    );
  }

  const ahead = now.filter(
    (site) => !site.shadowed && site.position < added.position && matchesHost(site.name, name),
  );
  const sameName = others.filter((site) => site.name === name && !site.shadowed).map((site) => site.id);
  return {
    title: `add site ${id}: ${action.label}`,
    after,
    diff: [{ field: id, after: action.label }],
    basis: others.filter((site) => site.name === name).map((site) => site.route),
    dangers: [
      ...action.dangers,
      ...(sameName.length > 0
        ? [`${name} is already in use for some requests, by ${formatNames(sameName)}.`]
        : []),
    ],
    warnings: [
      ...(serving ? [`Until now ${serving.id} answered for ${name}.`] : []),
      ...(ahead.length > 0
        ? [`Some of its requests still go to ${formatNames(ahead.map((site) => site.id))}.`]
        : []),
    ],
    changedSite: { id, name, server: server.name },
    expected: action.expected,
    inCaddyfile: additionInCaddyfile(after, added, action.handler({})),
  };
}

function describeTakeover(site: Site, destination: string): string {
  return `${site.name} is already in use (${destination}), and would be taken over.`;
}

/** The other sites on the same route that use the same handler. */
function sitesSharingHandler(site: Site, step: HandlerStep | undefined): Site[] {
  return sitesOn(site.server).filter(
    (other) =>
      other.route === site.route &&
      other.name !== site.name &&
      !other.shadowed &&
      other.steps.some(({ handler }) => handler === step?.handler),
  );
}

function proposeTakeover(context: Context, config: unknown, site: Site, action: SiteAction): Proposal {
  const main = mainStep(site);
  if (main?.always && typeOf(site) === action.type) return proposeUpdate(config, site, main, action);
  const handler = action.handler({});
  const after = rewriteSite(config, site, (route) => withValue(route, ["handle"], handleFor(handler)));
  return {
    title: `replace site ${site.id}: ${action.label}`,
    after,
    diff: [{ field: site.id, before: maskConfig(context, site.route.handle), after: action.label }],
    basis: site.route,
    dangers: [
      describeTakeover(site, destinationOf(site)),
      "All of the site's current handlers are removed.",
      ...action.dangers,
    ],
    changedSite: toSiteKey(site),
    leftBehind: sitesSharingHandler(site, main).map(toSiteKey),
    expected: action.expected,
    inCaddyfile: takeoverInCaddyfile(after, site, handler),
  };
}

/** Changes one handler of a site and keeps the rest. Every write that repoints an existing handler goes through here. */
export function proposeUpdate(
  config: unknown,
  site: Site,
  step: HandlerStep,
  action: SiteAction,
  allNames = false,
): Proposal {
  const handler = action.handler(step.handler);
  const describe = (one: JsonObject) => destinationOf({ steps: [{ ...step, handler: one }] });
  const moves = action.type === "proxy" || locationOf(handler) !== locationOf(step.handler);
  const others = sitesSharingHandler(site, step);
  const changed = allNames ? [site, ...others] : [site];
  // The probe requests `/`, so it cannot check a handler for another path.
  const reached = step.always && !site.shadowed && site.conditions.length === 0;
  const after = rewriteStep(config, site, step, handler, allNames);
  return {
    title: `change site ${formatNames(changed.map(({ id }) => id))}: ${action.label}`,
    after,
    diff: changed.map(({ id }) => ({ field: id, before: describe(step.handler), after: describe(handler) })),
    basis: site.route,
    dangers: [
      ...(moves ? changed.map((each) => describeTakeover(each, describe(step.handler))) : []),
      ...action.dangers,
      ...(action.repointDangers?.(step.handler) ?? []),
    ],
    warnings: reached
      ? []
      : [
          `Not probed: ${site.shadowed ? "an earlier route takes all its requests" : "it gets only some requests"}.`,
        ],
    changedSite: toSiteKey(site),
    leftBehind: allNames ? [] : others.map(toSiteKey),
    expected: reached ? action.expected : undefined,
    inCaddyfile: updateInCaddyfile(after, site, step, handler, allNames),
  };
}

export function proposeRemoval(context: Context, config: unknown, site: Site): Proposal {
  const after = rewriteSite(config, site, () => undefined);
  const server = serversOf(after).find(({ name }) => name === site.server.name);
  const fallback = server && siteServing(server, site.name);
  return {
    title: `remove site ${site.id}`,
    after,
    diff: [{ field: site.id, before: maskConfig(context, site.route.handle ?? []) }],
    basis: site.route,
    interrupts: !site.shadowed,
    warnings: fallback
      ? [`Requests for ${site.name} are then answered by ${fallback.id} (${destinationOf(fallback)}).`]
      : [],
    changedSite: toSiteKey(site),
    inCaddyfile: removalInCaddyfile(after, site),
  };
}
