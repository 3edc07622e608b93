import * as z from "zod";
import { controlCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { fetchAll, routeOf } from "../api/requests.ts";
import { nameOf } from "../builders/definition.ts";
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

const serverType = z.object({ id: z.int(), name: z.string(), disk: z.number(), architecture: z.string() });

/** A type that is not listed is left to Hetzner, as its price is. */
export async function unlessTypeFits(
  server: Server,
  asked: unknown,
  context: Context,
): Promise<Obstacle | undefined> {
  const types = await fetchAll(context, routeOf("list_server_types"), {}, serverType);
  const present = types.find(({ id }) => id === server.server_type.id);
  const type = types.find(({ id, name }) => [String(id), name].includes(String(asked)));
  const disk = server.primary_disk_size ?? 0;
  if (!type || (type.disk >= disk && type.architecture === (present ?? type).architecture)) return undefined;
  return {
    message: `The ${serverName(server)} needs a type of its own architecture with at least ${disk} GB of disk, and ${type.name} is ${type.architecture} with ${type.disk} GB. hetzner.list_server_types has the others.`,
  };
}

/** Why the server's own system would not come up at its next boot. */
export function bootDangers({ rescue_enabled, iso }: Server): string[] {
  if (rescue_enabled) return ["Rescue mode is armed, so it boots the rescue system and not its own."];
  return iso ? [`The ISO ${iso.name ?? iso.id} is attached, and is tried before the server's own disk.`] : [];
}
