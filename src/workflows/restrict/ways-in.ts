import { isIP } from "node:net";
import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import { isLocal, toCidr } from "../../provider-kit/addresses.ts";
import { familyOf, isPublic } from "../../topology/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { machinesUnder } from "../machines.ts";

const SSH_PORT = 22;

/** Networks that the stack itself needs to reach a machine's port from. */
export interface WayIn {
  machine: Node;
  sources: string[];
  /** The start of a clause, which the machine's name ends. */
  why: string;
}

export async function findWaysIn(
  scope: CallScope,
  topology: Topology,
  port: number,
  machines: Node[],
  coolify: string[] | undefined,
): Promise<WayIn[]> {
  const ways = machines.flatMap((machine) => waysOfBalancers(topology, machine, port));
  for (const { name } of scope.engine.config.connections.filter(({ provider }) => provider === "coolify")) {
    const servers = topology.nodes.filter((node) => node.connection.name === name && hasRole("proxy")(node));
    const isRead = topology.connections.some(
      (each) => each.name === name && !topology.isUnread(each, "proxy"),
    );
    if (!isRead && port === SSH_PORT) {
      if (!coolify) throw unknownAddress("A Coolify's servers could not be listed");
      ways.push(...machines.map((machine) => ({ machine, sources: coolify, why: "Coolify may connect to" })));
    }
    ways.push(...waysOfSsh(topology, servers, port, machines, coolify));
    ways.push(...waysOfReports(topology, servers, port, machines));
  }
  return ways.filter(({ sources }) => sources.length > 0);
}

/** A load balancer connects from its public addresses, unless it uses a private network, which is not filtered. */
function waysOfBalancers(topology: Topology, machine: Node, port: number): WayIn[] {
  return topology.neededBy(machine, "load_balancer").flatMap(({ resource: { name, addresses, wiring } }) => {
    const targets = (wiring?.forwards ?? []).flatMap((each) => (each.toPort === port ? each.targets : []));
    const isFiltered = targets.some(({ server, address, privately }) =>
      address ? topology.machinesAt(address).includes(machine) : server === machine.resource.id && !privately,
    );
    const why = `the load balancer ${name} forwards its visitors, whoever they are, to`;
    return isFiltered ? { machine, sources: addresses.filter(isPublic).map(toCidr), why } : [];
  });
}

/** Coolify does everything on its other servers over SSH. Its own server it reaches from inside. */
function waysOfSsh(
  topology: Topology,
  servers: Node[],
  port: number,
  machines: Node[],
  given: string[] | undefined,
): WayIn[] {
  const host = servers.find(({ resource }) => resource.wiring?.adminInterface);
  const home = host ? machinesUnder(topology, host) : [];
  const dialled = servers.filter(
    (each) => each !== host && (each.resource.wiring?.sshPort ?? SSH_PORT) === port,
  );
  return dialled.flatMap((server) => {
    const [address = ""] = server.resource.addresses;
    const known = machinesUnder(topology, server);
    // A host name that no connected zone resolves may be any of the machines.
    const mayBeAny = known.length === 0 && !isIP(address);
    const reached = machines.filter((each) => (mayBeAny || known.includes(each)) && !home.includes(each));
    // Only a machine with built-in rules filters its private network.
    const filtered = reached.filter((each) => !isIP(address) || isPublic(address) || each.role?.inspect);
    if (filtered.length === 0) return [];
    const sources = given ?? (host ? addressesTowards(topology, host, address) : []);
    if (sources.length === 0)
      throw unknownAddress(`Coolify connects to ${server.resource.name} on this port`);
    return filtered.map((machine) => ({ machine, sources, why: "Coolify connects from there over SSH to" }));
  });
}

/** Coolify's other servers report their containers' status to its API, and on this port that bypasses its proxy. */
function waysOfReports(topology: Topology, servers: Node[], port: number, machines: Node[]): WayIn[] {
  const host = servers.find(({ resource }) => resource.wiring?.adminInterface?.ports[0] === port);
  if (!host) return [];
  const [address = ""] = host.resource.addresses;
  const senders = servers.filter((each) => each !== host);
  const sources = senders.flatMap((each) =>
    addressesTowards(topology, each, isPublic(address) ? address : ""),
  );
  const why = "Coolify's other servers report their status from there to";
  return machinesUnder(topology, host)
    .filter((machine) => machines.includes(machine))
    .map((machine) => ({ machine, sources: [...new Set(sources)], why }));
}

/** The addresses that a server's connections to `target` can come from. For a host name, those of both families. */
export function addressesTowards(topology: Topology, server: Node, target: string): string[] {
  const own = machinesUnder(topology, server).flatMap(({ resource }) => resource.addresses);
  const fits = (address: string) =>
    isIP(target)
      ? familyOf(address) === isIP(target) && isPublic(address) === isPublic(target)
      : isPublic(address);
  const candidates = own.length > 0 ? own : server.resource.addresses.filter((each) => !isLocal(each));
  return candidates.filter(fits).map(toCidr);
}

function unknownAddress(cause: string): Problem {
  return new Problem(
    "invalid_arguments",
    `${cause}, and the address that it connects from is not known, so this could lock it out. Pass "coolify_addresses": the public addresses of Coolify's own server, or for Coolify Cloud those at https://coolify.io/ipv4.txt and ipv6.txt.`,
  );
}
