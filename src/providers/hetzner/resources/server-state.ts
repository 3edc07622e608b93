import { controlCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { displayName } from "../api/display-names.ts";
import { type Server, servers } from "./server-row.ts";

export function serverName(server: Server): string {
  return displayName(servers, server, String(server.id));
}

/** Blocks a write that Hetzner only accepts while the server is off, or only while it is running. */
export function blockUnlessServerIs(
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

/** Says why the server's next boot would not start its installed system. */
export function bootDangers({ rescue_enabled, iso }: Server): string[] {
  if (rescue_enabled)
    return ["Rescue mode is armed, so the server boots the rescue system instead of its installed one."];
  return iso ? [`The ISO ${iso.name ?? iso.id} is attached, and is tried before the server's own disk.`] : [];
}
