import * as z from "zod";
import { controlCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { displayName } from "../api/display-names.ts";
import { fetchAll, routeOf } from "../api/requests.ts";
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

const serverType = z.object({ id: z.int(), name: z.string(), disk: z.number(), architecture: z.string() });

/** Blocks a change to a type with too small a disk or another architecture. Hetzner itself judges an unlisted type. */
export async function blockUnlessTypeFits(
  server: Server,
  requested: string,
  context: Context,
): Promise<Obstacle | undefined> {
  const types = await fetchAll(context, routeOf("list_server_types"), {}, serverType);
  const present = types.find(({ id }) => id === server.server_type.id);
  const type = types.find(({ id, name }) => [String(id), name].includes(requested));
  const disk = server.primary_disk_size ?? 0;
  if (!type || (type.disk >= disk && type.architecture === (present ?? type).architecture)) return undefined;
  return {
    message: `The ${serverName(server)} needs a type with the same architecture and at least ${disk} GB of disk, and ${type.name} is ${type.architecture} with ${type.disk} GB. hetzner.list_server_types lists the alternatives.`,
  };
}

/** Says why the server's next boot would not start its installed system. */
export function bootDangers({ rescue_enabled, iso }: Server): string[] {
  if (rescue_enabled)
    return ["Rescue mode is armed, so the server boots the rescue system instead of its installed one."];
  return iso ? [`The ISO ${iso.name ?? iso.id} is attached, and is tried before the server's own disk.`] : [];
}
