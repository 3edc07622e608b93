import { Problem } from "../core/problem.ts";
import { resolveTarget } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { Topology } from "../topology/graph.ts";
import { ingressOf } from "../topology/ingress.ts";
import { asDomain, named } from "../topology/match.ts";
import { hasRole, listSome, type Node } from "../topology/node.ts";

/** The machine that has this name, ref or address, or that runs the resource or serves the domain that has it. */
export async function findMachine(scope: CallScope, topology: Topology, text: string): Promise<Node> {
  const machines = topology.nodes.filter(hasRole("server"));
  const under = (node: Node) => (hasRole("server")(node) ? [node] : machinesUnder(topology, node));
  const matches = [
    machines.filter(({ resource }) => named(text)(resource)),
    topology.serving(asDomain(text)).flatMap(under),
    topology.machinesAt(text),
  ].find((some) => some.length > 0);
  const other = matches ? undefined : await resolveTarget(scope, text, { forWrite: true });
  const found = matches ?? [topology.get(other?.ref ?? "") ?? []].flat().flatMap(under);

  const [machine, ...rest] = new Set(found);
  if (machine && rest.length === 0) return machine;
  if (machine) {
    const refs = listSome([machine, ...rest].map(({ ref }) => ref));
    throw new Problem("ambiguous", `"${text}" fits several machines: ${refs}. Pass the ref of one.`);
  }
  const [gap] = topology.gapsIn("server");
  throw (
    gap?.problem ??
    new Problem(
      "not_found",
      `No connection has the machine of ${other?.ref}. They have ${listSome(machines.map(({ resource }) => resource.name)) || "none"}.`,
    )
  );
}

/** The machines that a proxy, a container host, or something behind a proxy runs on. */
export function machinesUnder(topology: Topology, node: Node): Node[] {
  return hasRole("container_host")(node)
    ? topology.needs(node, "server")
    : ingressOf(topology, node).machines;
}
