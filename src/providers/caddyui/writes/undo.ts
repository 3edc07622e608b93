import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import { CERTIFICATE, PROXY_HOST } from "../api/resource-types.ts";
import { findRow } from "../api/rows.ts";
import type { Receipt, RowChange } from "./change.ts";
import { fieldNames, WITHHELD } from "./fields.ts";
import { differing, stuckFields } from "./values.ts";

/** The earlier values of what an update changes, and of what CaddyUI changes along with it. */
function earlierValues({ before = { id: 0 }, changes }: RowChange): JsonObject {
  const fields = Object.keys(changes);
  if (changes.json_data || changes.caddyfile_src) fields.push("json_data", "caddyfile_src");
  if (changes.client_auth_mode === "off") fields.push("client_auth_ca_files");
  const values = pick(before, fields);
  // JSON on its own already takes the place of any text.
  if (values.caddyfile_src === "") delete values.caddyfile_src;
  if (values.client_auth_mode === "") values.client_auth_mode = "off";
  return values;
}

export function whyNoWayBack(change: RowChange): string | undefined {
  const { action, family, place, before, changes } = change;
  if (!before) return undefined;
  if (action === "delete") {
    if (family === PROXY_HOST) {
      return "The API never shows a host's logins, headers and other advanced settings, so a new one would lack them. Disabling it keeps them.";
    }
    if (place.standing === "orphaned") return "Its server is gone, so it cannot be created again.";
    if (before.listen) return "The API cannot give a raw route its own ports again.";
    const keyHidden = family === CERTIFICATE && before.source !== "managed" && !("key_pem" in before);
    return keyHidden ? "CaddyUI withholds the key from this token." : undefined;
  }
  const hidden = WITHHELD.find((field) => field in changes && !(field in before));
  if (hidden) return `CaddyUI withholds the present ${hidden} from this token.`;
  const stuck = stuckFields(family, { ...before, ...changes }, earlierValues(change));
  return stuck.length > 0
    ? `CaddyUI's API cannot clear ${stuck.join(", ")} again; only its web page can.`
    : undefined;
}

function inverseOf(change: RowChange, id: number | undefined): Call[] {
  const { action, family, place, before, changes, lastRow } = change;
  if (action === "keep" || whyNoWayBack(change)) return [];
  const server_id = String(place.id);
  const call = (verb: string, args: JsonObject) => ({
    operation: `caddyui.${verb}_${family.kind}`,
    args: { ...args, server_id },
  });

  if (!before) {
    if (id === undefined) return [];
    // An old version would keep serving a server's last row after its delete.
    const mayLinger = lastRow !== undefined && lastRow !== "synced" && changes.enabled;
    const first = mayLinger ? [call("disable", { id: String(id) })] : [];
    return [...first, call("delete", { id: String(id) })];
  }
  if (action === "update") return [call("update", { ...earlierValues(change), id: String(before.id) })];
  return [
    call(
      "create",
      pick(
        before,
        fieldNames(family).filter((field) => before[field] !== ""),
      ),
    ),
  ];
}

export const undoRowChange: Undo<unknown, RowChange, Receipt> = {
  calls: ({ state, receipt }) => inverseOf(state, receipt?.id),
  async drift(context, { state, receipt }) {
    const { action, family, before, changes } = state;
    const id = before?.id ?? receipt?.id;
    if (action === "delete" || id === undefined) return undefined;
    const row = await findRow(context, family, id);
    if (!row) return `The ${family.noun} has been deleted.`;
    const left = receipt?.left ?? changes;
    const watched = action === "create" ? fieldNames(family) : Object.keys(earlierValues(state));
    const edited = differing(
      row,
      left,
      watched.filter((field) => field in left),
    );
    return edited.length > 0 ? `Changed since: ${edited.join(", ")}.` : undefined;
  },
};
