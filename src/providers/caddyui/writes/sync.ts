import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { isWebPage } from "../../../transport/reply.ts";
import type { Reply } from "../../../transport/types.ts";
import { redirectPath, send } from "../api/client.ts";
import { RESOURCE_TYPES } from "../api/resource-types.ts";
import { listRows } from "../api/rows.ts";
import {
  type CaddyServer,
  caddyServer,
  chooseServer,
  readFleet,
  serverArgument,
  serverRef,
} from "../api/servers.ts";
import { unmanagedRouteDangers } from "./unmanaged-routes.ts";

const RELOAD_PATH = "/caddy/reload";
const MAX_REASON_LENGTH = 600;

export const syncReport = z.discriminatedUnion("result", [
  z.object({ result: z.literal("done") }),
  z.object({ result: z.literal("failed"), reason: z.string() }),
]);
type SyncReport = z.output<typeof syncReport>;

/** A proxy in front of CaddyUI sends 502 too, but with a page, a stock phrase or nothing. */
function isSyncFailure(reply: Reply): boolean {
  return reply.status === 502 && !isWebPage(reply) && !/^\s*((502 )?bad gateway\s*)?$/i.test(reply.text);
}

/** Sends a server's rows to its Caddy. No other route reports the result of a sync. */
export async function requestSync(context: Context, { id }: CaddyServer): Promise<SyncReport> {
  const reply = await send(context, {
    method: "POST",
    path: RELOAD_PATH,
    serverId: id,
    accepts: (each) => redirectPath(context, each)?.endsWith("/") || isSyncFailure(each),
  });
  if (reply.status !== 502) return { result: "done" };
  return { result: "failed", reason: context.redactor.text(reply.text).trim().slice(0, MAX_REASON_LENGTH) };
}

/** Whether a sync failed before Caddy applied any of it. A later failure can leave the config partly live. */
export function stoppedEarly(reason: string): boolean {
  return /^(sync held|fetch current config|caddy rejected)/.test(reason);
}

export function explainFailure(reason: string): string {
  const sentence = `${reason.replace(/\.$/, "")}.`;
  if (reason.startsWith("sync held")) return `${sentence} An admin must release the server in CaddyUI.`;
  if (reason.startsWith("fetch current config"))
    return `${sentence} Check that Caddy runs and that CaddyUI can reach it, then sync.`;
  if (reason.startsWith("caddy rejected")) {
    return `${sentence} Every sync of this server fails until the invalid row, which may be an older one, is corrected or disabled.`;
  }
  return `${sentence} An interrupted sync can leave part of the config live. Sync again.`;
}

export function syncCall(context: Context, { id }: CaddyServer) {
  return writeCall(callTo("caddyui.sync_server", { server_id: serverRef(context, id) }));
}

export const syncServer = defineWrite({
  id: "caddyui.sync_server",
  summary: "Send a server's hosts, routes and certificates to its Caddy again, and report any error",
  keywords: "reload push apply resync config not live",
  effect: "write",
  method: "POST",
  path: RELOAD_PATH,
  args: z.strictObject({ server_id: serverArgument }),
  stored: { state: z.object({ place: caddyServer, hasRows: z.boolean() }), receipt: syncReport },
  async prepare(context, { server_id }) {
    const server = chooseServer(context, await readFleet(context), server_id);
    const refuse = (why: string) =>
      new Problem("unsupported", `CaddyUI would send nothing to "${server.name}": ${why}.`);
    if (server.standing === "external")
      throw refuse("it is external. A person can make it managed in CaddyUI");
    if (server.standing === "orphaned")
      throw refuse("it has been deleted. Pick one from caddyui.list_servers");
    const rows = await listRows(context, RESOURCE_TYPES, [server]);
    return {
      title: `sync ${server.name}`,
      target: serverRef(context, server.id),
      diff: [],
      dangers: await unmanagedRouteDangers(context, server, rows),
      irreversible: "CaddyUI's API cannot restore the config that Caddy ran before.",
      state: { place: server, hasRows: rows.length > 0 },
    };
  },
  send: (context, _, { place: server }) => requestSync(context, server),
  async check(_, { state: { place: server, hasRows }, receipt }) {
    if (!receipt)
      return {
        status: "unavailable",
        message: "The reply was lost, and CaddyUI reports the result of a sync nowhere else.",
      };
    if (receipt.result === "failed")
      return { status: "failed", message: `The sync failed: ${explainFailure(receipt.reason)}` };
    if (hasRows && server.standing === "managed")
      return { status: "confirmed", message: `The Caddy of "${server.name}" took the config.` };
    const condition = hasRows
      ? "is external, which this token cannot see"
      : "has no rows, and this token sees none";
    return {
      status: "unavailable",
      message: `CaddyUI reports success, but also does so without sending anything if a server ${condition}.`,
    };
  },
});
