import { isIP } from "node:net";
import { familyOf, isPublic } from "./addresses.ts";
import { filterOf, sourcesFor } from "./firewalls.ts";
import type { Topology } from "./graph.ts";
import { holdsAddress } from "./match.ts";
import { hasRole, type Node } from "./node.ts";

/** The proxies, machines and addresses through which requests reach a route or an application. */
export interface Ingress {
  proxies: Node[];
  machines: Node[];
  /** The addresses and networks of the proxies and machines, and of their load balancers. */
  addresses: string[];
  /** The IP families (4, 6) for which `addresses` is complete. */
  complete: number[];
  /** The IPv4 address, or failing that the IPv6 one, that a record should have. */
  preferred?: string;
}

export function ingressOf(topology: Topology, node: Node): Ingress {
  const proxies = hasRole("proxy")(node) ? [node] : topology.needs(node, "proxy");
  const hosts = [
    node.resource.wiring?.entrance?.host ?? [],
    ...proxies.map(({ resource }) => resource.addresses),
  ].flat();
  const machines = [...new Set(hosts.flatMap((host) => topology.machinesAt(host)))];
  const reachable = machines.flatMap((machine) => [
    machine,
    ...topology.neededBy(machine, "address", "load_balancer"),
  ]);
  const own = hosts.filter(isPublic);
  const addresses = [...new Set([...own, ...reachable.flatMap(({ resource }) => resource.addresses)])];

  // Only a machine's provider lists all its addresses. A proxy known by one address may have others.
  const complete = machines.length > 0 ? [4, 6] : own.map(familyOf);
  // A machine that is closed to the public is meant to be reached through its load balancer.
  const isClosed = (machine: Node) => sourcesFor(filterOf(topology, machine, undefined), 443) !== "everyone";
  const balancers = machines
    .filter(isClosed)
    .flatMap((machine) => topology.neededBy(machine, "load_balancer"));
  const single = [...balancers.flatMap(({ resource }) => resource.addresses), ...addresses].filter(
    (address) => isIP(address),
  );
  const usable = single.some(isPublic) ? single.filter(isPublic) : single;
  const preferred = usable.find((address) => isIP(address) === 4) ?? usable[0];
  return { proxies, machines, addresses, complete, preferred };
}

export function leadsTo({ addresses }: Ingress, ip: string): boolean {
  return addresses.some((known) => holdsAddress(known, ip));
}
