import { listSome } from "../core/collections.ts";
import type { JsonObject } from "../core/result.ts";
import { isPublic } from "./addresses.ts";
import { type Resolution, resolveInZones } from "./dns.ts";
import type { Topology } from "./graph.ts";
import { hostAddressesOf, ingressOf, leadsTo } from "./ingress.ts";
import { hasRole, type Node } from "./node.ts";

/** Where each name of a zone that has an address or an alias leads, by the providers' settings alone. */
export function listDestinations(topology: Topology, zone: Node): JsonObject[] {
  const records = topology
    .neededBy(zone, "record")
    .filter(({ resource }) => resource.addresses.length > 0 || resource.wiring?.alias);
  return [...new Set(records.flatMap(({ resource }) => resource.domains))].map((name) => {
    const resolution = resolveInZones(topology, name);
    const ips = resolution.addresses.map(({ ip }) => ip);
    const serving = topology.serving(name).map((node) => describeServing(topology, node, ips));
    return {
      name,
      alias_of: resolution.name === name ? undefined : resolution.name,
      proxied: resolution.records.some(({ resource }) => resource.wiring?.proxied) || undefined,
      leads_to: describeEnd(topology, resolution),
      served_by: listSome(serving) || null,
    };
  });
}

function describeEnd(topology: Topology, { state, name, addresses }: Resolution): string {
  const tunnel = topology.tunnels.at(name);
  if (tunnel) return `tunnel ${tunnel.resource.name}`;
  if (state === "found")
    return addresses.map(({ ip }) => `${ip} (${describeHolder(topology, ip)})`).join(", ");
  if (state === "elsewhere") return "a name outside the connected zones";
  return state === "loop" ? "nothing: its aliases form a loop" : "nothing: that name has no address";
}

function describeHolder(topology: Topology, ip: string): string {
  const [balancer] = topology.at(ip, "load_balancer");
  if (balancer) {
    const targets = topology.needs(balancer, "server").map(({ resource }) => resource.name);
    return `load balancer ${balancer.resource.name}, to ${listSome(targets) || "no known server"}`;
  }
  const [machine] = [...topology.machinesAt(ip), ...topology.at(ip, "proxy")];
  if (machine)
    return machine.resource.status === "off" ? `${machine.resource.name}, off` : machine.resource.name;
  const [reserved] = topology.at(ip, "address");
  if (reserved) return topology.parkedAt(ip) ? "yours, but assigned to no machine" : reserved.resource.name;
  if (!isPublic(ip)) return "a private address";
  return topology.knowsMachines()
    ? "not an address of any connection"
    : "not known: no full list of machines";
}

function describeServing(topology: Topology, node: Node, ips: string[]): string {
  const { kind, name, status, wiring } = node.resource;
  const ingress = ingressOf(topology, node);
  const isThere = (ip: string) => leadsTo(ingress, ip) || hostAddressesOf(topology, node).includes(ip);
  const [machine] = ingress.machines;
  const isElsewhere = machine && ips.length > 0 && !ips.some(isThere);
  const backends = wiring?.upstreams?.length ? ` to ${listSome(wiring.upstreams)}` : "";
  const what = hasRole("route")(node) ? `${node.ref}${backends}` : `${kind} ${name}`;
  const notes = [status, isElsewhere && `on ${machine.resource.name}, where the record does not lead`];
  return notes.some(Boolean) ? `${what} (${notes.filter(Boolean).join("; ")})` : what;
}
