import { Problem } from "../../core/problem.ts";
import type { Log, LogQuery } from "../../provider-api/resource.ts";
import { type ContainerReading, serviceOf } from "./read.ts";
import { findContainerFault, isFinishedJob } from "./state.ts";
import { nameContainers, nameHosts } from "./witness.ts";

const MAX_SUGGESTIONS = 5;

/**
 * Reads the unmasked log of one of a resource's containers, or returns undefined if it has none. `container` is a
 * compose service or a container's name. Without it, a container that is not up comes first, and then the newest.
 */
export async function readContainerLog(
  target: string,
  { containers }: ContainerReading,
  { container: wanted, lines, timestamps }: LogQuery,
): Promise<Log | undefined> {
  if (containers.length === 0) return undefined;
  const services = containers.map(serviceOf);
  // Replicas share a service, and only their own names tell them apart.
  const names = containers.map((each, index) =>
    services.filter((service) => service === services[index]).length > 1 ? each.name : serviceOf(each),
  );
  const suggest = (some: string[]) =>
    some.slice(0, MAX_SUGGESTIONS).map((container) => ({ tool: "logs", args: { target, container } }));
  const candidates = containers
    .filter((each) => wanted === undefined || [each.name, serviceOf(each)].includes(wanted))
    .toSorted((one, other) => other.createdAt - one.createdAt);
  const chosen = candidates.find((each) => !isFinishedJob(each) && findContainerFault(each)) ?? candidates[0];
  if (!chosen) {
    throw new Problem("not_found", `There is no container "${wanted}". Pass one of: ${names.join(", ")}.`, {
      next: suggest(names),
    });
  }
  const fault = findContainerFault(chosen);
  const others = candidates.length > 1 ? names.filter((_, index) => containers[index] !== chosen) : [];
  const notes = [
    `This is the log of ${nameContainers([chosen])}${fault ? `, which ${fault.text}` : ""}.`,
    others.length > 0 && `For another, pass container: ${others.join(", ")}.`,
  ];
  return {
    text: await chosen.host.logs(chosen.id, lines, timestamps),
    note: notes.filter(Boolean).join(" "),
    next: others.length > 0 ? suggest(others) : undefined,
  };
}

/** Says why Docker gave no log. `advice` is for a caller who has no Docker connection that could. */
export function explainNoLog({ hosts, problems }: ContainerReading, advice: string): string {
  if (problems.length > 0) return `Docker could not be asked: ${problems.join(" ")}`;
  return hosts.length > 0 ? `None of its containers is on ${nameHosts(hosts)}.` : advice;
}
