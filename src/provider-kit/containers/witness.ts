import * as z from "zod";
import type { InspectedContainer } from "../../provider-api/container-host.ts";
import type { Context } from "../../provider-api/context.ts";
import { type ContainerQuery, type ContainerReading, type HostedContainer, readContainers } from "./read.ts";
import { isFinishedJob } from "./state.ts";

/** A resource's containers before a write. A host's clock differs from ours, so a new start only shows against these. */
export const storedContainers = z.object({
  /** The Docker connections that answered. No other is asked after the write. */
  hosts: z.array(z.string()),
  starts: z.array(
    z.object({
      host: z.string(),
      id: z.string(),
      startedAt: z.number().optional(),
      restarts: z.number(),
      active: z.boolean(),
    }),
  ),
});
export type ContainersBefore = z.infer<typeof storedContainers>;

/** The containers of a resource on the hosts that are known to be its servers. */
export interface Witness {
  hosts: string[];
  /** `isNew` means created or started since the write was prepared. */
  containers: (HostedContainer & { isNew: boolean })[];
}

/** Whether a container has a process, or will get one again without anybody's help. */
export function isActive({ state }: InspectedContainer): boolean {
  return ["running", "restarting", "paused"].includes(state);
}

/** Undefined if no Docker connection answered, so that the write's checks do not wait for one again. */
export function toContainersBefore({ hosts, containers }: ContainerReading): ContainersBefore | undefined {
  if (hosts.length === 0) return undefined;
  const starts = containers.map((container) => {
    const { host, id, startedAt, restarts } = container;
    return { host: host.name, id, startedAt, restarts, active: isActive(container) };
  });
  return { hosts, starts };
}

/** The `ContainersBefore` of a resource that has just been created. */
export async function withoutContainers(context: Context): Promise<ContainersBefore> {
  const hosts = await context.containerHosts().catch(() => []);
  return { hosts: hosts.map(({ name }) => name), starts: [] };
}

/**
 * Reads a resource's containers after a write. A host counts as its server if it ran one of them before, or has started
 * one since. Undefined if no host does: having no container proves nothing about a host that never had one.
 */
export async function readWitness(
  context: Context,
  query: ContainerQuery,
  before: ContainersBefore | undefined,
): Promise<Witness | undefined> {
  if (!before) return undefined;
  const reading = await readContainers(context, query, before.hosts);
  const all = reading.containers.map((container) => ({ ...container, isNew: isNewStart(container, before) }));
  const hosts = reading.hosts.filter(
    (name) =>
      before.starts.some(({ host, active }) => host === name && active) ||
      all.some(({ host, isNew }) => host.name === name && isNew),
  );
  if (hosts.length === 0) return undefined;
  return { hosts, containers: all.filter(({ host }) => hosts.includes(host.name)) };
}

/** A restart policy also changes the start time, but raises the count of restarts, which any other start resets. */
function isNewStart({ id, startedAt, restarts }: InspectedContainer, { starts }: ContainersBefore): boolean {
  const earlier = starts.find((start) => start.id === id);
  return !earlier || (startedAt !== earlier.startedAt && restarts <= earlier.restarts);
}

/** One word for a resource's containers: the state that they share, `exited` if none is active, or else `degraded`. */
export function summarizeState(containers: InspectedContainer[]): string {
  const states = containers
    .filter((container) => !isFinishedJob(container))
    .map((container) => (isActive(container) ? container.state : "exited"));
  return new Set(states).size > 1 ? "degraded" : (states[0] ?? "exited");
}

/** Names containers and their connections, as in `the container shop on "box"`. */
export function nameContainers(containers: HostedContainer[]): string {
  const hosts = nameHosts(containers.map(({ host }) => host.name));
  const [first, second] = containers;
  return second ? `${containers.length} containers on ${hosts}` : `the container ${first?.name} on ${hosts}`;
}

export function nameHosts(hosts: string[]): string {
  return [...new Set(hosts)].map((name) => `"${name}"`).join(" and ");
}
