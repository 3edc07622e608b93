import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { parseReply } from "../../../transport/reply.ts";
import { mapOf, shortId } from "./schema.ts";
import { isPodman, readInfo } from "./system.ts";

/** Podman stops reading its log of events at `until`, even before the end, so it needs a time in the future. */
const PODMAN_READ_MS = 5000;

const record = z.object({
  Type: z.string(),
  Action: z.string(),
  Actor: z.object({ ID: z.string(), Attributes: mapOf(z.string()) }),
  timeNano: z.number(),
  /** Podman's. Docker appends the status to the action. */
  HealthStatus: z.string().optional(),
});

/** Leaves out the engine's other attributes, which include all labels. */
export interface EngineEvent {
  /** Milliseconds since the epoch, by the host's clock. */
  time: number;
  /** Such as `container`, `image` or `network`. */
  type: string;
  name: string;
  /** Such as `start`, `die`, `oom` or `health_status: unhealthy`. */
  action: string;
  exitCode?: number;
  signal?: string;
}

/**
 * The events that the engine still has, newest first. Leaves out those of `exec`, which quote the command, and which
 * every health check causes. `filters` are the engine's, such as `{ type: ["container"] }`.
 */
export async function listEvents(
  context: Context,
  since: Date | undefined,
  filters: Record<string, string[]> = {},
): Promise<EngineEvent[]> {
  // The reply ends at `until` by the host's clock, which may differ from this machine's.
  const info = await readInfo(context);
  const until = Date.parse(info.SystemTime) + (isPodman(info) ? PODMAN_READ_MS : 0);
  // A `since` of 0 would mean that only new events are wanted.
  const from = Math.max(1000, since?.getTime() ?? 0);
  if (from > until) return [];
  const toSeconds = (time: number) => (time / 1000).toFixed(3);
  const reply = await context.http.send({
    method: "GET",
    path: "/events",
    query: {
      since: toSeconds(from),
      until: toSeconds(until),
      filters: JSON.stringify(filters),
      stream: false,
    },
  });
  const events = reply.text
    .split("\n")
    .filter(Boolean)
    .map((text) => toEvent(parseReply({ ...reply, text }, record, context.connection.name)));
  return withoutRepeatedHealth(events.filter(({ action }) => !action.startsWith("exec"))).reverse();
}

/** A container's events as optional evidence: none if the caller may not read them, or if the engine does not give them. */
export async function listContainerEvents(
  context: Context,
  id: string,
  since?: Date,
): Promise<EngineEvent[]> {
  if (!context.permits("docker.list_events")) return [];
  return listEvents(context, since, { container: [id] }).catch(() => []);
}

function toEvent({ Type, Action, Actor, timeNano, HealthStatus }: z.infer<typeof record>): EngineEvent {
  const { name, exitCode, containerExitCode, signal } = Actor.Attributes;
  const action = Action === "died" ? "die" : Action;
  return {
    time: Math.floor(timeNano / 1e6),
    type: Type,
    name: name || (Type === "volume" ? Actor.ID : shortId(Actor.ID)),
    action: action === "health_status" && HealthStatus ? `${action}: ${HealthStatus}` : action,
    exitCode: action === "die" ? Number(exitCode ?? containerExitCode ?? 0) : undefined,
    signal: action === "kill" ? signal : undefined,
  };
}

/** Podman reports every health check, and Docker only a change. */
function withoutRepeatedHealth(events: EngineEvent[]): EngineEvent[] {
  const lastActions = new Map<string, string>();
  return events.filter(({ name, action }) => {
    const isRepeat = action.startsWith("health_status") && lastActions.get(name) === action;
    lastActions.set(name, action);
    return !isRepeat;
  });
}
