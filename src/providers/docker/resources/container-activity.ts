import type { JsonObject } from "../../../core/result.ts";
import type { InspectedContainer } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { inspectContainer } from "../api/containers.ts";
import { type EngineEvent, listEvents } from "../api/events.ts";
import { readStats } from "../api/stats.ts";
import { eventRow, round, toMb, toMib } from "./format.ts";

/** How much earlier than the time in a container's record the same event may be dated. */
const EVENT_LEAD_MS = 1000;

/** The events of a container and of earlier ones with its name, newest first. */
export async function readHistory(
  context: Context,
  id: string,
  since: Date | undefined,
): Promise<JsonObject[]> {
  const container = await inspectContainer(context, id);
  const { name } = container;
  // Docker's filter also matches longer names that start with this one.
  const events = (await listEvents(context, since, { type: ["container"], container: [name] })).filter(
    (event) => event.name === name,
  );
  // Docker keeps only the host's last 256 events, which health checks use up within minutes.
  const forgotten = eventsInRecord(container).filter(
    ({ action, time }) =>
      time >= (since?.getTime() ?? 0) &&
      !events.some((event) => event.action === action && event.time >= time - EVENT_LEAD_MS),
  );
  return [...events, ...forgotten]
    .sort((one, other) => other.time - one.time)
    .map((event) => ({ ...eventRow(event), type: undefined, name: undefined }));
}

function eventsInRecord(container: InspectedContainer): EngineEvent[] {
  const { name, state, createdAt, startedAt, finishedAt, exitCode, memoryKill } = container;
  const event = (action: string, time: number | undefined, code?: number) =>
    time === undefined ? [] : [{ time, type: "container", name, action, exitCode: code }];
  // The engine clears the exit code when it starts a container again.
  const hasStartedAgain = state === "running" || state === "paused";
  return [
    ...event("die", finishedAt, hasStartedAgain ? undefined : exitCode),
    ...event("oom", memoryKill === "certain" && !hasStartedAgain ? finishedAt : undefined),
    ...event("start", startedAt),
    ...event("create", createdAt),
  ];
}

export async function readMetrics(context: Context, id: string, since?: Date): Promise<JsonObject> {
  const stats = await readStats(context, await inspectContainer(context, id));
  const { cpuPercent, memoryBytes, network } = stats;
  const notes = [
    since && "The engine keeps no past metrics, so these are the current ones.",
    (cpuPercent === undefined || memoryBytes === undefined) &&
      "The host's cgroups do not provide the figures that are null.",
    memoryBytes &&
      stats.mayIncludeCache &&
      "The memory may include the page cache, which the engine does not report.",
  ];
  return {
    cpu_percent: cpuPercent === undefined ? null : round(cpuPercent),
    memory_mib: toMib(memoryBytes) ?? null,
    memory_limit_mib: toMib(stats.memoryLimitBytes),
    processes: stats.processes,
    received_mb: toMb(network?.receivedBytes),
    sent_mb: toMb(network?.sentBytes),
    note: notes.filter(Boolean).join(" ") || undefined,
  };
}
