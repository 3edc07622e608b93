import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { type Call, callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { differingFields, type IsEqual } from "../../../provider-kit/compare.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import { PATH_NAMES } from "../api/variable-format/delivery.ts";
import { FLAGS, storedValue, type VariableRow, variableRow } from "../api/variables.ts";
import type { WorkloadKind } from "../api/workloads.ts";

/** The operations on an application take all arguments that those on a database or service take, and more. */
export type SetArgs = OperationArgs["coolify.set_application_variables"];
export type DeleteArgs = OperationArgs["coolify.delete_application_variable"];

export const NEEDS_REDEPLOY = "Running containers see this only after a redeploy.";
export const WHY_HIDDEN =
  "Coolify hides a value that is shown once, and all from a token without read:sensitive.";

export const SETTINGS = [...FLAGS, "comment"] as const;

const optionalFlag = z.boolean().optional();

/** One item of a bulk request. */
const bulkItem = z.object({
  key: z.string(),
  value: z.string(),
  is_preview: optionalFlag,
  is_buildtime: optionalFlag,
  is_runtime: optionalFlag,
  is_literal: optionalFlag,
  is_multiline: optionalFlag,
  is_shown_once: optionalFlag,
  comment: z.string().optional(),
});
export type BulkItem = z.infer<typeof bulkItem>;

/** The planned write of one variable. */
export const storedEdit = z.object({
  item: bulkItem,
  before: variableRow.optional(),
  /** Coolify creates a copy for previews, the "twin", along with the variable. */
  makesTwin: z.boolean(),
  /** The value that each of these paths must deliver. Missing for a `verbatim` write. */
  expected: z.object({ template: z.string(), paths: z.array(z.enum(PATH_NAMES)) }).optional(),
});
export type RowEdit = z.infer<typeof storedEdit>;

/** The flags and the comment of a row or an item. */
export function settingsOf(variable: Omit<VariableRow, "uuid"> | undefined): JsonObject {
  return Object.fromEntries(SETTINGS.map((name) => [name, variable?.[name]]));
}

/** Coolify returns an unset flag as false or null, and an empty comment as null. */
export const isSameSetting: IsEqual = (actual, expected) => (actual || false) === (expected || false);

export function labelOf({ key, is_preview }: Pick<VariableRow, "key" | "is_preview">): string {
  return is_preview ? `${key} (preview)` : key;
}

/** Whether a row matches the item, as far as Coolify shows it. */
export function matchesItem(row: VariableRow | undefined, item: BulkItem): boolean {
  if (!row) return false;
  const sameSettings = differingFields(row, settingsOf(item), isSameSetting).length === 0;
  return sameSettings && (storedValue(row) ?? item.value) === item.value;
}

export function diffValue(
  before: VariableRow | undefined,
  after: BulkItem | undefined,
  subject: Pick<VariableRow, "key" | "is_preview">,
  plainEnv: string[],
): Difference {
  return {
    field: labelOf(subject),
    before: before && (storedValue(before) ?? MASK),
    after: after?.value,
    secret: !isPlainVariable(subject.key, plainEnv),
  };
}

/** The call that deletes a variable in an undo. Unset preview arguments are dropped: only applications take them. */
export function deleteCall(kind: WorkloadKind, { is_preview, with_preview, ...rest }: DeleteArgs): Call {
  const args: DeleteArgs = { ...rest, force: true };
  if (is_preview) args.is_preview = true;
  if (with_preview) args.with_preview = true;
  return callTo(`coolify.delete_${kind}_variable`, args);
}

/** The calls that write these rows back as they were: one for each combination of settings. */
export function restoreCalls(kind: WorkloadKind, uuid: string, rows: VariableRow[]): Call[] {
  const groups = new Map<string, SetArgs>();
  for (const row of rows) {
    const value = storedValue(row);
    if (value === undefined) continue;
    const settings = settingsToRestore(kind, row);
    const signature = JSON.stringify(settings);
    const variables = { ...groups.get(signature)?.variables, [row.key]: value };
    groups.set(signature, { uuid, variables, ...settings, verbatim: true });
  }
  return [...groups.values()].map((args) => callTo(`coolify.set_${kind}_variables`, args));
}

function settingsToRestore(kind: WorkloadKind, row: VariableRow): Omit<SetArgs, "uuid" | "variables"> {
  const settings: Omit<SetArgs, "uuid" | "variables"> = row.is_preview ? { is_preview: true } : {};
  for (const name of FLAGS) {
    const isAccepted = kind === "application" || !/buildtime|runtime/.test(name);
    if (isAccepted && typeof row[name] === "boolean") settings[name] = row[name];
  }
  return typeof row.comment === "string" ? { ...settings, comment: row.comment } : settings;
}
