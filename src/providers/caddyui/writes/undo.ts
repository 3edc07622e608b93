import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Call } from "../../../provider-api/call.ts";
import { callTo, dynamicCall } from "../../../provider-api/call.ts";
import type { Undo } from "../../../provider-api/operation.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { findRow } from "../api/rows.ts";
import { fieldNames, WITHHELD_FIELDS } from "./fields.ts";
import type { Receipt, RowChange } from "./stored.ts";
import { isSameValue, unwritableFields } from "./values.ts";

/** The earlier values of the fields that an update changes, and of those that CaddyUI changes along with them. */
function earlierValues({ before = { id: 0 }, changes }: RowChange): JsonObject {
  const fields = Object.keys(changes);
  if (changes.json_data || changes.caddyfile_src) fields.push("json_data", "caddyfile_src");
  if (changes.client_auth_mode === "off") fields.push("client_auth_ca_files");
  const values = pick(before, fields);
  // Sending only `json_data` already replaces the Caddyfile text, which cannot be set to "".
  if (values.caddyfile_src === "") delete values.caddyfile_src;
  if (values.client_auth_mode === "") values.client_auth_mode = "off";
  return values;
}

export function whyIrreversible(change: RowChange): string | undefined {
  const { action, family: type, place: server, before, changes } = change;
  if (!before) return undefined;
  if (action === "delete") {
    if (type.kind === "proxy_host") {
      return "The API never shows a host's logins, headers and other advanced settings, so a new one would lack them. Disabling it keeps them.";
    }
    if (server.standing === "orphaned")
      return "The row's server has been deleted, so the row cannot be recreated.";
    if (before.listen) return "The API cannot restore a raw route's own ports.";
    const keyHidden = type.kind === "certificate" && before.source !== "managed" && !("key_pem" in before);
    return keyHidden ? "CaddyUI withholds the key from this token." : undefined;
  }
  const hidden = WITHHELD_FIELDS.find((field) => field in changes && !(field in before));
  if (hidden) return `CaddyUI withholds the present ${hidden} from this token.`;
  const unwritable = unwritableFields(type, { ...before, ...changes }, earlierValues(change));
  return unwritable.length > 0
    ? `CaddyUI's API cannot clear ${unwritable.join(", ")} again; only its web page can.`
    : undefined;
}

function inverseOf(change: RowChange, createdId: number | undefined): Call[] {
  const { action, family: type, place: server, before, changes, lastRow } = change;
  if (action === "keep" || whyIrreversible(change)) return [];
  const { kind } = type;
  const server_id = String(server.id);

  if (!before) {
    if (createdId === undefined) return [];
    const target = { id: String(createdId), server_id };
    const remove = callTo(`caddyui.delete_${kind}`, target);
    // An old version would keep serving a server's last row after its delete.
    const mayStayLive = lastRow !== undefined && lastRow !== "synced" && changes.enabled;
    return mayStayLive && kind !== "certificate"
      ? [callTo(`caddyui.disable_${kind}`, target), remove]
      : [remove];
  }
  if (action === "update") {
    return [callTo(`caddyui.update_${kind}`, { ...earlierValues(change), id: String(before.id), server_id })];
  }
  const filled = fieldNames(type).filter((field) => before[field] !== "");
  return [dynamicCall(`caddyui.create_${kind}`, { ...pick(before, filled), server_id })];
}

export const undoRowChange: Undo<unknown, RowChange, Receipt> = {
  calls: ({ state, receipt }) => inverseOf(state, receipt?.id),
  async drift(context, { state, receipt }) {
    const { action, family: type, before, changes } = state;
    const id = before?.id ?? receipt?.id;
    if (action === "delete" || id === undefined) return undefined;
    const watched = action === "create" ? fieldNames(type) : Object.keys(earlierValues(state));
    const written = pick(receipt?.left ?? changes, watched);
    return describeDrift(type.noun, await findRow(context, type, id), written, isSameValue);
  },
};
