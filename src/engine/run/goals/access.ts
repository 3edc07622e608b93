import type { AccessGoal } from "../../../provider-api/goal.ts";
import type { Check } from "../../../provider-api/write.ts";
import { toCidr } from "../../../provider-kit/addresses.ts";
import { readFilter, sourcesFor } from "../../../topology/firewalls.ts";
import { listSome } from "../../../topology/node.ts";
import { loadTopology } from "../../queries/load-topology.ts";
import type { CallScope } from "../../runtime/call-scope.ts";

const MAX_NAMED = 10;

/** Asks the topology who can reach the port, as `diagnose` and `report exposure` do. */
export async function checkAccess(scope: CallScope, goal: AccessGoal): Promise<Check> {
  const { port, allowed, machines, uncovered } = goal;
  // With `toServe`, only the zones of served domains are read.
  const { topology } = await loadTopology(scope, { fresh: true, toServe: "" });
  const names: string[] = [];
  const faults: string[] = [];
  for (const [ref, needed] of Object.entries(machines)) {
    const machine = topology.get(ref);
    const filter = machine && (await readFilter(topology, machine));
    if (!machine || !filter)
      return { status: "unavailable", message: `But the firewalls of ${ref} could not be read back.` };
    const { name } = machine.resource;
    const fault = describeFault(sourcesFor(filter, port), allowed, needed);
    names.push(name);
    if (fault) faults.push(`But on ${name}, port ${port} is ${fault}.`);
  }

  const unchecked = uncovered.map(({ source, message }) => ({ source, message }));
  if (faults.length > 0) {
    const next = [{ tool: "report", args: { topic: "exposure" } }];
    return { status: "mismatch", message: faults.join(" "), unchecked, next };
  }
  const message = `On ${listSome(names, MAX_NAMED)}, only ${listSome(allowed, MAX_NAMED)} can reach port ${port}.`;
  const open = uncovered.filter(({ isPublic }) => isPublic).map(({ source }) => source);
  return open.length === 0
    ? { status: "confirmed", message, unchecked }
    : { status: "unavailable", message: `${message} It may still be open on ${listSome(open)}.`, unchecked };
}

function describeFault(
  found: string[] | "everyone",
  allowed: string[],
  needed: string[],
): string | undefined {
  if (found === "everyone") return "open to everyone";
  const sources = found.map(toCidr);
  const strangers = sources.filter((source) => !allowed.includes(source));
  if (strangers.length > 0) return `also open to ${listSome(strangers)}`;
  const lockedOut = needed.filter((source) => !sources.includes(source));
  return lockedOut.length > 0 ? `closed to ${listSome(lockedOut)}` : undefined;
}
