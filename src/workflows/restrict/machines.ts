import { Problem } from "../../core/problem.ts";
import type { CallScope } from "../../engine/runtime/call-scope.ts";
import type { AccessGoal } from "../../provider-api/goal.ts";
import { rangeOf } from "../../provider-kit/addresses.ts";
import { isPublic } from "../../topology/addresses.ts";
import { readFilter, sourcesFor } from "../../topology/firewalls.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import { findMachine, machinesUnder } from "../machines.ts";

export interface Machines {
  /** Those whose firewalls are written. */
  open: Node[];
  /** Nobody can reach the port there. Restricting it must not open it, unless the caller names the machine. */
  closed: Node[];
  /** The proxies and container hosts on machines that no connection lists. */
  outside: Node[];
}

export async function chooseMachines(
  scope: CallScope,
  topology: Topology,
  port: number,
  names: string[] | undefined,
): Promise<Machines> {
  const named: Node[] = [];
  for (const name of names ?? []) named.push(await findMachine(scope, topology, name));
  requireListed(topology, named);
  if (names) return { open: [...new Set(named)], closed: [], outside: [] };

  const outside = topology.nodes
    .filter(hasRole("proxy", "container_host"))
    .filter((node) => machinesUnder(topology, node).length === 0)
    // A proxy on a connected container host is that host's machine.
    .filter((node) => topology.needs(node, "container", "container_host").length === 0);
  const machines: Machines = { open: [], closed: [], outside };
  for (const machine of topology.nodes.filter(hasRole("server"))) {
    const filter = await readFilter(topology, machine);
    if (!filter)
      throw new Problem("conflict", `The firewall of ${machine.ref} is being changed. Try again in 30 s.`);
    machines[sourcesFor(filter, port).length === 0 ? "closed" : "open"].push(machine);
  }
  if (machines.open.length > 0) return machines;
  if (machines.closed.length === 0) {
    throw new Problem(
      "not_configured",
      "No connection has a machine with a firewall. Connect Hetzner Cloud or Robot, or use the host's own firewall.",
    );
  }
  throw new Problem(
    "conflict",
    `Port ${port} is already closed to everyone on all machines that a connected firewall covers. To open it to these addresses, name the machines in "servers".`,
  );
}

/** A list that is missing could hide a machine, a rule that keeps the port open, or a load balancer that needs it. */
function requireListed(topology: Topology, named: Node[]): void {
  const gap = topology
    .gapsIn("server", "firewall", "load_balancer")
    .find(({ connection }) => named.length === 0 || named.some((node) => node.connection === connection));
  if (!gap) return;
  throw new Problem(
    gap.problem.reason,
    `Nothing was written, because "${gap.connection.name}" could not be read. Try again, or name machines of other connections in "servers". ${gap.problem.message}`,
  );
}

export function uncovered({ ref, resource }: Node, port: number): AccessGoal["uncovered"][number] {
  const mayBePublic = (host: string) => isPublic(host) || (host.includes(".") && !rangeOf(host));
  return {
    source: ref,
    message: `No connected firewall covers the machine of ${resource.name}, so port ${port} stays as it is there.`,
    isPublic: resource.addresses.some((address) => mayBePublic(address.replace(/\/\d+$/, ""))),
  };
}
