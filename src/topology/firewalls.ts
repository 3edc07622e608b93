import type { PortRule } from "../provider-api/role.ts";
import { familyOf, isEveryone } from "./addresses.ts";
import type { Topology } from "./graph.ts";
import type { Node } from "./node.ts";

/** The firewall rules for a machine's inbound traffic. */
export interface Filter {
  /** A firewall, or the machine itself if it has built-in rules. Undefined if there is no firewall. */
  node?: Node;
  openings: PortRule[];
}

/** Rules of several firewalls add up: traffic passes if any of them allows it. */
export function filterOf(topology: Topology, machine: Node, own: PortRule[] | undefined): Filter {
  const firewalls = topology.needs(machine, "firewall");
  const openings = [...(own ?? []), ...firewalls.flatMap(({ resource }) => resource.wiring?.inbound ?? [])];
  return { node: own ? machine : firewalls[0], openings };
}

/** A machine's filter, with its built-in rules read now. Undefined if some of its rules could not be read. */
export async function readFilter(topology: Topology, machine: Node): Promise<Filter | undefined> {
  const { role, connection, resource } = machine;
  const inspection = await role?.inspect?.(connection.context(), resource);
  const isUnknown = (inspection && !inspection.wiring) || topology.isUnread(connection, "firewall");
  return isUnknown ? undefined : filterOf(topology, machine, inspection?.wiring?.inbound);
}

/** The networks from which a port can be reached, or `everyone`. */
export function sourcesFor({ node, openings }: Filter, port: number, family?: number): string[] | "everyone" {
  const sources = openings
    .filter(({ from, to }) => from <= port && port <= to)
    .flatMap((each) => each.sources)
    .filter((source) => !family || familyOf(source) === family);
  return !node || sources.some(isEveryone) ? "everyone" : sources;
}
