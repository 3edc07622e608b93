import { Problem } from "../../../core/problem.ts";
import { fieldsAt, listAt } from "../../../provider-kit/caddy/json.ts";
import {
  accessChecksBefore,
  describeBypass,
  lostProtections,
} from "../../../provider-kit/caddy/protections.ts";
import { type HandlerStep, stepsThrough } from "../../../provider-kit/caddy/routes.ts";
import { asksForClientCertificate, hasTls, type Server, serversOf } from "../config/servers.ts";
import { behaviourOf, newlyShadowed, type Site, sitesOf, upstreamsOf } from "../config/sites.ts";
import type { SiteKey } from "./stored.ts";

const MAX_NAMED = 10;

/** Finds the effects of a write on other sites and on protections. Caddy accepts all of these without a warning. */
export function sideEffects(
  before: unknown,
  after: unknown,
  changedSite: SiteKey | undefined,
  changesProtection = false,
) {
  const [old, now] = [sitesOf(before), sitesOf(after)];
  const stateOf = (site: Site) => `${site.id} ${site.shadowed} ${behaviourOf([site])}`;
  const [had, kept] = [new Set(old.map(stateOf)), new Set(now.map(stateOf))];
  const altered = old.filter((site) => !kept.has(stateOf(site)));
  const newSites = now.filter((site) => !had.has(stateOf(site)) && !site.shadowed);

  const unreached = newlyShadowed(after, before);
  const dangers = [
    ...(changesProtection ? [] : [...altered, ...newSites]).flatMap((site) =>
      lostProtectionsOf(site, before, after),
    ),
    ...newSites.flatMap((site) => bypassDangers(site, old)),
    ...(unreached.length > 0
      ? [`No request will reach ${formatNames(unreached)}: an earlier route takes them all.`]
      : []),
    ...protocolSwitches(old, now),
  ];
  return {
    affected: altered.map(({ id }) => id).filter((id) => id !== changedSite?.id),
    dangers: [...new Set(dangers)],
  };
}

function stepsFor(server: Server | undefined, name: string): HandlerStep[] {
  return stepsThrough(listAt(server?.fields, "routes"), name, fieldsAt(server?.fields, "named_routes"));
}

function lostProtectionsOf({ name, server }: Site, before: unknown, after: unknown): string[] {
  const stepsIn = (config: unknown) =>
    stepsFor(
      serversOf(config).find((each) => each.name === server.name),
      name,
    );
  const lost = lostProtections(stepsIn(before), stepsIn(after));
  return lost.length > 0 ? [`Requests for ${name} no longer go through ${lost.join(" and ")}.`] : [];
}

/**
 * Names the access checks, TLS included, between a site's visitors and a backend. Undefined if the site does not use
 * it.
 */
function accessChecksOf({ server, name }: Site, dial: string): string[] | undefined {
  const checks = accessChecksBefore(dial, stepsFor(server, name));
  return checks && asksForClientCertificate(server, name) ? ["client certificates", ...checks] : checks;
}

/** An unprotected second site for a backend bypasses its login, which is as dangerous as removing the login. */
function bypassDangers(site: Site, old: Site[]): string[] {
  return upstreamsOf(site).flatMap((dial) => {
    if (accessChecksOf(site, dial)?.length !== 0) return [];
    const otherSites = old.filter((other) => !other.shadowed && accessChecksBefore(dial, other.steps));
    if (otherSites.length === 0 || otherSites.some(({ name }) => name === site.name)) return [];
    const checks = otherSites.map((other) => accessChecksOf(other, dial) ?? []);
    return checks.every((each) => each.length > 0) ? [describeBypass(dial, checks.flat(), site.name)] : [];
  });
}

/** Finds the servers that switch between HTTP and HTTPS, among those that have sites before and after the write. */
function protocolSwitches(old: Site[], now: Site[]): string[] {
  const hadTls = new Map(old.map(({ server }) => [server.name, hasTls(server)]));
  return [...new Set(now.map(({ server }) => server))]
    .filter((server) => hadTls.get(server.name) === !hasTls(server))
    .map(
      (server) =>
        `All of server ${server.name} switches from ${hasTls(server) ? "plain HTTP to HTTPS" : "HTTPS to plain HTTP"}.`,
    );
}

/** Call this only on config that a caller wrote. An undo may restore the earlier config even if that was broken. */
export function refuseUrlsInDial(before: unknown, after: unknown): void {
  const known = new Set(sitesOf(before).flatMap(upstreamsOf));
  const isNewUrl = (dial: string) => dial.includes("://") && !known.has(dial);
  const site = sitesOf(after).find((each) => upstreamsOf(each).some(isNewUrl));
  if (!site) return;
  throw new Problem(
    "invalid_arguments",
    `${site.id} has a URL in "dial". Caddy would load that, and answer every request with 502. Give host:port, and for HTTPS "transport": {"protocol": "http", "tls": {}}.`,
  );
}

export function formatNames(names: string[]): string {
  const more = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
