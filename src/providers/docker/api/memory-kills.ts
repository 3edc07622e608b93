import type { InspectedContainer, MemoryKill } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { KILLED, restartsUnlessStopped } from "../../../provider-kit/containers/state.ts";
import { type EngineEvent, listContainerEvents } from "./events.ts";

/**
 * Docker leaves `OOMKilled` false if it learns of a kill for memory after the exit, and has no `oom` event either if the
 * kill came right after the start. What remains then is an exit by SIGKILL that no request to the engine caused.
 */
export function findMemoryKill(events: EngineEvent[]): MemoryKill | undefined {
  if (events.some(({ action }) => action === "oom")) return "certain";
  if (events.some(isRequestToEnd)) return undefined;
  return events.some(({ action, exitCode }) => action === "die" && exitCode === KILLED)
    ? "probable"
    : undefined;
}

/** The events of the runs after the last requested stop or kill, which explains none of their exits. Newest first. */
export function sinceLastRequestToEnd(events: EngineEvent[]): EngineEvent[] {
  const index = events.findIndex(isRequestToEnd);
  if (index < 0) return events;
  const later = events.slice(0, index);
  return later.slice(0, later.findLastIndex(({ action }) => action === "start") + 1);
}

/** Podman does not say which signal it sent. */
function isRequestToEnd({ action, signal = "9" }: EngineEvent): boolean {
  return action === "stop" || (action === "kill" && signal === "9");
}

/** Finds out what killed a container whose record only has the exit code of SIGKILL. */
export async function explainKill(
  context: Context,
  container: InspectedContainer,
): Promise<MemoryKill | undefined> {
  const { id, state, startedAt = 0 } = container;
  const events = await listContainerEvents(context, id, new Date(startedAt));
  if (events.some(({ action }) => action === "die")) return findMemoryKill(events);
  // A restart policy starts a container again after any kill but a requested one.
  if (state === "restarting") return "probable";
  return restartsUnlessStopped(container) ? undefined : "possible";
}
