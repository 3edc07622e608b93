import * as z from "zod";
import { Remembered } from "../../../core/remembered.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson } from "./client.ts";
import { type CaddyServer, type Fleet, unregisteredServers } from "./servers.ts";

const SEARCH = z.object({ results: z.array(z.unknown()).nullable() });

/** Rows are orphaned by the delete of a server, which changes the fleet and so ends this early. */
const scans = new Remembered<CaddyServer[]>(5 * 60_000);

/** The search page's route ignores its query, and so tells in one request whether an id has rows of any kind. */
async function scan(context: Context, servers: CaddyServer[]): Promise<CaddyServer[]> {
  const found = servers.map(async (server) => {
    const request = { method: "GET", path: "/api/search", serverId: server.id } as const;
    const reply = await undefinedOn(fetchJson(context, request, SEARCH), "unsupported");
    return !reply || reply.results?.length ? [server] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The ids that are not known to be a server's, and have rows. With `rescan`, whatever was found before. */
export function findUnlistedServers(
  context: Context,
  fleet: Fleet,
  rescan?: { highest?: number },
): Promise<CaddyServer[]> {
  const load = () => scan(context, unregisteredServers(fleet, rescan?.highest));
  // Without the fleet these are the real servers too, and one gains its first row at any time.
  if (!fleet || rescan?.highest) return load();
  const cacheKey = fleet.map(({ id }) => id).join();
  return rescan
    ? scans.renew(context.connection, load, cacheKey)
    : scans.get(context.connection, load, cacheKey);
}
