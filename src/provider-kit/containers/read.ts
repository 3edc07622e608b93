import type { Connection } from "../../config/types.ts";
import { Problem, toProblem } from "../../core/problem.ts";
import { withTimeout } from "../../core/timeout.ts";
import type { ContainerHost, InspectedContainer } from "../../provider-api/container-host.ts";
import { type ContainerLabels, matchesLabels } from "../../provider-api/container-labels.ts";
import type { Context } from "../../provider-api/context.ts";

/** How long a call that can do without Docker waits for each of its replies. */
const MAX_WAIT_MS = 2000;

/** For each platform connection, the Docker connections that have yet to answer a read that timed out. */
const hungHosts = new WeakMap<Connection, Set<string>>();

/** Selects the containers of one of a platform's resources. */
export interface ContainerQuery {
  labels: ContainerLabels;
  /** Whether a host can be the resource's server. By default any can, since the labels are unique. */
  acceptsHost?(host: ContainerHost): Promise<boolean>;
  /** Whether a container has no bearing on the resource's state. */
  ignores?(container: InspectedContainer): boolean;
  /** The call cannot do without Docker, so it waits as long as each Docker connection's own timeout allows. */
  isRequired?: boolean;
}

export interface HostedContainer extends InspectedContainer {
  host: ContainerHost;
}

export interface ContainerReading {
  /** The names of the accepted connections that answered. */
  hosts: string[];
  containers: HostedContainer[];
  /** One sentence for each connection that did not answer. */
  problems: string[];
}

/** The name of a container's service in its compose file. */
export function serviceOf({ labels, name }: InspectedContainer): string {
  return labels["com.docker.compose.service"] ?? name;
}

/** Reads a resource's containers from the caller's Docker connections, or from those in `only`. Never throws. */
export async function readContainers(
  context: Context,
  query: ContainerQuery,
  only?: string[],
): Promise<ContainerReading> {
  const reading: ContainerReading = { hosts: [], containers: [], problems: [] };
  const noteProblem = (error: unknown) => void reading.problems.push(toProblem(error).message);
  const all = (await context.containerHosts().catch(noteProblem)) ?? [];
  const hosts = all.filter(({ name }) => only?.includes(name) ?? true);
  const answers = await Promise.all(hosts.map((host) => readHost(context, host, query).catch(noteProblem)));
  for (const [index, host] of hosts.entries()) {
    const containers = answers[index];
    if (!containers) continue;
    reading.hosts.push(host.name);
    // Two connections may lead to the same engine.
    const unseen = containers.filter(({ id }) => !reading.containers.some((other) => other.id === id));
    reading.containers.push(...unseen.map((container) => ({ ...container, host })));
  }
  return reading;
}

async function readHost(context: Context, host: ContainerHost, query: ContainerQuery) {
  const { labels, acceptsHost, ignores, isRequired } = query;
  const wait = <Value>(read: () => Promise<Value>) =>
    isRequired ? read() : waitBriefly(context, host, read);
  if (acceptsHost && !(await wait(() => acceptsHost(host)))) return undefined;
  const listed = await wait(() => host.list(labels.required));
  const matching = listed.filter((container) => matchesLabels(container.labels, labels));
  const inspected = await wait(() => Promise.all(matching.map(({ id }) => host.inspect(id))));
  return inspected
    .flatMap((container) => (container && !ignores?.(container) ? container : []))
    .toSorted((one, other) => one.name.localeCompare(other.name));
}

/** Throws if a host is slow to answer, and throws at once while such a read is still unanswered. */
export async function waitBriefly<Value>(
  { connection }: Context,
  { name }: ContainerHost,
  read: () => Promise<Value>,
): Promise<Value> {
  const hung = hungHosts.get(connection) ?? new Set<string>();
  hungHosts.set(connection, hung);
  const late = () => new Problem("timeout", `"${name}" did not answer in time.`);
  if (hung.has(name)) throw late();
  const work = read();
  // The platform's own requests share the context's timeout, so most of it has to remain.
  return withTimeout(work, Math.min(MAX_WAIT_MS, connection.timeoutMs / 8), () => {
    hung.add(name);
    const forget = () => hung.delete(name);
    work.then(forget, forget);
    return late();
  });
}
