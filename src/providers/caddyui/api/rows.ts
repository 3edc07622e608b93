import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import { Remembered } from "../../../core/remembered.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson, send } from "./client.ts";
import { unlistedPlaces } from "./orphans.ts";
import { type ResourceType, ROW, type Row } from "./resource-types.ts";
import { type Fleet, type Place, placeOf, readFleet, registeredPlaces, serverRef } from "./servers.ts";

export interface Stored {
  family: ResourceType;
  row: Row;
  place: Place;
}

export function idArgument({ kind }: ResourceType) {
  return z.string().meta({ kind });
}

export function isId(text: string): boolean {
  return /^[1-9]\d{0,14}$/.test(text);
}

export function refOf(context: Context, { family, row }: Pick<Stored, "family" | "row">): string {
  return context.ref(family.kind, String(row.id));
}

export async function listRows(
  context: Context,
  families: ResourceType[],
  places: Place[],
): Promise<Stored[]> {
  const listOne = async (family: ResourceType, place: Place) => {
    const rows = await fetchJson(
      context,
      { method: "GET", path: family.path, server: place.id },
      z.array(ROW),
    );
    return rows.toSorted((a, b) => a.id - b.id).map((row) => ({ family, row, place }));
  };
  const lists = families.flatMap((family) => places.map((place) => listOne(family, place)));
  return (await Promise.all(lists)).flat();
}

/** The rows of one server or, without an id, of all, deleted ones included. */
export async function listEverywhere(
  context: Context,
  families: ResourceType[],
  serverId?: string,
): Promise<Stored[]> {
  const fleet = await readFleet(context);
  const places = serverId
    ? [placeOf(fleet, Number(serverId))]
    : [...registeredPlaces(fleet), ...(await unlistedPlaces(context, fleet))];
  return listRows(context, families, places);
}

/** No route names the token's role, but this one refuses all except admins. */
export async function seesAllRows(context: Context): Promise<boolean> {
  try {
    await send(context, { method: "GET", path: "/api/system-stats" });
    return true;
  } catch (error) {
    if (hasReason(error, "permission_denied")) return false;
    throw error;
  }
}

const roles = new Remembered<boolean>(5 * 60_000);

export async function omittedRows(context: Context): Promise<string | undefined> {
  return (await roles.get(context.connection, () => seesAllRows(context)))
    ? undefined
    : "The list is partial: the token is not an admin's, so CaddyUI leaves out the rows of other users.";
}

export async function findRow(context: Context, family: ResourceType, id: number): Promise<Row | undefined> {
  return undefinedOn(
    fetchJson(context, { method: "GET", path: `${family.path}/{id}`, params: { id } }, ROW),
    "not_found",
  );
}

export async function readRow(context: Context, family: ResourceType, id: string): Promise<Row> {
  const row = isId(id) ? await findRow(context, family, Number(id)) : undefined;
  if (row) return row;
  throw new Problem(
    "not_found",
    `There is no ${family.noun} "${id}". caddyui.list_${family.kind}s lists them.`,
  );
}

/** Only a proxy host names its server. Any other row has to be found in some server's list. */
export async function findPlace(
  context: Context,
  family: ResourceType,
  row: Row,
  fleet: Fleet,
): Promise<Place | undefined> {
  if (typeof row.server_id === "number") return placeOf(fleet, row.server_id);
  const among = async (places: Place[]) =>
    (await listRows(context, [family], places)).find((each) => each.row.id === row.id)?.place;
  return (await among(registeredPlaces(fleet))) ?? among(await unlistedPlaces(context, fleet, {}));
}

/** A row with its server, for a call that would go wrong on any other. */
export async function locateRow(
  context: Context,
  family: ResourceType,
  { id, server_id }: { id: string; server_id?: string },
): Promise<Stored> {
  const [row, fleet] = await Promise.all([readRow(context, family, id), readFleet(context)]);
  const place = await findPlace(context, family, row, fleet);
  if (place && server_id !== undefined && place.id !== Number(server_id)) {
    throw new Problem(
      "invalid_arguments",
      `${refOf(context, { family, row })} is on ${serverRef(context, place.id)}, and a row cannot move. Leave "server_id" out.`,
    );
  }
  if (place) return { family, row, place };
  // The caller's word is enough to pick the server, but not to vouch for the result.
  if (server_id) return { family, row, place: { ...placeOf(fleet, Number(server_id)), standing: "unknown" } };
  throw new Problem(
    "ambiguous",
    `No server's list shows ${family.noun} ${id} to this token, as happens with another user's rows. Pass "server_id".`,
  );
}
