import { groupBy } from "../../core/collections.ts";
import { type ContainerLabels, matchesLabels } from "../../provider-api/container-labels.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import { compareMachines, type Engine, enginesAt } from "./engines.ts";

/** Joins the platforms' applications, databases and proxies to their containers. */
export interface Ownership {
  containers: Map<Node, Node[]>;
  owners: Map<Node, Node>;
  /** By a platform's server. */
  engines: Map<Node, Engine[]>;
}

export function findOwnership(topology: Topology): Ownership {
  const ownership: Ownership = { containers: new Map(), owners: new Map(), engines: new Map() };
  const all = topology.containers.engines.flatMap((engine) => topology.containers.on(engine));
  if (all.length === 0) return ownership;

  const byLabel = groupBy(all, ({ resource }) => Object.entries(resource.labels ?? {}).map(labelKey));
  const labelled = (labels: ContainerLabels) =>
    (byLabel.get(Object.entries(labels.required).map(labelKey)[0] ?? "") ?? []).filter(({ resource }) =>
      matchesLabels(resource.labels ?? {}, labels),
    );
  const own = (owner: Node, containers: Node[]) => {
    ownership.containers.set(owner, containers);
    for (const container of containers) ownership.owners.set(container, owner);
  };

  for (const workload of topology.nodes.filter(hasRole("application", "database"))) {
    const labels = workload.resource.wiring?.containerLabels;
    if (!labels) continue;
    const server = topology.linked(workload).find(hasRole("proxy"));
    const addresses = server?.resource.addresses ?? [workload.connection.endpoint.host];
    const containers = onMachine(topology, labelled(labels), addresses, labels);
    own(workload, containers);
    const [first] = containers;
    if (server && first) ownership.engines.set(server, [first.connection]);
  }

  for (const server of topology.nodes.filter(hasRole("proxy"))) {
    const labels = server.resource.wiring?.containerLabels;
    if (!labels) continue;
    const atAddress = enginesAt(topology, server.resource.addresses);
    const engines = ownership.engines.get(server) ?? (atAddress.length === 1 ? atAddress : []);
    const containers = labelled(labels).filter(({ connection }) => engines.includes(connection));
    own(server, containers);
    if (containers.length > 0) ownership.engines.set(server, engines);
  }
  return ownership;
}

function labelKey([name, value]: [string, string]): string {
  return `${name}=${value}`;
}

/** Leaves out the containers on other machines, such as those that stayed behind when an application moved. */
function onMachine(
  topology: Topology,
  containers: Node[],
  addresses: string[],
  labels: ContainerLabels,
): Node[] {
  if (containers.length === 0) return [];
  const engines = enginesAt(topology, addresses);
  const mayBeThere = ({ connection }: Node) =>
    engines.length > 0 || labels.repeats
      ? engines.includes(connection)
      : addresses.every((address) => compareMachines(topology, connection, address) === "unknown");
  const found = containers.filter(mayBeThere);
  return new Set(found.map(({ connection }) => connection)).size === 1 ? found : [];
}
