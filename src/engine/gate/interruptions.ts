import { parseRef } from "../../core/ref.ts";
import type { Part } from "../../provider-api/role.ts";
import type { Dependents } from "../../topology/dependents.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, type Node } from "../../topology/node.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { PreparedStep } from "../steps/prepare.ts";

/** What other resources run on or behind, each with the lists that tell which. */
const CARRIES: Partial<Record<Part, Part[]>> = {
  server: ["proxy", "route", "application", "database"],
  address: ["record", "route", "application"],
  load_balancer: ["record", "route", "application"],
  proxy: ["route", "application", "database"],
  database: ["application"],
};

const DOWN = /^(exited|stopped|disabled)\b/;

export function partOf({ handle, step }: PreparedStep): Part | undefined {
  return handle.provider.roles?.[parseRef(step.target ?? "")?.kind ?? ""]?.part;
}

function carriedBy(work: PreparedStep): Part[] {
  const part = partOf(work);
  return (part && CARRIES[part]) ?? [];
}

export function carriesOthers(work: PreparedStep): boolean {
  return carriedBy(work).length > 0;
}

/** Whether a step can take other resources down with its target. */
export function interruptsOthers(work: PreparedStep): boolean {
  return work.interrupts && carriesOthers(work);
}

/** Why such a step is destructive: several resources go down with it, or nobody can tell how many. */
export async function dangerOfInterrupting(
  scope: CallScope,
  topology: Topology,
  work: PreparedStep,
  found: Dependents | undefined,
): Promise<string | undefined> {
  const name = found?.node.resource.name ?? work.step.target;
  if (found && servicesAmong(topology, found.dependents).length > 1) {
    return `Interrupts several resources that depend on ${name}.`;
  }
  const isListed = topology.gapsIn(...carriedBy(work)).length === 0 && !(await reachesTooLittle(scope, work));
  const isKnown = isListed && found?.unchecked.length === 0;
  return isKnown
    ? undefined
    : `May interrupt several resources: not all that depends on ${name} could be checked.`;
}

/** What is up. A route counts only where the application behind it does not. */
function servicesAmong(topology: Topology, dependents: Node[]): Node[] {
  const workloads = new Set(dependents.filter(hasRole("application", "database")));
  const routes = dependents
    .filter(hasRole("route"))
    .filter((route) => !topology.needs(route).some((backend) => workloads.has(backend)));
  return [...workloads, ...routes].filter(({ resource }) => !DOWN.test(resource.status ?? ""));
}

/** Whether a connection that the caller does not reach, and that is not read, could hold what stands on a target. */
export async function reachesTooLittle(
  { engine, connections }: CallScope,
  work: PreparedStep,
): Promise<boolean> {
  const beyond = engine.config.connections.filter(
    (connection) => !connections.includes(connection) && connection.credential?.from !== "request",
  );
  const handles = await Promise.all(beyond.map((connection) => engine.connect(connection)));
  const roles = handles.flatMap(({ provider }) => Object.values(provider.roles ?? {}));
  return roles.some(({ part }) => carriedBy(work).includes(part));
}
