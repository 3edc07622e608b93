import { groupBy } from "../../../core/collections.ts";
import { matchesLabels } from "../../../provider-api/container-labels.ts";
import type { Topology } from "../../../topology/graph.ts";
import { hasRole, type Node } from "../../../topology/node.ts";

/** One log, which takes one call of a kind's `logs`. */
export interface LogSource {
  /** Says in the result whose a line is. */
  label: string;
  node: Node;
  container?: string;
}

/** An application, a database or a container that stands for itself, with the logs that cover it. */
export interface Subject {
  node: Node;
  label: string;
  sources: LogSource[];
}

/**
 * Finds the logs of these resources, each only once. A platform's resource is read from its containers where an engine
 * has them, since that gives times, every container, and those that have stopped. `container` keeps only that one.
 */
export function subjectsOf(topology: Topology, selected: Node[], container: string | undefined): Subject[] {
  const ownerOf = ownerFinder(topology);
  const readable = distinctContainers(topology);
  const owned = groupBy(readable, (each) => [ownerOf(each) ?? []].flat());
  const nodes = selected.flatMap((node) =>
    hasRole("container_group")(node) ? topology.neededBy(node, "container") : node,
  );
  const distinct = nodes.filter(
    (node) => !hasRole("container")(node) || !mayRead(node) || readable.includes(node) || nodes.length === 1,
  );
  const bySubject = groupBy([...new Set(distinct)], (node) => [ownerOf(node) ?? node]);
  const byName = groupBy([...bySubject.keys()], ({ resource }) => [resource.name]);

  const subjects = [...bySubject].map(([node, chosen]): Subject => {
    const label = byName.get(node.resource.name)?.length === 1 ? node.resource.name : node.ref;
    const all = owned.get(node) ?? [];
    // Containers that only the labels join may have stayed behind when the application moved.
    const isCovered = all.some(
      (each) => topology.containers.ownerOf(each) || topology.containers.isRunning(each),
    );
    const containers = chosen.includes(node) ? all : chosen;
    const sources = [
      ...containers
        .filter((each) => container === undefined || namesOf(each).includes(container))
        .map((each) => ({ label: all.length > 1 ? `${label}/${shortName(each, all)}` : label, node: each })),
      ...(chosen.includes(node) && !isCovered ? ownSources(node, label, container) : []),
    ];
    return { node, label, sources };
  });
  // If a limit leaves some out, let it be containers that have stopped.
  const hasStopped = ({ node }: Subject) =>
    Number(hasRole("container")(node) && !topology.containers.isRunning(node));
  return subjects
    .filter(({ sources }) => sources.length > 0)
    .sort((one, other) => hasStopped(one) - hasStopped(other));
}

function mayRead({ connection, kind }: Node): boolean {
  return connection.permits(kind.operations.logs ?? "");
}

/** The containers whose logs the caller may read. Two connections may lead to the same engine. */
function distinctContainers({ nodes, containers }: Topology): Node[] {
  const identityOf = (node: Node) =>
    `${containers.hostOf(node.connection)?.resource.name} ${node.resource.name} ${containers.wiringOf(node).createdAt}`;
  const copies = groupBy(nodes.filter(hasRole("container")).filter(mayRead), (node) => [identityOf(node)]);
  return [...copies.values()].flatMap((same) => same.slice(0, 1));
}

/** The platform's resource that a container runs for, also on another machine than its server. */
function ownerFinder({ nodes, containers }: Topology): (node: Node) => Node | undefined {
  const workloads = nodes.filter(hasRole("application", "database"));
  return (node) => {
    if (!hasRole("container")(node)) return undefined;
    const owner = containers.ownerOf(node);
    if (owner) return owner.kind.logs ? owner : undefined;
    return workloads.find(({ resource }) => {
      const labels = resource.wiring?.containerLabels;
      return labels && !labels.repeats && matchesLabels(node.resource.labels ?? {}, labels);
    });
  };
}

function namesOf({ resource }: Node): string[] {
  return [String(resource.details.service ?? resource.name), resource.name];
}

/** Replicas share a service, and only their own names tell them apart. */
function shortName(container: Node, siblings: Node[]): string {
  const [service = ""] = namesOf(container);
  return siblings.filter((each) => namesOf(each)[0] === service).length > 1
    ? container.resource.name
    : service;
}

function ownSources(node: Node, label: string, wanted: string | undefined): LogSource[] {
  const names = node.kind.logContainers?.(node.resource) ?? [];
  if (names.length === 0)
    return wanted === undefined || namesOf(node).includes(wanted) ? [{ label, node }] : [];
  return names
    .filter((name) => wanted === undefined || name === wanted)
    .map((container) => ({ label: names.length > 1 ? `${label}/${container}` : label, node, container }));
}
