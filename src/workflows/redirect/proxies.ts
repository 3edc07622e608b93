import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import { resolveInZones } from "../../topology/dns.ts";
import type { Topology } from "../../topology/graph.ts";
import { hostAddressesOf, ingressOf, leadsTo } from "../../topology/ingress.ts";
import { holdsAddress } from "../../topology/match.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import { tunnelAliasOf } from "../tunnel-route.ts";

/** One reverse proxy: a Caddy, a server of CaddyUI, or a platform's on one of its servers. */
export interface ProxyPlace {
  handle: ConnectionHandle;
  /** Undefined if the connection is the proxy. */
  node?: Node;
  /** Its routes or applications. */
  sites: Node[];
  /** It has no routes of its own, only those of its applications. */
  isPlatform: boolean;
}

export async function listProxies(scope: CallScope, topology: Topology): Promise<ProxyPlace[]> {
  const handles = (await scope.connectAll()).filter(({ provider }) => provider.redirect);
  return handles.flatMap((handle): ProxyPlace[] => {
    const own = topology.nodes.filter(({ connection }) => connection.name === handle.name);
    const isPlatform = !handle.provider.expose;
    const nodes = own.filter(hasRole("proxy"));
    if (nodes.length === 0)
      return isPlatform ? [] : [{ handle, sites: own.filter(hasRole("route")), isPlatform }];
    return nodes.map((node) => ({
      ...{ handle, node, isPlatform },
      sites: topology.neededBy(node, "route", "application").filter((each) => own.includes(each)),
    }));
  });
}

export function nameOfProxy({ handle, node }: ProxyPlace): string {
  return node?.ref ?? handle.name;
}

/**
 * The proxy that the domain's visitors get to. If they get to none that is connected: the one that has the domain, else
 * the destination's, else the only one that has routes of its own. Each list holds equal choices.
 */
export async function rankProxies(
  scope: CallScope,
  topology: Topology,
  proxies: ProxyPlace[],
  domain: string,
  destination: string,
): Promise<ProxyPlace[][]> {
  const serving = (name: string) => {
    const nodes = topology.serving(name);
    return proxies.filter(({ sites }) => sites.some((site) => nodes.includes(site)));
  };
  const addresses = await addressesOf(scope, topology, proxies, domain);
  const reached = proxies.filter((proxy) => isReached(topology, proxy, domain, addresses));
  const [holding, atDestination] = [serving(domain), serving(destination)];
  const standalone = proxies.filter(({ isPlatform }) => !isPlatform);
  if (reached.length === 0) {
    const isHidden = resolveInZones(topology, domain).state === "elsewhere" && addresses.length > 0;
    // A CDN or a router that no connection has may lead to the proxy that has the name.
    return isHidden && holding.length > 0
      ? [narrow(holding, standalone)]
      : [atDestination, holding, standalone];
  }
  // A proxy that has the domain on the same machine as a platform is in front of it.
  const best = holding.some((each) => reached.includes(each))
    ? narrow(narrow(reached, holding), standalone)
    : narrow(reached, atDestination);
  return [best];
}

function narrow(proxies: ProxyPlace[], preferred: ProxyPlace[]): ProxyPlace[] {
  const both = proxies.filter((each) => preferred.includes(each));
  return both.length > 0 ? both : proxies;
}

/** A connected zone also shows the origin behind a CDN. */
async function addressesOf(scope: CallScope, topology: Topology, [some]: ProxyPlace[], domain: string) {
  const { state, addresses } = resolveInZones(topology, domain);
  if (state !== "elsewhere" || !some || tunnelAliasOf(topology, domain)) return addresses.map(({ ip }) => ip);
  const answer = await scope.context(some.handle).resolveDns?.(domain);
  return answer?.state === "found" ? answer.addresses : [];
}

function isReached(topology: Topology, { node, sites }: ProxyPlace, domain: string, addresses: string[]) {
  const names = sites.flatMap(({ resource }) => resource.domains);
  const tunnel = tunnelAliasOf(topology, domain);
  if (tunnel) return names.some((name) => tunnelAliasOf(topology, name) === tunnel);

  const parts = [node ?? [], sites].flat();
  const ingresses = parts.map((each) => ingressOf(topology, each));
  // Where no provider has the proxy's machine, the records of its sites tell its address.
  const recorded = ingresses.some(({ machines }) => machines.length > 0)
    ? []
    : names.flatMap((name) => resolveInZones(topology, name).addresses.map(({ ip }) => ip));
  const others = [...recorded, ...parts.flatMap((each) => hostAddressesOf(topology, each))];
  return addresses.some(
    (ip) =>
      ingresses.some((ingress) => leadsTo(ingress, ip)) || others.some((each) => holdsAddress(each, ip)),
  );
}

export function onlyProxy(proxies: ProxyPlace[], domain: string): ProxyPlace | undefined {
  if (proxies.length <= 1) return proxies[0];
  throw new Problem(
    "ambiguous",
    `Several proxies could redirect ${domain}: ${listSome(proxies.map(nameOfProxy), 10)}. Pass one as "via".`,
  );
}
