import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import type { Variable } from "../../../provider-api/resource.ts";
import { flag, listOf, text } from "./shapes.ts";
import { textOf } from "./variable-format/compose-syntax.ts";
import { PATHS, unquote } from "./variable-format/delivery.ts";
import { decodedValue } from "./variable-format/encoding.ts";
import { valuesFilledIn } from "./variable-format/references.ts";
import { at, type WorkloadKind } from "./workloads.ts";

export const FLAGS = ["is_buildtime", "is_runtime", "is_literal", "is_multiline", "is_shown_once"] as const;

export const variableRow = z.object({
  uuid: z.string(),
  key: z.string(),
  /** Absent when hidden, null when empty. */
  value: text,
  real_value: text,
  comment: text,
  is_preview: flag,
  is_buildtime: flag,
  is_runtime: flag,
  is_literal: flag,
  is_multiline: flag,
  is_shown_once: flag,
  /** Its value refers to a shared variable. Told even when the value is hidden. */
  is_shared: flag,
  updated_at: text,
});
export type VariableRow = z.infer<typeof variableRow>;
export const variableRows = listOf(variableRow);

/** Also teaches the redactor every value, since whatever is read next may repeat one. */
export async function readVariables(context: Context, kind: WorkloadKind, uuid: string) {
  const rows = await context.http.json({ method: "GET", ...at(kind, uuid, "/envs") }, variableRows);
  context.redactor.keepReadable(uuid);
  for (const row of rows) learnVariable(context, row);
  return rows;
}

function learnVariable({ redactor }: Context, row: VariableRow): void {
  for (const value of valuesOf(row)) redactor.learnVariable(row.key, value);
  if (!row.value?.includes("{{") || !row.real_value) return;
  // A shared variable is a secret by its own name, whatever the variable that refers to it is called.
  const resolved = unquote({ ...row, value: row.value }, row.real_value).value;
  for (const [reference, value] of valuesFilledIn(row.value, resolved))
    if (!value.startsWith("{{")) redactor.learnVariable(reference, value);
}

/** What a container or a build may see. Only `real_value` shows what a reference to a shared variable stands for. */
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

/** The value that was given for a row, without the escapes that deliver it. `undefined` when Coolify hides it. */
export function givenValue(
  kind: WorkloadKind,
  row: Pick<VariableRow, "key" | "value" | "is_literal" | "is_multiline">,
): string | undefined {
  return row.value === undefined ? undefined : decodedValue(kind, { ...row, value: row.value ?? "" });
}

/** `undefined` when Coolify hides the value. */
export function storedValue(row: VariableRow): string | undefined {
  return row.value === null ? "" : row.value;
}

/** An application can hold a name twice: for itself and for its previews. */
export function findVariable(rows: VariableRow[], key: string, preview: boolean): VariableRow | undefined {
  return rows.find((row) => row.key === key && Boolean(row.is_preview) === preview);
}

export function toVariable(kind: WorkloadKind, row: VariableRow): Variable {
  return {
    name: row.key,
    value: givenValue(kind, row),
    preview: Boolean(row.is_preview),
    flags: FLAGS.filter((name) => row[name]).map((name) => name.replace("is_", "")),
  };
}
