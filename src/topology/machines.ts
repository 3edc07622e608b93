import { isLocal } from "../provider-kit/addresses.ts";
import { enginesAt } from "./containers/engines.ts";
import type { Topology } from "./graph.ts";
import { hasRole, type Node, type NodeConnection } from "./node.ts";

/** One machine, however many connections know it. */
export interface Machine {
  name: string;
  /** Its server at a hosting provider, a platform's record of it, and its container host, in that order. */
  nodes: Node[];
  /** The connections that run on it and list no resource for it, as a Hub does. */
  appliances: NodeConnection[];
}

/** Joins the servers, platforms' servers, container hosts and appliances that are the same machine. */
export function machinesIn(topology: Topology): Machine[] {
  const { containers, nodes, connections } = topology;
  // A proxy that has no containers of its own is a program, and its address may be a container's name.
  const platformServers = nodes
    .filter(hasRole("proxy"))
    .filter(({ resource }) => resource.wiring?.containerLabels);
  const all = [
    ...nodes.filter(hasRole("server")),
    ...platformServers,
    ...nodes.filter(hasRole("container_host")),
  ];
  const appliances = connections.filter(({ provider }) => provider.capacity);

  const hostsOf = (engines: NodeConnection[]) => engines.flatMap((engine) => containers.hostOf(engine) ?? []);
  // A tunnel makes any machine look local, so a local address proves nothing.
  const at = (addresses: string[]) => {
    const remote = addresses.filter((address) => !isLocal(address));
    const records = platformServers.filter(({ resource }) =>
      resource.addresses.some((each) => remote.includes(each)),
    );
    return [
      ...remote.flatMap((host) => topology.machinesAt(host)),
      ...records,
      ...hostsOf(enginesAt(topology, remote)),
    ];
  };
  const enginesRunning = (appliance: NodeConnection) =>
    nodes
      .filter(({ connection }) => connection === appliance)
      .flatMap((node) => containers.ownedBy(node).map(({ connection }) => connection));

  const groups = joinOverlapping<Node | NodeConnection>([
    ...all.map((node) => [node, ...topology.needs(node, "server", "container_host")]),
    ...platformServers.map((node) => [node, ...at(node.resource.addresses)]),
    ...appliances.map((each) => [each, ...at([each.endpoint.host]), ...hostsOf(enginesRunning(each))]),
  ]);
  return groups.map((group) => {
    const own = {
      nodes: all.filter((node) => group.has(node)),
      appliances: appliances.filter((each) => group.has(each)),
    };
    return { name: own.nodes[0]?.resource.name ?? own.appliances[0]?.name ?? "", ...own };
  });
}

function joinOverlapping<Item>(lists: Item[][]): Set<Item>[] {
  const groupOf = new Map<Item, Set<Item>>();
  for (const list of lists) {
    const joined = new Set(list.flatMap((item) => [...(groupOf.get(item) ?? [item])]));
    for (const item of joined) groupOf.set(item, joined);
  }
  return [...new Set(groupOf.values())];
}

/** The machine that an application, a database or a container runs on. */
export function machineOf(topology: Topology, machines: Machine[], node: Node): Machine | undefined {
  const hosts = [...topology.linked(node), topology.containers.hostOf(node.connection)];
  return machines.find(
    ({ nodes, appliances }) =>
      appliances.includes(node.connection) || nodes.some((each) => hosts.includes(each)),
  );
}
