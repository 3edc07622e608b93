import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type WriteOperation } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { tryParse } from "../../../transport/reply.ts";
import { type ApiRequest, send } from "../api/client.ts";
import { RAW_ROUTE, ROW, type Row, routesOf } from "../api/resource-types.ts";
import { findRow, listRows, refOf } from "../api/rows.ts";
import type { Receipt, RowChange } from "./change.ts";
import { WITHHELD } from "./fields.ts";
import { judgeLiveness } from "./liveness.ts";
import { requestSync } from "./sync.ts";
import { undoRowChange } from "./undo.ts";
import { differing } from "./values.ts";

type Definition<Args> = Omit<WriteOperation<Args, RowChange, Receipt>, "send" | "check" | "undo">;
type SentChange = Sent<unknown, RowChange, Receipt>;

/** What every new row that could be the one asked for has. */
const IDENTITY = [
  "domains",
  "forward_host",
  "forward_port",
  "forward_domain",
  "name",
  "label",
  "caddyfile_src",
];

/** All writes of a row differ only in what they prepare. */
export function defineRowWrite<Args extends JsonObject>(
  definition: Definition<Args>,
  check: (context: Context, sent: Sent<Args, RowChange, Receipt>) => Promise<Check<Receipt>> = checkRow,
) {
  return defineWrite<Args, RowChange, Receipt>({
    ...definition,
    send: (context, _, change) => sendChange(context, change),
    check,
    undo: undoRowChange,
  });
}

function requestFor({ action, family, place, before, changes }: RowChange): ApiRequest {
  // The cookie, not the row, decides which Caddy is synced after a redirection or raw route.
  const server = place.id;
  if (!before) return { method: "POST", path: family.path, server, json: changes };
  const target = { path: `${family.path}/{id}`, params: { id: before.id }, server };
  if (action === "delete") return { method: "DELETE", ...target };
  // A boolean that is left out becomes false. Text is left out, since old Caddyfile text would win over new JSON.
  const flags = Object.entries(before).filter(([, value]) => typeof value === "boolean");
  return { method: "PUT", ...target, json: { ...Object.fromEntries(flags), ...changes } };
}

/**
 * Stores the row, then asks for a sync. CaddyUI drops the error of the sync that a write starts, and starts none for a
 * certificate. The second request only repeats that push, so losing it costs certainty and nothing else.
 */
async function sendChange(context: Context, change: RowChange): Promise<Receipt> {
  const { action, before, place, needsSync } = change;
  const id =
    action === "keep" ? before?.id : tryParse((await send(context, requestFor(change))).text, ROW)?.id;
  if (id === undefined) return { unreported: "The reply did not name the row, so no sync was asked for." };
  if (!needsSync || place.standing === "external" || place.standing === "orphaned") return { id };
  const sync = await valueOrProblem(requestSync(context, place));
  return sync instanceof ProviderProblem
    ? { id, unreported: `CaddyUI gave no report of the sync: ${sync.message}` }
    : { id, sync };
}

/** More than one only after a create whose reply was lost, when somebody made its like at the same moment. */
async function findWritten(context: Context, { state, receipt }: SentChange): Promise<Row[]> {
  const { family, place, before, changes, takenIds = [] } = state;
  const id = before?.id ?? receipt?.id;
  if (id !== undefined) return [(await findRow(context, family, id)) ?? []].flat();
  const telling = [...IDENTITY, changes.caddyfile_src ? "" : "json_data"].filter((field) => field in changes);
  const alike = (await listRows(context, [family], [place]))
    .map(({ row }) => row)
    .filter((row) => !takenIds.includes(row.id) && differing(row, changes, telling).length === 0);
  const exact = alike.filter((row) => differing(row, changes, visibleIn(row, changes)).length === 0);
  return exact.length > 0 ? exact : alike;
}

function visibleIn(row: Row, changes: JsonObject): string[] {
  return Object.keys(changes).filter((field) => field in row || !WITHHELD.includes(field));
}

export async function checkRow(context: Context, sent: SentChange): Promise<Check<Receipt>> {
  const { state: change, receipt = {} } = sent;
  const { action, family, before, changes } = change;
  const rows = await findWritten(context, sent);
  if (rows.length > 1) {
    const refs = rows.map((row) => refOf(context, { family, row }));
    return {
      status: "unavailable",
      message: `${refs.join(" and ")} are all new and fit, so which one this write made, if any, is not known. Keep one.`,
      irreversible: "An undo might delete somebody else's row.",
      next: refs.map((target) => ({ tool: "get", args: { target, view: "full" } })),
    };
  }
  const [row] = rows;
  if (action === "delete") {
    if (row) return { status: "untouched", message: `The ${family.noun} is still there.` };
    return { ...(await judgeLiveness(context, change, receipt)), receipt };
  }
  if (!row) {
    if (before)
      return { status: "mismatch", message: `The ${family.noun} is gone: somebody has deleted it.` };
    return { status: "untouched", message: `CaddyUI has no such ${family.noun}.` };
  }

  const visible = visibleIn(row, changes);
  const wrong = differing(row, changes, visible);
  if (before && wrong.length > 0 && differing(row, before, visible).length === 0) {
    return { status: "untouched", message: `The ${family.noun} still has its earlier ${wrong.join(", ")}.` };
  }
  if (action === "update" && visible.length === 0) {
    return {
      status: "unavailable",
      message: "CaddyUI withholds these fields from this token, so they cannot be read back.",
    };
  }

  const found = { receipt: { left: row, ...receipt, id: row.id }, target: refOf(context, { family, row }) };
  const fault = faultIn(change, row, wrong);
  if (fault) return { ...found, status: "mismatch", message: fault };
  const verdict = await judgeLiveness(context, change, receipt, row);
  if (!changes.basicauth_enabled || verdict.status !== "confirmed") return { ...found, ...verdict };
  const message = `${verdict.message} It asks for a login only if it has users, which the API does not show. Check it in a browser.`;
  return { ...found, ...verdict, status: "unavailable", message };
}

function faultIn(
  { family, before, changes, needsSync }: RowChange,
  row: Row,
  wrong: string[],
): string | undefined {
  if (wrong.includes("json_data") && changes.caddyfile_src) {
    return 'Saved, but CaddyUI made the route from "caddyfile_src" and dropped "json_data". Pass only the one that you mean.';
  }
  if (wrong.length > 0) {
    return `Saved in part: ${wrong.join(", ")} read back otherwise. This version may not know the field, or somebody else wrote at the same moment.`;
  }
  if (
    before &&
    changes.caddyfile_src &&
    !changes.json_data &&
    differing(row, before, ["json_data"]).length === 0
  ) {
    return 'The text is saved, but the route that Caddy gets is the same as before. If it should differ, pass "json_data".';
  }
  if (family === RAW_ROUTE && needsSync && row.enabled && routesOf(row).length === 0) {
    return 'Saved, not live: every sync skips this route, because its "json_data" is not JSON. Update that field.';
  }
  return undefined;
}
