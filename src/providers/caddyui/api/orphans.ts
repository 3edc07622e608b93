import * as z from "zod";
import { Remembered } from "../../../core/remembered.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson } from "./client.ts";
import { type Fleet, type Place, vacantPlaces } from "./servers.ts";

const SEARCH = z.object({ results: z.array(z.unknown()).nullable() });

/** Rows are orphaned by the delete of a server, which changes the fleet and so ends this early. */
const scans = new Remembered<Place[]>(5 * 60_000);

/** The search page's route ignores its query, and so tells in one request whether an id has rows of any kind. */
async function scan(context: Context, places: Place[]): Promise<Place[]> {
  const found = places.map(async (place) => {
    const request = { method: "GET", path: "/api/search", server: place.id } as const;
    const reply = await undefinedOn(fetchJson(context, request, SEARCH), "unsupported");
    return !reply || reply.results?.length ? [place] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The ids that are not known to be a server's, and have rows. With `anew`, whatever was found before. */
export function unlistedPlaces(
  context: Context,
  fleet: Fleet,
  anew?: { highest?: number },
): Promise<Place[]> {
  const load = () => scan(context, vacantPlaces(fleet, anew?.highest));
  // Without the fleet these are the real servers too, and one gains its first row at any time.
  if (!fleet || anew?.highest) return load();
  const premise = fleet.map(({ id }) => id).join();
  return anew ? scans.renew(context.connection, load, premise) : scans.get(context.connection, load, premise);
}
