import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Variable } from "../../../provider-api/resource.ts";
import { flag, listOf, text } from "./shapes.ts";
import { textOf } from "./variable-format/compose-syntax.ts";
import { PATHS, unquote } from "./variable-format/delivery.ts";
import { decode, decodedValue } from "./variable-format/encoding.ts";
import { sharedReferencesIn, valuesFilledIn } from "./variable-format/references.ts";
import { type WorkloadKind, workloadPath } from "./workloads.ts";

export const FLAGS = ["is_buildtime", "is_runtime", "is_literal", "is_multiline", "is_shown_once"] as const;

export const variableRow = z.object({
  uuid: z.string(),
  key: z.string(),
  /** Missing if the value is hidden, and null if it is empty. */
  value: text,
  real_value: text,
  comment: text,
  is_preview: flag,
  is_buildtime: flag,
  is_runtime: flag,
  is_literal: flag,
  is_multiline: flag,
  is_shown_once: flag,
  /** The value refers to a shared variable. Coolify sends this flag even if the value is hidden. */
  is_shared: flag,
  updated_at: text,
});
export type VariableRow = z.infer<typeof variableRow>;
export const variableRows = listOf(variableRow);

/** Reads a workload's variables. The redactor learns every value, since a later reply may repeat one. */
export async function readVariables(context: Context, kind: WorkloadKind, uuid: string) {
  const rows = await context.http.json({ method: "GET", ...workloadPath(kind, uuid, "/envs") }, variableRows);
  context.redactor.keepReadable(uuid);
  for (const row of rows) learnVariable(context, row);
  return rows;
}

function learnVariable({ redactor }: Context, row: VariableRow): void {
  for (const value of valuesOf(row)) redactor.learnVariable(row.key, value);
  if (!row.value?.includes("{{") || !row.real_value) return;
  // Whether a shared value is secret depends on its own name, not on that of the variable that refers to it.
  const resolved = unquote({ ...row, value: row.value }, row.real_value).value;
  for (const [reference, value] of valuesFilledIn(row.value, resolved))
    if (!value.startsWith("{{")) redactor.learnVariable(reference, value);
}

/** Every form of the value that a container or a build may see. Only `real_value` has shared references filled in. */
export function valuesOf(row: VariableRow): string[] {
  const stored = { ...row, value: row.value ?? "" };
  const resolved = unquote(stored, row.real_value ?? "");
  const delivered = [PATHS.envFile, PATHS.databaseEnvironment].map((read) => textOf(read(resolved) ?? ""));
  const forms = [stored.value, resolved.value, decodedValue("application", stored), ...delivered];
  const bare = forms.map((form) => form?.replace(/^'(.*)'$/s, "$1"));
  return [...new Set(bare)].flatMap((form) => (form && !form.startsWith("{{") ? form : []));
}

export function namedValuesOf(row: VariableRow | undefined): [name: string, value: string][] {
  return row ? valuesOf(row).map((value) => [row.key, value]) : [];
}

/** The value as the user gave it, without the escapes added for delivery. `undefined` if Coolify hides it. */
export function givenValue(
  kind: WorkloadKind,
  row: Pick<VariableRow, "key" | "value" | "is_literal" | "is_multiline">,
): string | undefined {
  return row.value === undefined ? undefined : decodedValue(kind, { ...row, value: row.value ?? "" });
}

/** The text that Coolify stores, or `undefined` if Coolify hides it. */
export function storedValue(row: VariableRow): string | undefined {
  return row.value === null ? "" : row.value;
}

/** An application can have two variables of one name: one for production and one for previews. */
export function findVariable(rows: VariableRow[], key: string, preview: boolean): VariableRow | undefined {
  return rows.find((row) => row.key === key && Boolean(row.is_preview) === preview);
}

export function toVariable(kind: WorkloadKind, row: VariableRow): Variable {
  return {
    name: row.key,
    value: givenValue(kind, row),
    preview: Boolean(row.is_preview),
    flags: FLAGS.filter((name) => row[name]).map((name) => name.replace("is_", "")),
    references: referencesOf(kind, row),
  };
}

/** A value may refer to shared variables, which Coolify fills in, and to others as `$NAME`, which Compose does. */
function referencesOf(kind: WorkloadKind, row: VariableRow): Variable["references"] {
  const stored = { ...row, value: row.value ?? "" };
  const shared = sharedReferencesIn(stored.value).map((reference) => ({
    name: reference.slice(reference.indexOf(".") + 1, -2),
    reference,
    setWith: `coolify.update_shared_${reference.slice(2, reference.indexOf("."))}_variable`,
  }));
  if (shared.length === 0)
    return textOf(decode(kind, stored)) === undefined ? { shared, resolved: undefined } : undefined;
  const filledIn = typeof row.real_value === "string" ? unquote(stored, row.real_value) : stored;
  const isComplete = sharedReferencesIn(filledIn.value).length === 0;
  return { shared, resolved: isComplete ? textOf(decode(kind, filledIn)) : undefined };
}
