import { formatSite } from "../../provider-api/exposure.ts";
import { roleAs } from "../../provider-api/role.ts";
import type { ReadinessCheck } from "../../provider-api/sequence.ts";
import { type Resolution, resolveInZones } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { listSome } from "../../topology/node.ts";
import { pathsOf } from "../../topology/paths.ts";
import type { NewProxy } from "./certificate.ts";
import { isOnProxy } from "./old-routes.ts";
import { dangersToOtherPaths } from "./other-paths.ts";
import type { PresentSite } from "./present.ts";
import type { ExposeParts, OldRoute } from "./types.ts";

/** A move of a live domain. `old` holds only the routes that it removes. */
export interface Move extends ExposeParts, NewProxy {
  /** The DNS answer that the record steps wait for. */
  pointed: ReadinessCheck;
  present: PresentSite;
}

/** Says beforehand which errors visitors can meet, and which checks cannot be made. */
export function dangersOfMove(topology: Topology, move: Move, mayProbe: boolean): string[] {
  const { site, route, old, pointed, present, way, isHidden } = move;
  const name = formatSite(site);
  const dangers = [`Moves the live domain ${site.domain} to ${pointed.address}.`];
  if (!mayProbe) dangers.push("Probes are turned off, so the new route is not checked before DNS moves.");
  else if (isHidden)
    dangers.push("Only the CDN can reach the new route, so it is not checked before DNS moves.");
  if (way.way === "plain" && !pointed.proxied && present.passes && !present.passes.plain)
    dangers.push(`The new proxy only serves plain HTTP, so https://${name} stops working.`);

  if (way.way === "afterDns") {
    dangers.push(dangerOfNoCertificate(pointed, route.retryCertificate !== undefined));
    if (mayProbe && !route.workload && !way.serverName) {
      dangers.push(
        `Without any certificate the new proxy answers no request. So ${route.backend} is only checked before DNS moves if this machine can reach it.`,
      );
    }
  }
  dangers.push(...dangersOfReplacingAlias(site.domain, present.resolution));

  const backends = [route.workload ?? [], route.backend ? topology.listeningAt(route.backend) : []].flat();
  for (const { node } of old) {
    const restarted = backends.find((backend) => backend === node || topology.needs(node).includes(backend));
    if (restarted && (route.workload || restarted === node))
      dangers.push(
        `${restarted.resource.name} serves ${name} during its own restart, so requests can fail for a few seconds.`,
      );
    if (pathsOf(node, site.domain).some(({ login }) => login))
      dangers.push(`The login of ${node.ref} does not move with the domain.`);
  }
  return [...dangers, ...dangersToOtherPaths(topology, move), ...dangersToAliases(topology, move)];
}

export function dangerOfNoCertificate({ domain, proxied }: ReadinessCheck, isRetried: boolean): string {
  const duration = isRetried ? "asks again right after DNS moves" : "asks again within about two minutes";
  const error = proxied
    ? "visitors get the CDN's error 525 or 526"
    : "visitors who already get the new address meet a TLS error";
  return (
    `The new proxy is not known to have a certificate for ${domain}, and the old one cannot pass the HTTP challenge on. ` +
    `The new one ${duration}, and until it has the certificate, ${error}. ` +
    "To avoid that, give it a certificate first, such as a wildcard from a DNS challenge."
  );
}

/** A zone that replaces an alias in one write leaves no gap. */
export function dangersOfReplacingAlias(domain: string, { zones, records }: Resolution): string[] {
  const hasAlias = records.some(
    ({ resource }) => resource.wiring?.alias && resource.domains.includes(domain),
  );
  return hasAlias && !roleAs(zones[0]?.role, "zone")?.replace
    ? [
        "The alias is deleted just before the record is written. A resolver that asks in between finds no address, and remembers that.",
      ]
    : [];
}

/** Other names follow the domain's record through a CNAME or its wildcard, and need a route at the new address too. */
function dangersToAliases(topology: Topology, { site: { domain }, route }: Move): string[] {
  const stranded = topology
    .servedDomains()
    .filter(
      (name) => name !== domain && !topology.serving(name).some((node) => isOnProxy(topology, node, route)),
    )
    .filter((name) =>
      resolveInZones(topology, name).records.some(
        ({ resource }) => resource.domains.includes(domain) || resource.wiring?.alias === domain,
      ),
    );
  return stranded.length > 0
    ? [
        `DNS moves ${listSome(stranded)} together with ${domain}, and the new proxy has no route for that. Expose that first, or it stops working.`,
      ]
    : [];
}

/** The dangers of removing an old route while DNS stays as it is. */
export function dangersOfRemoval(
  { site: { domain }, records }: ExposeParts,
  { node, sharesProxy }: OldRoute,
): string[] {
  if (!sharesProxy)
    return [
      `If DNS for ${domain} has moved within its TTL, some visitors still go to ${node.ref}, and meet an error.`,
    ];
  return !records.plain && node.resource.wiring?.plain?.includes(domain)
    ? [
        `${domain} changes from HTTP to HTTPS. Visitors meet a TLS error for the seconds until its certificate is issued.`,
      ]
    : [];
}
