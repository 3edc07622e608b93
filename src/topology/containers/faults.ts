import type { Fault } from "../../provider-api/role.ts";
import { faultsOf, type Node } from "../node.ts";
import type { ProbeSession } from "../probe-session.ts";

/**
 * Which ended containers count as faults:
 * - `routed`: all, since a route leads to the container.
 * - `needed`: one that was stopped, but no job that has finished.
 * - `spare`: only one that failed.
 */
export type Demand = "routed" | "needed" | "spare";

/** A container's faults. Only a container that looks wrong in the list is inspected. */
export async function readContainerFaults(
  probeSession: ProbeSession,
  container: Node,
  demand: Demand,
): Promise<{ faults: Fault[]; unchecked: string[] }> {
  const { isRunning, isSuspect, isReplaced, lastExitCode } =
    probeSession.topology.containers.wiringOf(container);
  const isIgnored = isReplaced && demand !== "routed";
  if (isIgnored || !(isSuspect || (!isRunning && demand !== "spare"))) return { faults: [], unchecked: [] };

  const { faults = faultsOf(container), unknown, unchecked = [] } = await probeSession.inspect(container);
  const counts = ({ ended }: Fault) =>
    !ended || demand === "routed" || (demand === "needed" && ended === "stopped");
  // A restart policy runs a job again and again, which looks like a restart loop.
  const mayBeJob = lastExitCode === 0 && demand !== "routed";
  const weigh = (fault: Fault) => (mayBeJob && !fault.ended ? { ...fault, warning: true } : fault);
  return {
    faults: faults.filter(counts).map(weigh),
    unchecked: unknown ? [unknown, ...unchecked] : unchecked,
  };
}
