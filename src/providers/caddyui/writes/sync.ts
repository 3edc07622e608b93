import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isWebPage } from "../../../transport/reply.ts";
import type { Reply } from "../../../transport/types.ts";
import { redirectPath, send } from "../api/client.ts";
import { FAMILIES } from "../api/resource-types.ts";
import { listRows } from "../api/rows.ts";
import { choosePlace, type Place, readFleet, serverArgument, serverRef } from "../api/servers.ts";
import { strayDangers } from "./strays.ts";

const RELOAD_PATH = "/caddy/reload";
const MAX_REASON_LENGTH = 600;

export type SyncReport = { result: "done" } | { result: "failed"; reason: string };

/** A proxy in front of CaddyUI sends 502 too, but with a page, a stock phrase or nothing. */
function isSyncFailure(reply: Reply): boolean {
  return reply.status === 502 && !isWebPage(reply) && !/^\s*((502 )?bad gateway\s*)?$/i.test(reply.text);
}

/** Sends a server's rows to its Caddy. It is the only route that tells how a sync went. */
export async function requestSync(context: Context, { id }: Place): Promise<SyncReport> {
  const reply = await send(context, {
    method: "POST",
    path: RELOAD_PATH,
    server: id,
    accepts: (each) => redirectPath(context, each)?.endsWith("/") || isSyncFailure(each),
  });
  if (reply.status !== 502) return { result: "done" };
  return { result: "failed", reason: context.redactor.text(reply.text).trim().slice(0, MAX_REASON_LENGTH) };
}

/** These stop a sync before Caddy runs any of it. A later failure can leave it partly live. */
export function stoppedEarly(reason: string): boolean {
  return /^(sync held|fetch current config|caddy rejected)/.test(reason);
}

export function explainFailure(reason: string): string {
  const said = `${reason.replace(/\.$/, "")}.`;
  if (reason.startsWith("sync held")) return `${said} An admin must release the server in CaddyUI.`;
  if (reason.startsWith("fetch current config"))
    return `${said} Check that Caddy runs and that CaddyUI can reach it, then sync.`;
  if (reason.startsWith("caddy rejected")) {
    return `${said} Every sync of this server fails until the row at fault, which may be an older one, is corrected or disabled.`;
  }
  return `${said} A sync that breaks off can leave part of the config live. Sync again.`;
}

export function syncCall(context: Context, { id }: Place) {
  return {
    tool: "write_operation",
    args: { operation: "caddyui.sync_server", args: { server_id: serverRef(context, id) } },
  };
}

export const syncServer = defineWrite({
  id: "caddyui.sync_server",
  summary: "Send a server's hosts, routes and certificates to its Caddy again, and report any error",
  keywords: "reload push apply resync config not live",
  effect: "write",
  method: "POST",
  path: RELOAD_PATH,
  args: z.strictObject({ server_id: serverArgument }),
  async prepare(context, { server_id }) {
    const place = choosePlace(context, await readFleet(context), server_id);
    const refuse = (why: string) =>
      new Problem("unsupported", `CaddyUI would send nothing to "${place.name}": ${why}.`);
    if (place.standing === "external")
      throw refuse("it is external. A person can make it managed in CaddyUI");
    if (place.standing === "orphaned")
      throw refuse("it has been deleted. Pick one from caddyui.list_servers");
    const rows = await listRows(context, FAMILIES, [place]);
    return {
      title: `sync ${place.name}`,
      target: serverRef(context, place.id),
      diff: [],
      dangers: await strayDangers(context, place, rows),
      irreversible: "CaddyUI's API cannot bring back the config that Caddy ran before.",
      state: { place, hasRows: rows.length > 0 },
    };
  },
  send: (context, _, { place }) => requestSync(context, place),
  async check(_, { state: { place, hasRows }, receipt }): Promise<Check<SyncReport>> {
    if (!receipt)
      return { status: "unavailable", message: "CaddyUI tells a sync's result only in its reply." };
    if (receipt.result === "failed")
      return { status: "failed", message: `The sync failed: ${explainFailure(receipt.reason)}` };
    if (hasRows && place.standing === "managed")
      return { status: "confirmed", message: `The Caddy of "${place.name}" took the config.` };
    const doubt = hasRows
      ? "is external, which this token cannot see"
      : "has no rows, and this token sees none";
    return {
      status: "unavailable",
      message: `CaddyUI reports success, but also does so without sending anything if a server ${doubt}.`,
    };
  },
});
