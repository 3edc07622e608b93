import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import { Remembered } from "../../../core/remembered.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson, send } from "./client.ts";
import { findUnlistedServers } from "./orphans.ts";
import { type ResourceType, ROW, type Row } from "./resource-types.ts";
import {
  type CaddyServer,
  type Fleet,
  readFleet,
  registeredServers,
  serverById,
  serverRef,
} from "./servers.ts";

export interface LocatedRow {
  type: ResourceType;
  row: Row;
  server: CaddyServer;
}

export function idArgument({ kind }: ResourceType) {
  return z.string().meta({ kind });
}

export function isId(text: string): boolean {
  return /^[1-9]\d{0,14}$/.test(text);
}

export function refOf(context: Context, { type, row }: Pick<LocatedRow, "type" | "row">): string {
  return context.ref(type.kind, String(row.id));
}

export async function listRows(
  context: Context,
  types: ResourceType[],
  servers: CaddyServer[],
): Promise<LocatedRow[]> {
  const listOne = async (type: ResourceType, server: CaddyServer) => {
    const rows = await fetchJson(
      context,
      { method: "GET", path: type.path, serverId: server.id },
      z.array(ROW),
    );
    return rows.toSorted((a, b) => a.id - b.id).map((row) => ({ type, row, server }));
  };
  const lists = types.flatMap((type) => servers.map((server) => listOne(type, server)));
  return (await Promise.all(lists)).flat();
}

/** Lists the rows of one server or, without an id, of all servers including deleted ones. */
export async function listEverywhere(
  context: Context,
  types: ResourceType[],
  serverId?: string,
): Promise<LocatedRow[]> {
  const fleet = await readFleet(context);
  const servers = serverId
    ? [serverById(fleet, Number(serverId))]
    : [...registeredServers(fleet), ...(await findUnlistedServers(context, fleet))];
  return listRows(context, types, servers);
}

/** No route reports the token's role, so this calls one that only admins may use. */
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

export async function findRow(context: Context, type: ResourceType, id: number): Promise<Row | undefined> {
  return undefinedOn(
    fetchJson(context, { method: "GET", path: `${type.path}/{id}`, params: { id } }, ROW),
    "not_found",
  );
}

export async function readRow(context: Context, type: ResourceType, id: string): Promise<Row> {
  const row = isId(id) ? await findRow(context, type, Number(id)) : undefined;
  if (row) return row;
  throw new Problem("not_found", `There is no ${type.noun} "${id}". caddyui.list_${type.kind}s lists them.`);
}

/** Only a proxy host names its server. Any other row has to be found in some server's list. */
export async function findServerOf(
  context: Context,
  type: ResourceType,
  row: Row,
  fleet: Fleet,
): Promise<CaddyServer | undefined> {
  if (typeof row.server_id === "number") return serverById(fleet, row.server_id);
  const among = async (servers: CaddyServer[]) =>
    (await listRows(context, [type], servers)).find((each) => each.row.id === row.id)?.server;
  return (await among(registeredServers(fleet))) ?? among(await findUnlistedServers(context, fleet, {}));
}

/** Reads a row and finds its server, which a write needs in order to sync the right Caddy. */
export async function locateRow(
  context: Context,
  type: ResourceType,
  { id, server_id }: { id: string; server_id?: string },
): Promise<LocatedRow> {
  const [row, fleet] = await Promise.all([readRow(context, type, id), readFleet(context)]);
  const server = await findServerOf(context, type, row, fleet);
  if (server && server_id !== undefined && server.id !== Number(server_id)) {
    throw new Problem(
      "invalid_arguments",
      `${refOf(context, { type, row })} is on ${serverRef(context, server.id)}, and a row cannot move. Leave "server_id" out.`,
    );
  }
  if (server) return { type, row, server };
  // The caller's `server_id` is used, but it cannot be verified, so a sync of that server proves nothing.
  if (server_id)
    return { type, row, server: { ...serverById(fleet, Number(server_id)), standing: "unknown" } };
  throw new Problem(
    "ambiguous",
    `No server's list shows ${type.noun} ${id} to this token, as happens with another user's rows. Pass "server_id".`,
  );
}
