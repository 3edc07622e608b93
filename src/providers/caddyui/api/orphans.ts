import * as z from "zod";
import { Remembered } from "../../../core/remembered.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson } from "./client.ts";
import { type CaddyServer, type Fleet, unregisteredServers } from "./servers.ts";

const SEARCH = z.object({ results: z.array(z.unknown()).nullable() });

/** Rows are only orphaned when a server is deleted. That changes the cache key, so the cache cannot hide new orphans. */
const scans = new Remembered<CaddyServer[]>(5 * 60_000);

/** The search route ignores its query, so one request shows whether a server id has rows of any type. */
async function scan(context: Context, servers: CaddyServer[]): Promise<CaddyServer[]> {
  const found = servers.map(async (server) => {
    const request = { method: "GET", path: "/api/search", serverId: server.id } as const;
    const reply = await undefinedOn(fetchJson(context, request, SEARCH), "unsupported");
    return !reply || reply.results?.length ? [server] : [];
  });
  return (await Promise.all(found)).flat();
}

/** Finds the server ids that have rows but are not in the server list. `rescan` bypasses the cache. */
export function findUnlistedServers(
  context: Context,
  fleet: Fleet,
  rescan?: { highest?: number },
): Promise<CaddyServer[]> {
  const load = () => scan(context, unregisteredServers(fleet, rescan?.highest));
  // Without a server list the scan also finds live servers, which may get their first row at any time. Do not cache it.
  if (!fleet || rescan?.highest) return load();
  const cacheKey = fleet.map(({ id }) => id).join();
  return rescan
    ? scans.renew(context.connection, load, cacheKey)
    : scans.get(context.connection, load, cacheKey);
}
