import type { Context } from "../../../catalog/context.ts";
import { controlCall } from "../../../catalog/estate.ts";
import type { Obstacle } from "../../../catalog/operation.ts";
import { nameOf } from "../writes/definition.ts";
import { type Server, servers } from "./server-row.ts";

export function serverName(server: Server): string {
  return nameOf(servers, server, String(server.id));
}

/** For a write that Hetzner takes only in one state of power. */
export function unlessServerIs(
  wanted: "off" | "running",
  server: Server,
  context: Context,
): Obstacle | undefined {
  if (server.status === wanted) return undefined;
  const action = wanted === "off" ? "stop" : "start";
  return {
    message: `The ${serverName(server)} is ${server.status}, and must be ${wanted} for this. First ${action} it with control.`,
    next: [controlCall(context.ref(servers.kind, String(server.id)), action)],
  };
}

/** Why the server's own system would not come up at its next boot. */
export function bootDangers({ rescue_enabled, iso }: Server): string[] {
  if (rescue_enabled) return ["Rescue mode is armed, so it boots the rescue system and not its own."];
  return iso ? [`The ISO ${iso.name ?? iso.id} is attached, and is tried before the server's own disk.`] : [];
}
