import { isIP } from "node:net";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { ReadinessCheck } from "../provider-api/sequence.ts";
import { isLocal } from "../provider-kit/addresses.ts";
import { familyOf, isPublic } from "../topology/addresses.ts";
import { resolveInZones } from "../topology/dns.ts";
import type { Topology } from "../topology/graph.ts";
import { ingressOf, leadsTo } from "../topology/ingress.ts";
import { hasRole, type Node } from "../topology/node.ts";
import { type Destination, recordSteps } from "./dns.ts";

/** The steps that point a domain at an application or a platform's server, and the readiness check for its site. */
export async function recordsTo(
  scope: CallScope,
  topology: Topology,
  ref: string,
  domain: string,
  given?: string,
  more: Pick<Destination, "tunnelAlias" | "wasPlain"> = {},
) {
  const node = topology.get(ref);
  const destination = node
    ? destinationAt(topology, node, given)
    : { address: given, known: [given ?? []].flat(), isGiven: given !== undefined };
  const { awaits, ...records } = await recordSteps(scope, topology, domain, { ...destination, ...more });
  const site: ReadinessCheck = {
    what: "site",
    domain,
    address: awaits?.address ?? destination.address ?? domain,
  };
  return { ...records, site: awaits?.unwritten || awaits?.proxied ? awaits : site };
}

export function destinationAt(topology: Topology, node: Node, given?: string): Destination {
  const ingress = ingressOf(topology, node);
  const { addresses, preferred, proxies, machines } = ingress;
  const inUse = theOnly(recordedFor(topology, [node]).filter((ip) => isIP(ip) === 4));
  const neighbours = proxies.flatMap((proxy) => topology.neededBy(proxy, "application"));
  if (!given && inUse && leadsTo(ingress, inUse)) return { address: inUse, known: addresses, neighbours };

  const reported = machines.length > 0 || !isLocal(preferred ?? "") ? preferred : undefined;
  return { ...choose(given, addresses, reported, recordedFor(topology, neighbours)), neighbours };
}

/** The public address of a proxy connection. Its admin API's address is often private, so that is a last resort. */
export function destinationOn(
  topology: Topology,
  handle: ConnectionHandle,
  given?: string,
  among = topology.nodes,
): Destination {
  const own = among.filter((node) => node.connection.name === handle.name && hasRole("route", "proxy")(node));
  const ingresses = own.map((node) => ingressOf(topology, node));
  const host = new URL(handle.connection.url).hostname;
  const reported = new Set(
    ingresses.flatMap(({ preferred }) => (preferred && isPublic(preferred) ? preferred : [])),
  );
  if (reported.size === 0 && isPublic(host)) reported.add(host);
  const addresses = [...reported, ...ingresses.flatMap((ingress) => ingress.addresses)];
  return { ...choose(given, addresses, theOnly([...reported]), recordedFor(topology, own)), neighbours: own };
}

/** Prefers `given`, then a public address that a provider reports, then the one that the proxy's other domains use. */
function choose(
  given: string | undefined,
  addresses: string[],
  reported: string | undefined,
  recorded: string[],
) {
  if (given) {
    return {
      address: given,
      known: [given, ...addresses.filter((each) => familyOf(each) !== isIP(given))],
      isGiven: true,
    };
  }
  if (reported && isPublic(reported)) return { address: reported, known: addresses };
  const agreed = theOnly(recorded.filter((ip) => isIP(ip) === 4));
  return { address: agreed ?? reported, known: [...addresses, ...(agreed ? recorded : [])] };
}

function recordedFor(topology: Topology, nodes: Node[]): string[] {
  const domains = nodes.flatMap(({ resource }) => resource.domains);
  return [
    ...new Set(domains.flatMap((domain) => resolveInZones(topology, domain).addresses.map(({ ip }) => ip))),
  ];
}

function theOnly(addresses: string[]): string | undefined {
  return addresses.length === 1 ? addresses[0] : undefined;
}
