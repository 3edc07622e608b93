import type { Call } from "../../../provider-api/call.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import { FLAGS, storedValue, type VariableRow } from "../api/variables.ts";
import type { WorkloadKind } from "../api/workloads.ts";

export const NEEDS_REDEPLOY = "Running containers see this only after a redeploy.";
export const WHY_HIDDEN =
  "Coolify hides a value that is shown once, and all from a token without read:sensitive.";

export const SETTINGS = [...FLAGS, "comment"] as const;
export type Settings = { [Name in (typeof FLAGS)[number]]?: boolean } & { comment?: string };

/** One item of a bulk request. */
export interface Item extends Settings {
  key: string;
  value: string;
  is_preview?: boolean;
}

export function labelOf({ key, is_preview }: Pick<VariableRow, "key" | "is_preview">): string {
  return is_preview ? `${key} (preview)` : key;
}

/** Whether a row is as the item asks, as far as Coolify shows it. */
export function agrees(row: VariableRow | undefined, item: Item): boolean {
  if (!row) return false;
  const sameSettings = SETTINGS.every(
    (name) => item[name] === undefined || (row[name] || false) === (item[name] || false),
  );
  return sameSettings && (storedValue(row) ?? item.value) === item.value;
}

export function valueChange(
  before: VariableRow | undefined,
  after: Item | undefined,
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

function scopeOf(preview: boolean | null | undefined) {
  return preview ? { is_preview: true } : {};
}

export function removal(kind: WorkloadKind, uuid: string, key: string, preview: boolean | undefined): Call {
  return {
    operation: `coolify.delete_${kind}_variable`,
    args: { uuid, key, ...scopeOf(preview), force: true },
  };
}

/** The calls that write these rows back as they were: one for each combination of settings. */
export function restorations(kind: WorkloadKind, uuid: string, rows: VariableRow[]): Call[] {
  const names = SETTINGS.filter((name) => kind === "application" || !/buildtime|runtime/.test(name));
  const groups = new Map<string, { settings: object; variables: Record<string, string> }>();
  for (const row of rows) {
    const value = storedValue(row);
    if (value === undefined) continue;
    const known = names.flatMap((name) =>
      row[name] === undefined || row[name] === null ? [] : [[name, row[name]]],
    );
    const settings = { ...scopeOf(row.is_preview), ...Object.fromEntries(known) };
    const signature = JSON.stringify(settings);
    groups.set(signature, { settings, variables: { ...groups.get(signature)?.variables, [row.key]: value } });
  }
  return [...groups.values()].map(({ settings, variables }) => ({
    operation: `coolify.set_${kind}_variables`,
    args: { uuid, variables, ...settings, verbatim: true },
  }));
}
