import { PATHS, unquote } from "../api/variable-format/delivery.ts";
import { fillInTemplate, valuesFilledIn } from "../api/variable-format/references.ts";
import type { VariableRow } from "../api/variables.ts";
import type { Edit } from "./edits.ts";

/** Whether a row delivers what was asked for, going by `real_value`: the text that Coolify will write. */
export function arrives(row: VariableRow | undefined, { item, expected }: Edit): boolean {
  if (!expected || row?.real_value === undefined) return true;
  const resolved = unquote({ ...row, value: item.value }, row.real_value ?? "");
  const wanted = fillInTemplate(expected.template, valuesFilledIn(item.value, resolved.value));
  return expected.paths.every((path) => PATHS[path](resolved) === wanted);
}
