import * as z from "zod";
import { Problem, ProviderProblem } from "../../../core/problem.ts";
import { toTable } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fetchJson, send } from "./client.ts";
import { NO_SUCH_ROUTE } from "./dialect.ts";

/** Rows remain after their server is deleted, and can only be found by querying each unused server id. */
const MIN_SCANNED = 24;
const MAX_SCANNED = 100;
const SCANNED_PAST_HIGHEST = 8;

const SERVER = z.looseObject({
  id: z.int(),
  name: z.string(),
  type: z.string(),
  status: z.string().optional(),
  version: z.string().optional(),
  tags: z.array(z.string()).nullish(),
  last_contact_at: z.string().nullish(),
  admin_url: z.string().optional(),
});
export type RegisteredServer = z.infer<typeof SERVER>;

/** The registered servers, or undefined if this token cannot list them. */
export type Fleet = RegisteredServer[] | undefined;

/** The server that a row belongs to. CaddyUI only syncs rows to a `managed` server. Writes store this in the journal. */
export const caddyServer = z.object({
  id: z.number(),
  name: z.string(),
  /** The server's type in CaddyUI, or `orphaned` if it was deleted. */
  standing: z.enum(["managed", "external", "orphaned", "unknown"]),
  adminUrl: z.string().optional(),
});
export type CaddyServer = z.output<typeof caddyServer>;

export const serverArgument = z.string().meta({ kind: "caddy_server" }).optional();

export async function readFleet(context: Context): Promise<Fleet> {
  const listed = await valueOrProblem(
    fetchJson(context, { method: "GET", path: "/api/v1/servers" }, z.array(SERVER)),
  );
  if (!(listed instanceof ProviderProblem)) return listed;
  if (listed.code !== NO_SUCH_ROUTE) throw listed;

  // Before 2.20.2 there is only the web page, which is for admins.
  const { status, text } = await send(context, {
    method: "GET",
    path: "/servers",
    headers: { accept: "text/html" },
    accepts: (reply) => reply.status === 200 || reply.status === 403,
  });
  return status === 200 ? (await import("./server-page.ts")).parseServerPage(text) : undefined;
}

export function serverById(fleet: Fleet, id: number): CaddyServer {
  const listed = fleet?.find((candidate) => candidate.id === id);
  if (!listed) return { id, name: `server ${id}`, standing: fleet ? "orphaned" : "unknown" };
  const standing = listed.type === "managed" || listed.type === "external" ? listed.type : "unknown";
  return { id, name: listed.name, standing, adminUrl: listed.admin_url };
}

export function registeredServers(fleet: Fleet): CaddyServer[] {
  return (fleet ?? []).map(({ id }) => serverById(fleet, id));
}

/** The server ids that are not in the server list, and may still have rows. */
export function unregisteredServers(fleet: Fleet, highest?: number): CaddyServer[] {
  const taken = (fleet ?? []).map(({ id }) => id);
  const usual = Math.min(MAX_SCANNED, Math.max(MIN_SCANNED, ...taken.map((id) => id + SCANNED_PAST_HIGHEST)));
  return Array.from({ length: highest ?? usual }, (_, index) => index + 1)
    .filter((id) => !taken.includes(id))
    .map((id) => serverById(fleet, id));
}

/** Returns the requested server, or the only candidate. CaddyUI itself would accept any id. */
export function chooseServer(context: Context, fleet: Fleet, serverId: string | undefined): CaddyServer {
  if (serverId !== undefined) return serverById(fleet, Number(serverId));
  if (!fleet) {
    throw new Problem(
      "ambiguous",
      'This token cannot list the Caddy servers: before CaddyUI 2.20.2 only an admin can. Pass "server_id".',
    );
  }
  const all = registeredServers(fleet);
  const managed = all.filter(({ standing }) => standing === "managed");
  const [server, other] = managed.length > 0 ? managed : all;
  if (!server)
    throw new Problem("not_found", "CaddyUI has no Caddy server. A person must add one at /servers.");
  if (!other) return server;
  const rows = all.map(({ id, name, standing }) => ({ ref: serverRef(context, id), name, type: standing }));
  throw new Problem("ambiguous", 'CaddyUI has several Caddy servers. Pass "server_id": an id, name or ref.', {
    data: toTable(rows),
  });
}

export function serverRef(context: Context, id: number): string {
  return context.ref("caddy_server", String(id));
}
