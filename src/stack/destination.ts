import { isIP } from "node:net";
import type { Awaited } from "../catalog/operation.ts";
import { isLocal } from "../catalog/proxy/addresses.ts";
import type { Link } from "../engine/link.ts";
import type { Scope } from "../engine/scope.ts";
import { familyOf, isPublic } from "../estate/addresses.ts";
import { resolveInZones } from "../estate/dns.ts";
import { frontOf, leadsTo } from "../estate/front.ts";
import type { Estate } from "../estate/graph.ts";
import { type Node, playing } from "../estate/node.ts";
import { type Destination, recordSteps } from "./dns.ts";

/** The records that lead a domain to an application or a platform's server, and where its site is then awaited. */
export async function recordsTo(scope: Scope, estate: Estate, ref: string, domain: string, given?: string) {
  const node = estate.get(ref);
  const destination = node
    ? destinationAt(estate, node, given)
    : { address: given, known: [given ?? []].flat() };
  const { steps, warnings, awaits } = await recordSteps(scope, estate, domain, destination);
  const site: Awaited = { what: "site", domain, address: awaits?.address ?? destination.address ?? domain };
  return { steps, warnings, site: awaits?.unwritten ? awaits : site };
}

function destinationAt(estate: Estate, node: Node, given?: string): Destination {
  const front = frontOf(estate, node);
  const { addresses, preferred, proxies, machines } = front;
  const inUse = theOnly(recordedFor(estate, [node]).filter((ip) => isIP(ip) === 4));
  if (!given && inUse && leadsTo(front, inUse)) return { address: inUse, known: addresses };

  const neighbours = proxies.flatMap((proxy) => estate.neededBy(proxy, "application"));
  const reported = machines.length > 0 || !isLocal(preferred ?? "") ? preferred : undefined;
  return choose(given, addresses, reported, recordedFor(estate, neighbours));
}

/** Where the visitors of a proxy's routes arrive. Its admin API is often on a private address, which tells little. */
export function destinationOn(estate: Estate, link: Link, given?: string): Destination {
  const own = estate.nodes.filter(
    (node) => node.holder.name === link.name && playing("route", "proxy")(node),
  );
  const fronts = own.map((node) => frontOf(estate, node));
  const host = new URL(link.connection.url).hostname;
  const reported = new Set(
    fronts.flatMap(({ preferred }) => (preferred && isPublic(preferred) ? preferred : [])),
  );
  if (reported.size === 0 && isPublic(host)) reported.add(host);
  const addresses = [...reported, ...fronts.flatMap((front) => front.addresses)];
  return choose(given, addresses, theOnly([...reported]), recordedFor(estate, own));
}

/** A public address that a provider reports goes first, then the one on which the other domains there agree. */
function choose(
  given: string | undefined,
  addresses: string[],
  reported: string | undefined,
  recorded: string[],
) {
  if (given) {
    return { address: given, known: [given, ...addresses.filter((each) => familyOf(each) !== isIP(given))] };
  }
  if (reported && isPublic(reported)) return { address: reported, known: addresses };
  const agreed = theOnly(recorded.filter((ip) => isIP(ip) === 4));
  return { address: agreed ?? reported, known: [...addresses, ...(agreed ? recorded : [])] };
}

function recordedFor(estate: Estate, nodes: Node[]): string[] {
  const domains = nodes.flatMap(({ resource }) => resource.domains);
  return [
    ...new Set(domains.flatMap((domain) => resolveInZones(estate, domain).addresses.map(({ ip }) => ip))),
  ];
}

function theOnly(addresses: string[]): string | undefined {
  return addresses.length === 1 ? addresses[0] : undefined;
}
