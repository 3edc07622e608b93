import { PATHS, unquote } from "../api/variable-format/delivery.ts";
import { fillInTemplate, valuesFilledIn } from "../api/variable-format/references.ts";
import type { VariableRow } from "../api/variables.ts";
import type { RowEdit } from "./edits.ts";

/** Whether a row delivers the requested value, judging by `real_value`: the text that Coolify will write. */
export function deliversValue(row: VariableRow | undefined, { item, expected }: RowEdit): boolean {
  if (!expected || row?.real_value === undefined) return true;
  const resolved = unquote({ ...row, value: item.value }, row.real_value ?? "");
  const wanted = fillInTemplate(expected.template, valuesFilledIn(item.value, resolved.value));
  return expected.paths.every((path) => PATHS[path](resolved) === wanted);
}
