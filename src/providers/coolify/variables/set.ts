import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Operation } from "../../../provider-api/operation.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { idArgument } from "../api/ids.ts";
import { isVaultReference, sharedReferencesIn } from "../api/variable-format/references.ts";
import {
  findVariable,
  namedValuesOf,
  readVariables,
  type VariableRow,
  variableRow,
} from "../api/variables.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { at, routeOf, type WorkloadKind } from "../api/workloads.ts";
import { arrives } from "./arrival.ts";
import type { Edit, SetArgs } from "./edits.ts";
import {
  agrees,
  labelOf,
  NEEDS_REDEPLOY,
  removal,
  restorations,
  SETTINGS,
  storedEdit,
  WHY_HIDDEN,
} from "./edits.ts";
import { foreseeSet, prepareSet } from "./plan.ts";

const storedReceipt = z.object({
  /** The rows as the write left them, twins included. Missing until they have been read back. */
  left: z.array(variableRow).optional(),
});
type Receipt = z.infer<typeof storedReceipt>;

const kept = z.boolean().optional();

function argsFor(kind: WorkloadKind) {
  const common = z.strictObject({
    uuid: idArgument(kind),
    variables: z.record(z.string(), z.string()).meta({
      secret: true,
      description: "Name to value. Each arrives as given; flags change only if that needs it",
    }),
    is_literal: kept.describe("false lets Compose fill in $NAME from other variables"),
    is_multiline: kept,
    is_shown_once: kept,
    comment: z.string().max(256).optional(),
    verbatim: kept.describe("Store text and flags as they are, whatever arrives"),
  });
  return kind === "application"
    ? common.extend({ is_preview: kept, is_buildtime: kept, is_runtime: kept })
    : common;
}

async function send({ http }: Context, kind: WorkloadKind, uuid: string, edits: Edit[]): Promise<Receipt> {
  // The twin that Coolify makes is never shown-once, and would expose the value. One made first takes its place.
  const data = edits.flatMap(({ item, makesTwin }) =>
    makesTwin && item.is_shown_once ? [{ ...item, is_preview: true }, item] : [item],
  );
  try {
    await http.json({ method: "PATCH", ...at(kind, uuid, "/envs/bulk"), json: { data } }, z.unknown());
    return {};
  } catch (error) {
    if (!(error instanceof ProviderProblem && error.status === 422 && data.length > 1)) throw error;
    // The items before the refused one stay written.
    throw new ProviderProblem(error.reason, error.message, { status: error.status, impact: "finished" });
  }
}

function rowOf(rows: VariableRow[], { item }: Edit): VariableRow | undefined {
  return findVariable(rows, item.key, Boolean(item.is_preview));
}

function isSame(now: VariableRow | undefined, then: VariableRow | undefined): boolean {
  if (!now || !then) return now === then;
  const sameValue = now.value === undefined ? now.updated_at === then.updated_at : now.value === then.value;
  return sameValue && SETTINGS.every((name) => now[name] === then[name]);
}

function judge(
  rows: VariableRow[],
  { state: edits, delivery }: Sent<SetArgs, Edit[], Receipt>,
): Check<Receipt> {
  const names = (some: Edit[]) => some.map(({ item }) => labelOf(item));
  const written = edits.filter((edit) => agrees(rowOf(rows, edit), edit.item));
  const missing = edits.filter((edit) => !written.includes(edit));
  const hidden = written.filter((edit) => rowOf(rows, edit)?.value === undefined);
  const twins = written.flatMap(
    ({ item, makesTwin }) => (makesTwin && findVariable(rows, item.key, true)) || [],
  );
  const receipt = { left: [...written.flatMap((edit) => rowOf(rows, edit) ?? []), ...twins] };

  if (edits.every((edit) => isSame(rowOf(rows, edit), edit.before))) {
    if (missing.length > 0) return { status: "untouched", message: "The variables are as they were." };
    if (delivery === "unknown")
      return { status: "unavailable", message: `No change can be seen. ${WHY_HIDDEN}` };
  }
  if (missing.length > 0) {
    const partial = missing.every((edit) => isSame(rowOf(rows, edit), edit.before));
    return {
      status: partial ? "failed" : "mismatch",
      message: `Not as asked: ${names(missing).join(", ")}. Written: ${names(written).join(", ") || "none"}.`,
      receipt,
      data: { written: names(written), not_written: names(missing) },
    };
  }
  const data = twins.length > 0 ? { preview_twins_created: twins.map((twin) => twin.key) } : undefined;
  const mangled = written.filter((edit) => !arrives(rowOf(rows, edit), edit));
  if (mangled.length > 0) {
    const message = `Coolify stored ${names(mangled).join(", ")}, but would not hand it on as given, and a deployment may fail over it. Undo this, and set a value without quotes, backslashes, $ or line breaks.`;
    return { status: "failed", reason: "verification_failed", message, receipt, data };
  }
  const stored = { untilActivated: NEEDS_REDEPLOY, receipt, data };
  if (hidden.length > 0) {
    const message = `The value of ${names(hidden).join(", ")} cannot be read back. ${WHY_HIDDEN}`;
    return { ...stored, status: "unavailable", message };
  }
  return { ...stored, status: "confirmed", message: `Set ${names(written).join(", ")}.` };
}

async function check(
  context: Context,
  kind: WorkloadKind,
  sent: Sent<SetArgs, Edit[], Receipt>,
): Promise<Check<Receipt>> {
  if (sent.delivery === "unneeded") return { status: "confirmed", message: "The variables were already so." };
  const judged = judge(await readVariables(context, kind, sent.args.uuid), sent);
  const usesVault = sent.state.some(
    ({ item, expected }) => expected && sharedReferencesIn(item.value).some(isVaultReference),
  );
  if (judged.status !== "confirmed" || !usesVault || !isAtLeast(await readVersion(context), "4.4.0"))
    return judged;
  const message = `${judged.message} Coolify fetches a vault's value only while it deploys, and only from a linked secret manager, so that could not be checked.`;
  return { ...judged, status: "unavailable", message };
}

/** A comment that the write added is taken off by an empty one. */
function rowBefore({ before, item }: Edit): VariableRow[] {
  return before ? [{ ...before, comment: before.comment ?? (item.comment ? "" : null) }] : [];
}

export function setOperation(kind: WorkloadKind): Operation {
  return defineWrite<SetArgs, Edit[], Receipt>({
    id: `coolify.set_${kind}_variables`,
    summary: `Create or change environment variables of one ${kind}, keeping their flags`,
    keywords: "env envs secret rotate import file update bulk env_vars bulk_update bulk_env_update",
    method: "PATCH",
    path: routeOf(kind, "/envs/bulk"),
    effect: "write",
    args: argsFor(kind),
    stored: { state: z.array(storedEdit), receipt: storedReceipt },
    prepare: (context, args) => prepareSet(context, kind, args),
    foresee: (_, args) => foreseeSet(kind, args),
    send: (context, { uuid }, edits) => send(context, kind, uuid, edits),
    check: (context, sent) => check(context, kind, sent),
    replaces: (edits) => edits.flatMap(({ before }) => namedValuesOf(before)),
    undo: {
      calls({ args: { uuid }, state, receipt }) {
        const done = state.filter((edit) => !receipt?.left || rowOf(receipt.left, edit));
        const created = done.filter(({ before }) => !before);
        return [
          ...restorations(kind, uuid, done.flatMap(rowBefore)),
          ...created.map(({ item: { key, is_preview }, makesTwin }) =>
            removal(kind, {
              uuid,
              key,
              is_preview: is_preview || undefined,
              with_preview: makesTwin || undefined,
            }),
          ),
        ];
      },
      async drift(context, { args, state, receipt }) {
        const rows = await readVariables(context, kind, args.uuid);
        const changed = receipt?.left
          ? receipt.left.filter(
              (then) => !isSame(findVariable(rows, then.key, Boolean(then.is_preview)), then),
            )
          : state.filter((edit) => !agrees(rowOf(rows, edit), edit.item)).map(({ item }) => item);
        return changed.length > 0 ? `${changed.map(labelOf).join(", ")} changed since.` : undefined;
      },
    },
  });
}
