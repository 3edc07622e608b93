import { groupBy, listSome } from "../../core/collections.ts";
import type { JsonObject } from "../../core/result.ts";
import type { PortRule } from "../../provider-api/role.ts";
import { familyOf, isEveryone, isPublic } from "../addresses.ts";
import type { Filter } from "../firewalls.ts";
import type { Topology } from "../graph.ts";
import { type Machine, machinesIn } from "../machines.ts";
import { hasRole, type Node } from "../node.ts";
import { bindingsOf, selectReachable } from "./published-ports.ts";

export const PORT_COLUMNS = ["ref", "name", "open_ipv4", "open_ipv6", "restricted", "published"];
const LAST_PORT = 65_535;
const MAX_LISTED = 10;

type Range = Pick<PortRule, "from" | "to">;

/** For each machine and load balancer, the TCP ports that everyone can reach, and those that only some can. */
export function listOpenPorts(topology: Topology, filters: Map<Node, Filter>): JsonObject[] {
  const machines = machinesIn(topology).map((machine) => {
    const [first] = machine.nodes;
    const filter = first && filters.get(first);
    return {
      ref: first?.ref,
      name: machine.name,
      ...(first && filter ? describeFilter(topology, first, filter) : byFamily(() => "unknown")),
      published: describePublished(topology, machine),
    };
  });
  const balancers = topology.nodes.filter(hasRole("load_balancer")).map((node) => {
    const ports = (node.resource.wiring?.forwards ?? []).map(({ port }) => ({ from: port, to: port }));
    const open = byFamily((family) => describeOpen(topology, node, family, ports));
    return { ref: node.ref, name: node.resource.name, ...open };
  });
  return [...machines, ...balancers];
}

function byFamily(describe: (family: number) => string) {
  return { open_ipv4: describe(4), open_ipv6: describe(6) };
}

function describeFilter(topology: Topology, machine: Node, { node, openings }: Filter): JsonObject {
  const openTo = (family: number) =>
    node
      ? openings.filter(({ sources }) =>
          sources.some((each) => isEveryone(each) && familyOf(each) === family),
        )
      : [{ from: 1, to: LAST_PORT }];
  const bySources = groupBy(openings, ({ sources }) => {
    const some = sources.filter((each) => !isEveryone(each));
    return some.length > 0 ? [listSome(some, MAX_LISTED)] : [];
  });
  const restricted = [...bySources].map(([sources, rules]) => `${describeRanges(rules)} from ${sources}`);
  return {
    ...byFamily((family) => describeOpen(topology, machine, family, openTo(family))),
    restricted: restricted.join("; ") || undefined,
  };
}

function describeOpen(topology: Topology, node: Node, family: number, ranges: Range[]): string {
  const addresses = [node, ...topology.neededBy(node, "address")].flatMap(
    ({ resource }) => resource.addresses,
  );
  const isReachable = addresses.some((each) => isPublic(each) && familyOf(each) === family);
  return isReachable ? describeRanges(ranges) : "no public address";
}

function describeRanges(ranges: Range[]): string {
  const merged: Range[] = [];
  for (const { from, to } of ranges.toSorted((one, other) => one.from - other.from)) {
    const last = merged.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else merged.push({ from, to });
  }
  if (merged.some(({ from, to }) => from <= 1 && to === LAST_PORT)) return "all";
  return merged.map(({ from, to }) => (from === to ? from : `${from}-${to}`)).join(", ") || "none";
}

/** The ports that running containers publish beyond loopback. Undefined if no engine is known on the machine. */
function describePublished(topology: Topology, { nodes }: Machine): string | undefined {
  const { containers } = topology;
  const all = nodes.filter(hasRole("container_host")).flatMap(({ connection }) => containers.on(connection));
  if (all.length === 0) return undefined;
  const published = all
    .filter((each) => containers.isRunning(each))
    .flatMap((container) => {
      const owner = containers.ownerOf(container);
      const { name } = (owner && !hasRole("proxy")(owner) ? owner : container).resource;
      const ports = selectReachable(bindingsOf(topology, container)).map(({ port }) => ({
        from: port,
        to: port,
      }));
      return ports.length > 0 ? `${name} (${describeRanges(ports)})` : [];
    });
  return listSome(published, MAX_LISTED) || "none";
}
