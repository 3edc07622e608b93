import { Problem } from "../../core/problem.ts";
import { roleAs } from "../../provider-api/role.ts";
import { familyOf } from "../../topology/addresses.ts";
import { filterOf, sourcesFor } from "../../topology/firewalls.ts";
import { ingressOf } from "../../topology/ingress.ts";
import { callOn, type Node } from "../../topology/node.ts";
import type { AppMove } from "./types.ts";

/** Refuses unless the new server lets in whoever may reach this port of the old one. */
export function requireOpen({ topology, from, to }: AppMove, address: string, port: number): void {
  const filterAt = (machine: Node) => filterOf(topology, machine, machine.resource.wiring?.inbound);
  const [machine] = topology.machinesAt(address);
  if (!machine) return;
  const filter = filterAt(machine);
  const allowed = sourcesFor(filter, port, familyOf(address));
  if (allowed === "everyone" || !filter.node) return;
  const [old] = ingressOf(topology, from).machines;
  const needed = old ? sourcesFor(filterAt(old), port, familyOf(address)) : "everyone";
  if (needed !== "everyone" && needed.every((source) => allowed.includes(source))) return;

  const opening =
    needed === "everyone" && roleAs(filter.node.role, "firewall")?.open(filter.node.resource, port);
  throw new Problem(
    "conflict",
    `The firewall ${filter.node.ref} closes port ${port} of ${to.resource.name} to ${needed === "everyone" ? "visitors" : needed.join(", ")}. Open it as on ${from.resource.name}, then repeat this call.`,
    { next: opening ? [callOn(filter.node, opening)] : undefined },
  );
}
