import { type JsonObject, toTable, type Unchecked } from "../../core/result.ts";
import { readWiringAround } from "../../topology/containers/needs.ts";
import { clientsOf, describeUnread, summarizeDependents } from "../../topology/dependents.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { ProbeSession } from "../../topology/probe-session.ts";
import { listDestinations } from "../../topology/zone-names.ts";
import type { Target } from "../resolve/targets.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { loadTopology } from "./load-topology.ts";

/** A slow connection must not delay the answer about the resource itself. */
const TIMEOUT_MS = 3000;

export type Neighbour = {
  relation: string;
  ref: string;
  name?: string;
};

/** A resource's dependencies and dependents, on all connections. `facts` has more for a zone or a machine. */
export async function joinedNeighbours(
  scope: CallScope,
  { handle, kind, ref }: Target,
): Promise<{ neighbours: Neighbour[]; facts?: JsonObject; unchecked: Unchecked[] }> {
  if (!handle.provider.roles?.[kind.kind]) return { neighbours: [], unchecked: [] };
  const { topology, unchecked } = await loadTopology(scope, { timeoutMs: TIMEOUT_MS, around: [ref] });
  const node = topology.get(ref);
  if (!node) return { neighbours: [], unchecked };

  await readWiringAround(topology, [node]);
  const probeSession = new ProbeSession(topology);
  const databases = hasRole("application")(node) ? await probeSession.databasesOf(node) : [];
  const { clients, unread } = await clientsOf(probeSession, node);
  const as = (relation: string) => (other: Node) => ({ relation, ref: other.ref, name: other.resource.name });
  const neighbours = [
    ...[...topology.needs(node), ...databases].map(as("needs")),
    ...[...topology.neededBy(node), ...clients].map(as("needed_by")),
  ];
  const onMachine = hasRole("server", "proxy", "container_host")(node)
    ? await summarizeDependents(probeSession, node)
    : undefined;
  const facts = {
    names: hasRole("zone")(node) ? toTable(listDestinations(topology, node)) : undefined,
    dependents: onMachine?.names,
  };
  return {
    neighbours,
    facts,
    unchecked: [...unchecked, ...describeUnread(node, [...unread, ...(onMachine?.unread ?? [])])],
  };
}
