import { groupBy, listSome } from "../../../core/collections.ts";
import { KILLED } from "../../../provider-kit/containers/state.ts";
import type { Topology } from "../../../topology/graph.ts";
import { hasRole, type Node } from "../../../topology/node.ts";

const MAX_NAMES = 8;

/** What the lists show to be wrong with these resources now. A program that is killed may log nothing about it. */
export function describeTroubles({ containers }: Topology, nodes: Node[]): string[] {
  const troubleOf = (node: Node) => {
    const { status = "" } = node.resource;
    const { lastExitCode, isReplaced } = containers.wiringOf(node);
    if (isReplaced) return [];
    if (status.startsWith("restarting")) return ["In a restart loop"];
    if (status === "running:unhealthy") return ["Unhealthy"];
    if (status !== "exited" || !hasRole("container")(node)) return [];
    return lastExitCode === KILLED ? ["Killed, for memory or by a stop that timed out"] : [];
  };
  // A platform's status lags behind that of its containers.
  const all = nodes.flatMap((node) =>
    containers.ownedBy(node).length > 0 ? containers.ownedBy(node) : node,
  );
  return [...groupBy(all, troubleOf)].map(([trouble, some]) => {
    const names = some.map((node) => (containers.ownerOf(node) ?? node).resource.name);
    return `${trouble}: ${listSome([...new Set(names)], MAX_NAMES)}.`;
  });
}
