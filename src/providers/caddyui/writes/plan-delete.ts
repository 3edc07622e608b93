import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle, Prepared } from "../../../provider-api/write.ts";
import { readLiveAddresses } from "../api/live-upstreams.ts";
import { CERTIFICATE, nameOf, PROXY_HOST, RESOURCE_TYPES, ROUTE_TYPES } from "../api/resource-types.ts";
import { type LocatedRow, listEverywhere, listRows, refOf } from "../api/rows.ts";
import { diffOf } from "./diff.ts";
import { fieldNames } from "./fields.ts";
import { predictLastRowDelete, storedOnlyWarnings } from "./liveness.ts";
import type { RowChange } from "./stored.ts";
import { whyIrreversible } from "./undo.ts";
import { unmanagedRouteDangers } from "./unmanaged-routes.ts";

export async function planDelete(context: Context, stored: LocatedRow): Promise<Prepared<RowChange>> {
  const { type, row, server } = stored;
  if (type === CERTIFICATE) await requireUnused(context, stored);
  const [rows, loaded] = await Promise.all([
    listRows(context, RESOURCE_TYPES, [server]),
    readLiveAddresses(context, server),
  ]);
  const others = rows.filter((other) => other.type !== type || other.row.id !== row.id);
  const lastRow = await predictLastRowDelete(context, type, server, others);
  const state: RowChange = {
    action: "delete",
    family: type,
    place: server,
    before: row,
    changes: {},
    needsSync: true,
    loaded,
    lastRow,
  };

  const warnings = server.standing === "orphaned" ? [] : storedOnlyWarnings(server);
  if (server.standing === "managed") {
    warnings.push("From 2.59.0, a server that has opted in also loses the paired copies on other servers.");
  }
  if (type === PROXY_HOST) warnings.push("If CaddyUI made a DNS record for this host, it deletes that too.");
  if (row.source === "managed")
    warnings.push("The certificate is no longer renewed, although hosts may use it through their domain.");
  const wouldStayLive = lastRow !== undefined && lastRow !== "synced" && row.enabled === true;

  const fields = fieldNames(type);
  return {
    title: `delete ${type.noun} ${nameOf(type, row)} on ${server.name}`,
    target: refOf(context, stored),
    diff: diffOf(
      context,
      fields.filter((field) => row[field] && row[field] !== "[]"),
      row,
    ),
    basis: pick(row, fields),
    removal: `Deletes the ${type.noun} ${nameOf(type, row)}.`,
    dangers: await unmanagedRouteDangers(context, server, rows),
    warnings,
    interrupts: row.enabled === true,
    obstacle: wouldStayLive ? disableFirst(stored) : undefined,
    irreversible: whyIrreversible(state),
    state,
  };
}

function disableFirst({ type, row, server }: LocatedRow): Obstacle | undefined {
  if (type.kind === "certificate") return undefined;
  const args = { id: String(row.id), server_id: String(server.id) };
  return {
    message: `"${server.name}" lists no other row, and before CaddyUI 2.59.1 Caddy keeps serving the last one after its delete. Disable it first.`,
    next: [writeCall(callTo(`caddyui.disable_${type.kind}`, args))],
  };
}

async function requireUnused(context: Context, { row: { id } }: LocatedRow): Promise<void> {
  const users = (await listEverywhere(context, ROUTE_TYPES)).filter(({ row }) => row.certificate_id === id);
  if (users.length === 0) return;
  throw new Problem(
    "conflict",
    `Certificate ${id} is in use by ${users.map((user) => refOf(context, user)).join(", ")}. ` +
      "Give those rows another certificate_id, or delete them. Only CaddyUI's web page can switch a row back to automatic TLS.",
  );
}
