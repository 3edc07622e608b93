import { groupBy } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Difference, Prepared } from "../../../provider-api/write.ts";
import { diffFields } from "../../../provider-kit/compare.ts";
import { isVaultReference, sharedReferencesIn } from "../api/variable-format/references.ts";
import { findVariable, givenValue, readVariables, storedValue } from "../api/variables.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { readWorkload, type WorkloadKind } from "../api/workloads.ts";
import { namesIn } from "./compose-file.ts";
import {
  diffValue,
  isSameSetting,
  labelOf,
  matchesItem,
  type RowEdit,
  type SetArgs,
  settingsOf,
  WHY_HIDDEN,
} from "./edits.ts";
import { containersOverriding } from "./overrides.ts";
import { type EditContext, type PlannedEdit, planEdit } from "./plan-edit.ts";
import { recipientOf } from "./recipient.ts";
import { readSharedValues } from "./shared-values.ts";

const NAME = /^[A-Za-z_][A-Za-z0-9_.]{0,254}$/;

/** A bulk request stores the items before an invalid one, so validate all names first. */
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

/** Groups equal sentences, and puts the names of their variables in front. */
function groupRemarks(remarks: { key: string; why: string }[]): string[] {
  return [...groupBy(remarks, ({ why }) => [why])].map(
    ([why, group]) => `${group.map(({ key }) => key).join(", ")}: ${why}`,
  );
}

function planEdits(editContext: EditContext, args: SetArgs): PlannedEdit[] {
  const planned = Object.entries(args.variables).map(([key, value]) =>
    planEdit(editContext, args, key, value),
  );
  const refusals = planned.filter((edit) => "why" in edit);
  if (refusals.length === 0) return planned.filter((edit) => "item" in edit);
  throw new Problem(
    "invalid_arguments",
    `No variable was set, because "${editContext.recipient.workload.name}" would not get these as given. ${groupRemarks(refusals).join(" ")}`,
    { data: { refused: refusals.map(({ key }) => key) } },
  );
}

function dangersOf(edits: PlannedEdit[]): string[] {
  return groupRemarks(edits.flatMap(({ item, dangers }) => dangers.map((why) => ({ key: item.key, why }))));
}

function isNeeded({ item, before }: RowEdit): boolean {
  return !before || storedValue(before) === undefined || !matchesItem(before, item);
}

function diffEdit(kind: WorkloadKind, { item, before }: RowEdit, plainEnv: string[]): Difference[] {
  const settings = diffFields(settingsOf(before), settingsOf(item), isSameSetting).map((difference) => ({
    ...difference,
    field: `${labelOf(item)} ${difference.field}`,
  }));
  if (before && storedValue(before) === item.value) return settings;
  const earlier = before && { ...before, value: givenValue(kind, before) };
  return [diffValue(earlier, { ...item, value: givenValue(kind, item) ?? "" }, item, plainEnv), ...settings];
}

function warningsFor(edits: RowEdit[], { recipient, rows }: EditContext, args: SetArgs): string[] {
  const about = (applies: (edit: RowEdit) => unknown, why: string) =>
    edits.filter(applies).map(({ item }) => ({ key: item.key, why }));
  const twinOf = ({ item }: RowEdit) => (item.is_preview ? undefined : findVariable(rows, item.key, true));
  const given = ({ item }: RowEdit) => args.variables[item.key] ?? "";
  const keys = new Set([...rows.map(({ key }) => key), ...Object.keys(args.variables)]);
  const overridden = edits.flatMap(({ item: { key } }) => {
    const containers = containersOverriding(recipient, key).join(", ");
    return containers ? { key, why: `the compose file has its own value for it in ${containers}.` } : [];
  });
  return groupRemarks([
    ...about(
      (edit) => edit.expected && edit.item.value !== given(edit),
      "it is stored escaped, so that it arrives as given. Coolify's pages show the escaped text.",
    ),
    ...about(
      (edit) =>
        edit.expected && args.is_literal === undefined && namesIn(given(edit)).some((name) => keys.has(name)),
      `a $ arrives as text. To have it name another variable, pass is_literal: false to coolify.set_${recipient.kind}_variables.`,
    ),
    ...about(
      ({ item }) => (args.is_literal && !item.is_literal) || (args.is_multiline && !item.is_multiline),
      "is_literal and is_multiline are off, since their quotes would change the value here.",
    ),
    ...overridden,
    ...about((edit) => edit.makesTwin, "Coolify also creates a preview twin with the same value."),
    ...about(
      (edit) => isNeeded(edit) && twinOf(edit),
      "the preview twin keeps its own value; set that with preview.",
    ),
    ...about(
      (edit) => edit.item.is_shown_once && twinOf(edit)?.is_shown_once === false,
      "it is shown once, but its preview twin is not, so the twin's value can be read.",
    ),
  ]);
}

/** Validates variables for a workload that does not exist yet. With `is_buildtime`, it is assumed to be built. */
export async function foreseeSet(kind: WorkloadKind, args: SetArgs): Promise<string[]> {
  checkNames(Object.keys(args.variables));
  const workload = {
    uuid: args.uuid,
    name: `the new ${kind}`,
    build_pack: args.is_buildtime ? "nixpacks" : "dockerimage",
  };
  const edits = planEdits({ recipient: recipientOf(kind, workload), rows: [], shared: new Map() }, args);
  const references = Object.values(args.variables).flatMap(sharedReferencesIn);
  return [
    ...dangersOf(edits),
    ...references.map((reference) => `It hands over the shared variable ${reference}.`),
  ];
}

/** Before 4.4, a vault's reference is only text. */
async function liveReferences(context: Context, values: string[]): Promise<string[]> {
  const references = [...new Set(values.flatMap(sharedReferencesIn))];
  if (!references.some(isVaultReference) || isAtLeast(await readVersion(context), "4.4.0")) return references;
  return references.filter((reference) => !isVaultReference(reference));
}

export async function prepareSet(
  context: Context,
  kind: WorkloadKind,
  args: SetArgs,
): Promise<Prepared<RowEdit[]>> {
  const names = Object.keys(args.variables);
  checkNames(names);
  const workload = await readWorkload(context, kind, args.uuid);
  const { name } = workload;
  const rows = await readVariables(context, kind, args.uuid);
  const references = await liveReferences(context, Object.values(args.variables));
  const { values: shared, owners, missing } = await readSharedValues(context, workload, references);
  const editContext = { recipient: recipientOf(kind, workload), rows, shared };
  const planned = planEdits(editContext, args);
  const edits = planned.filter(isNeeded);

  const holds = rows.flatMap((row) =>
    [storedValue(row), givenValue(kind, row)].flatMap((value) => value || []),
  );
  const held = holds.flatMap(sharedReferencesIn);
  const unknown = edits.filter(({ before }) => before && storedValue(before) === undefined);
  const lost =
    unknown.length > 0
      ? `The old value of ${unknown.map(({ item }) => item.key).join(", ")} cannot be restored. ${WHY_HIDDEN}`
      : undefined;
  const sharedDangers = references
    .filter((reference) => !held.includes(reference))
    .map((reference) => {
      const whose = owners.has(reference) ? ` of ${owners.get(reference)}` : "";
      return `It hands the shared variable ${reference}${whose} to "${name}", which is not known to hold it.`;
    });
  const dangling = missing.map(
    (reference) =>
      `There is no shared variable ${reference}. Until there is, "${name}" gets the reference as text.`,
  );
  return {
    title: `set ${names.join(", ")} on ${args.is_preview ? "previews of " : ""}${kind} ${name}`,
    target: context.ref(kind, args.uuid),
    diff: edits.flatMap((edit) => diffEdit(kind, edit, context.connection.plainEnv)),
    basis: edits.map(({ before }) => before && (storedValue(before) ?? before.updated_at)),
    dangers: [...(lost ? [lost] : []), ...sharedDangers, ...dangersOf(edits)],
    warnings: [...dangling, ...warningsFor(planned, editContext, args)],
    holds,
    unchanged: edits.length === 0,
    irreversible: lost,
    state: edits.map(({ dangers: _, ...edit }) => edit),
  };
}
