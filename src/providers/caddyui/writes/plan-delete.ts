import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle, Prepared } from "../../../provider-api/write.ts";
import { loadedAddresses } from "../api/loaded.ts";
import { CERTIFICATE, FAMILIES, nameOf, PROXY_HOST, ROUTE_FAMILIES } from "../api/resource-types.ts";
import { listEverywhere, listRows, refOf, type Stored } from "../api/rows.ts";
import type { RowChange } from "./change.ts";
import { diffOf } from "./diff.ts";
import { fieldNames } from "./fields.ts";
import { lastRowFate, standingWarnings } from "./liveness.ts";
import { strayDangers } from "./strays.ts";
import { whyNoWayBack } from "./undo.ts";

export async function planDelete(context: Context, stored: Stored): Promise<Prepared<RowChange>> {
  const { family, row, place } = stored;
  if (family === CERTIFICATE) await requireUnused(context, stored);
  const [rows, loaded] = await Promise.all([
    listRows(context, FAMILIES, [place]),
    loadedAddresses(context, place),
  ]);
  const others = rows.filter((other) => other.family !== family || other.row.id !== row.id);
  const lastRow = await lastRowFate(context, family, place, others);
  const state: RowChange = {
    action: "delete",
    family,
    place,
    before: row,
    changes: {},
    needsSync: true,
    loaded,
    lastRow,
  };

  const warnings = place.standing === "orphaned" ? [] : standingWarnings(place);
  if (place.standing === "managed") {
    warnings.push("From 2.59.0, a server that has opted in also loses the paired copies on other servers.");
  }
  if (family === PROXY_HOST)
    warnings.push("If CaddyUI made a DNS record for this host, it deletes that too.");
  if (row.source === "managed") warnings.push("Its renewal ends, though hosts may rely on it by domain.");
  const wouldLinger = lastRow !== undefined && lastRow !== "synced" && row.enabled === true;

  const fields = fieldNames(family);
  return {
    title: `delete ${family.noun} ${nameOf(family, row)} on ${place.name}`,
    target: refOf(context, stored),
    diff: diffOf(
      context,
      fields.filter((field) => row[field] && row[field] !== "[]"),
      row,
    ),
    basis: pick(row, fields),
    removal: `It deletes the ${family.noun} ${nameOf(family, row)}.`,
    dangers: await strayDangers(context, place, rows),
    warnings,
    interrupts: row.enabled === true,
    obstacle: wouldLinger ? disableFirst(stored) : undefined,
    irreversible: whyNoWayBack(state),
    state,
  };
}

function disableFirst({ family, row, place }: Stored): Obstacle {
  const args = { id: String(row.id), server_id: String(place.id) };
  return {
    message: `"${place.name}" lists no other row, and before CaddyUI 2.59.1 Caddy keeps serving the last one after its delete. Disable it first.`,
    next: [writeCall({ operation: `caddyui.disable_${family.kind}`, args })],
  };
}

async function requireUnused(context: Context, { row: { id } }: Stored): Promise<void> {
  const users = (await listEverywhere(context, ROUTE_FAMILIES)).filter(
    ({ row }) => row.certificate_id === id,
  );
  if (users.length === 0) return;
  throw new Problem(
    "conflict",
    `Certificate ${id} is in use by ${users.map((user) => refOf(context, user)).join(", ")}. ` +
      "Give those another certificate_id or delete them; only CaddyUI's web page can put one back on automatic TLS.",
  );
}
