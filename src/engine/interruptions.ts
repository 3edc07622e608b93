import type { Part } from "../catalog/estate.ts";
import { parseRef } from "../core/ref.ts";
import type { Dependents } from "../estate/dependents.ts";
import type { Estate } from "../estate/graph.ts";
import { type Node, playing } from "../estate/node.ts";
import type { PreparedWork } from "./prepare.ts";
import type { Scope } from "./scope.ts";

/** What other resources run on or behind, each with the lists that tell which. */
const CARRIES: Partial<Record<Part, Part[]>> = {
  server: ["proxy", "route", "application", "database"],
  address: ["record", "route", "application"],
  load_balancer: ["record", "route", "application"],
  proxy: ["route", "application", "database"],
  database: ["application"],
};

const DOWN = /^(exited|stopped|disabled)\b/;

export function partOf({ link, step }: PreparedWork): Part | undefined {
  return link.provider.roles?.[parseRef(step.target ?? "")?.kind ?? ""]?.part;
}

function carriedBy(work: PreparedWork): Part[] {
  const part = partOf(work);
  return (part && CARRIES[part]) ?? [];
}

export function carriesOthers(work: PreparedWork): boolean {
  return carriedBy(work).length > 0;
}

/** Whether a step can take other resources down with its target. */
export function interruptsOthers(work: PreparedWork): boolean {
  return work.interrupts && carriesOthers(work);
}

/** Why such a step is destructive: several resources go down with it, or nobody can tell how many. */
export async function dangerOfInterrupting(
  scope: Scope,
  estate: Estate,
  work: PreparedWork,
  found: Dependents | undefined,
): Promise<string | undefined> {
  const name = found?.node.resource.name ?? work.step.target;
  if (found && servicesAmong(estate, found.dependents).length > 1) {
    return `Interrupts several resources that depend on ${name}.`;
  }
  const isListed = estate.gapsIn(...carriedBy(work)).length === 0 && !(await reachesTooLittle(scope, work));
  const isKnown = isListed && found?.unchecked.length === 0;
  return isKnown
    ? undefined
    : `May interrupt several resources: not all that depends on ${name} could be checked.`;
}

/** What is up. A route counts only where the application behind it does not. */
function servicesAmong(estate: Estate, dependents: Node[]): Node[] {
  const workloads = new Set(dependents.filter(playing("application", "database")));
  const routes = dependents
    .filter(playing("route"))
    .filter((route) => !estate.needs(route).some((backend) => workloads.has(backend)));
  return [...workloads, ...routes].filter(({ resource }) => !DOWN.test(resource.status ?? ""));
}

/** Whether a connection that the caller does not reach, and that is not read, could hold what stands on a target. */
export async function reachesTooLittle({ engine, connections }: Scope, work: PreparedWork): Promise<boolean> {
  const beyond = engine.config.connections.filter(
    (connection) => !connections.includes(connection) && connection.credential?.from !== "request",
  );
  const links = await Promise.all(beyond.map((connection) => engine.link(connection)));
  const roles = links.flatMap(({ provider }) => Object.values(provider.roles ?? {}));
  return roles.some(({ part }) => carriedBy(work).includes(part));
}
