import { parseRef } from "../../core/ref.ts";
import type { Part } from "../../provider-api/role.ts";
import { containersBehind } from "../../topology/containers/backends.ts";
import { containersOf } from "../../topology/containers/needs.ts";
import type { Dependents } from "../../topology/dependents.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { Draft, PreparedStep } from "../steps/types.ts";

/** The parts that other resources run on or behind, each with the parts that must be listed to find those. */
const DEPENDENT_PARTS: Partial<Record<Part, Part[]>> = {
  server: ["proxy", "route", "application", "database"],
  address: ["record", "route", "application"],
  load_balancer: ["record", "route", "application"],
  proxy: ["route", "application", "database"],
  database: ["application"],
  container: ["route", "application", "database"],
  container_group: ["route", "application", "database"],
};

const DOWN = /^(exited|stopped|disabled)\b/;

/** Interrupting more than one target in a change is destructive. */
export function dangersOfInterruptingTargets({ change: { together }, steps }: Draft): string[] {
  const targets = steps.filter(({ interrupts }) => interrupts).map(({ record }) => record.target);
  const count = together ? targets.length : new Set(targets).size;
  return count > 1 ? [`Interrupts ${count} resources${together ? " at once" : ""}.`] : [];
}

export function partOf({ handle, record }: PreparedStep): Part | undefined {
  return handle.provider.roles?.[parseRef(record.target ?? "")?.kind ?? ""]?.part;
}

function dependentPartsOf(step: PreparedStep): Part[] {
  const part = partOf(step);
  return (part && DEPENDENT_PARTS[part]) ?? [];
}

export function canHaveDependents(step: PreparedStep): boolean {
  return dependentPartsOf(step).length > 0;
}

/** Whether a step can take other resources down with its target. */
export function interruptsOthers(step: PreparedStep): boolean {
  return step.interrupts && canHaveDependents(step);
}

/** Such a step is destructive if several resources go down with its target, or if their number is unknown. */
export async function dangerOfInterrupting(
  scope: CallScope,
  topology: Topology,
  step: PreparedStep,
  found: Dependents | undefined,
): Promise<string | undefined> {
  const name = found?.node.resource.name ?? step.record.target;
  if (found && servicesAmong(topology, found).length > 1) {
    return `Interrupts several resources that depend on ${name}.`;
  }
  const isListed =
    topology.gapsIn(...dependentPartsOf(step)).length === 0 && !(await mayHaveHiddenDependents(scope, step));
  const isKnown = isListed && found?.unchecked.length === 0;
  return isKnown
    ? undefined
    : `May interrupt several resources: not all that depends on ${name} could be checked.`;
}

/**
 * The dependents that are running. A route and the application or container behind it count as one. The owner of a
 * target container, and the routes to either, are the target itself. A proxy's container counts through its routes.
 */
function servicesAmong(topology: Topology, { node, dependents }: Dependents): Node[] {
  const { containers } = topology;
  const own = containersOf(topology, node);
  const itself = [...own, ...own.flatMap((container) => containers.ownerOf(container) ?? [])];
  const routes = dependents.filter(hasRole("route"));
  const proxies = routes.map((route) => containers.placementOf(route)?.container);
  const workloads = dependents
    .filter(hasRole("application", "database", "container"))
    .filter((each) => !itself.includes(each) && !proxies.includes(each));
  const isCounted = (route: Node) =>
    containersBehind(topology, route).some((backend) => own.includes(backend)) ||
    topology.needs(route).some((backend) => workloads.includes(backend));
  return [...workloads, ...routes.filter((route) => !isCounted(route))].filter(
    ({ resource }) => !DOWN.test(resource.status ?? ""),
  );
}

/** Whether a connection that the caller may not use, and that is therefore not read, could have dependents of the target. */
export async function mayHaveHiddenDependents(
  { engine, connections }: CallScope,
  step: PreparedStep,
): Promise<boolean> {
  const hidden = engine.config.connections.filter(
    (connection) => !connections.includes(connection) && connection.credential?.from !== "request",
  );
  const handles = await Promise.all(hidden.map((connection) => engine.connect(connection)));
  const roles = handles.flatMap(({ provider }) => Object.values(provider.roles ?? {}));
  return roles.some(({ part }) => dependentPartsOf(step).includes(part));
}
