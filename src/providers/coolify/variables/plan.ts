import type { Context } from "../../../catalog/context.ts";
import type { Difference, Prepared } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import { findVariable, readVariables, storedValue, type VariableRow } from "../api/variables.ts";
import { readWorkload, type WorkloadKind } from "../api/workloads.ts";
import { agrees, type Item, labelOf, SETTINGS, type Settings, valueChange, WHY_HIDDEN } from "./edits.ts";

const NAME = /^[A-Za-z_][A-Za-z0-9_.]{0,254}$/;
const SHARED_REFERENCE = /\{\{\s*(?:team|project|environment|server)\.[^{}]*\}\}/g;

export interface SetArgs extends Settings {
  uuid: string;
  variables: Record<string, string>;
  is_preview?: boolean;
}

export interface Edit {
  item: Item;
  before?: VariableRow;
  /** Creating it also creates a copy for previews. */
  makesTwin: boolean;
}

/** A bulk request keeps the items before a bad one, so none may be bad. */
function checkNames(names: string[]): void {
  if (names.length === 0) throw new Problem("invalid_arguments", "Give at least one variable.");
  const bad = names.filter((name) => !NAME.test(name));
  if (bad.length === 0) return;
  throw new Problem(
    "invalid_arguments",
    `Coolify accepts no variable named ${bad.map((name) => JSON.stringify(name)).join(", ")}. ` +
      "Use up to 255 letters, digits, dots and underscores, starting with a letter or underscore.",
  );
}

function planEdit(kind: WorkloadKind, rows: VariableRow[], args: SetArgs, key: string, given: string): Edit {
  const preview = Boolean(args.is_preview);
  const before = findVariable(rows, key, preview);
  const value = given.trim();
  const item: Item = {
    key,
    value,
    is_preview: kind === "application" ? preview : undefined,
    // Coolify resets these three when they are left out, and keeps the rest.
    is_literal: args.is_literal ?? Boolean(before?.is_literal),
    is_multiline: args.is_multiline ?? (before ? Boolean(before.is_multiline) : value.includes("\n")),
    is_shown_once: args.is_shown_once ?? Boolean(before?.is_shown_once),
    is_buildtime: args.is_buildtime,
    is_runtime: args.is_runtime,
    comment: args.comment?.trim(),
  };
  const makesTwin = kind === "application" && !before && !preview && !findVariable(rows, key, true);
  return { item, before, makesTwin };
}

function isNeeded({ item, before }: Edit): boolean {
  return !before || storedValue(before) === undefined || !agrees(before, item);
}

function differences({ item, before }: Edit, plainEnv: string[]): Difference[] {
  const settings = SETTINGS.filter(
    (name) => item[name] !== undefined && (before?.[name] || false) !== (item[name] || false),
  ).map((name) => ({ field: `${labelOf(item)} ${name}`, before: before?.[name], after: item[name] }));
  const sameValue = before && storedValue(before) === item.value;
  return sameValue ? settings : [valueChange(before, item, item, plainEnv), ...settings];
}

function warningsFor(edits: Edit[], rows: VariableRow[], args: SetArgs): string[] {
  const about = (applies: (edit: Edit) => unknown, sentence: string) => {
    const names = edits.filter(applies).map(({ item }) => item.key);
    return names.length > 0 ? [`${names.join(", ")}: ${sentence}`] : [];
  };
  const twinOf = ({ item }: Edit) => (item.is_preview ? undefined : findVariable(rows, item.key, true));
  return [
    ...about(
      ({ item }) => item.value !== args.variables[item.key],
      "Coolify cannot store whitespace at either end of a value, so it is trimmed.",
    ),
    ...about(
      ({ item }) => item.value.includes("$") && !item.is_literal && !item.is_multiline,
      "a $ is read as the start of another variable unless is_literal is set.",
    ),
    ...about(
      ({ item }) => item.value.includes("\n") && !item.is_multiline,
      "the value has several lines, but is_multiline is not set.",
    ),
    ...about((edit) => edit.makesTwin, "Coolify also creates a preview twin with the same value."),
    ...about(
      (edit) => isNeeded(edit) && twinOf(edit),
      "the preview twin keeps its own value; set that with preview.",
    ),
    ...about(
      (edit) => edit.item.is_shown_once && twinOf(edit)?.is_shown_once === false,
      "it is shown once, but its preview twin is not, so the twin's value can be read.",
    ),
  ];
}

function sharedReferencesIn(values: string[]): string[] {
  return values
    .flatMap((value) => value.match(SHARED_REFERENCE) ?? [])
    .map((found) => found.replace(/\s/g, ""));
}

/** For a resource that is yet to be made, and so holds nothing. */
export async function foreseeSet({ variables }: SetArgs): Promise<string[]> {
  checkNames(Object.keys(variables));
  return sharedReferencesIn(Object.values(variables)).map(
    (reference) => `It hands over the shared variable ${reference}.`,
  );
}

export async function prepareSet(
  context: Context,
  kind: WorkloadKind,
  args: SetArgs,
): Promise<Prepared<Edit[]>> {
  const names = Object.keys(args.variables);
  checkNames(names);
  const { name } = await readWorkload(context, kind, args.uuid);
  const rows = await readVariables(context, kind, args.uuid);
  const planned = Object.entries(args.variables).map(([key, value]) =>
    planEdit(kind, rows, args, key, value),
  );
  const edits = planned.filter(isNeeded);

  const holds = rows.flatMap((row) => storedValue(row) || []);
  const held = sharedReferencesIn(holds);
  const copied = new Set(sharedReferencesIn(edits.map(({ item }) => item.value)));
  const unknown = edits.filter(({ before }) => before && storedValue(before) === undefined);
  const lost =
    unknown.length > 0
      ? `The old value of ${unknown.map(({ item }) => item.key).join(", ")} cannot be restored. ${WHY_HIDDEN}`
      : undefined;
  const handovers = [...copied]
    .filter((reference) => !held.includes(reference))
    .map(
      (reference) => `It hands the shared variable ${reference} to "${name}", which is not known to hold it.`,
    );
  return {
    title: `set ${names.join(", ")} on ${args.is_preview ? "previews of " : ""}${kind} ${name}`,
    target: context.ref(kind, args.uuid),
    diff: edits.flatMap((edit) => differences(edit, context.connection.plainEnv)),
    basis: edits.map(({ before }) => before && (storedValue(before) ?? before.updated_at)),
    dangers: lost ? [lost, ...handovers] : handovers,
    warnings: warningsFor(planned, rows, args),
    holds,
    unchanged: edits.length === 0,
    irreversible: lost,
    state: edits,
  };
}
