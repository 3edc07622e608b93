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
import { routeOf, type WorkloadKind, workloadPath } from "../api/workloads.ts";
import { deliversValue } from "./arrival.ts";
import type { RowEdit, SetArgs } from "./edits.ts";
import {
  deleteCall,
  labelOf,
  matchesItem,
  NEEDS_REDEPLOY,
  restoreCalls,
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

const optionalFlag = z.boolean().optional();

function argsFor(kind: WorkloadKind) {
  const common = z.strictObject({
    uuid: idArgument(kind),
    variables: z.record(z.string(), z.string()).meta({
      secret: true,
      description: "Name to value. Each arrives as given; flags change only if that needs it",
    }),
    is_literal: optionalFlag.describe("false lets Compose fill in $NAME from other variables"),
    is_multiline: optionalFlag,
    is_shown_once: optionalFlag,
    comment: z.string().max(256).optional(),
    verbatim: optionalFlag.describe("Store text and flags as they are, whatever arrives"),
  });
  return kind === "application"
    ? common.extend({ is_preview: optionalFlag, is_buildtime: optionalFlag, is_runtime: optionalFlag })
    : common;
}

async function send({ http }: Context, kind: WorkloadKind, uuid: string, edits: RowEdit[]): Promise<Receipt> {
  // Coolify's own twin is never shown-once, and would expose the value. Creating the twin first prevents that.
  const data = edits.flatMap(({ item, makesTwin }) =>
    makesTwin && item.is_shown_once ? [{ ...item, is_preview: true }, item] : [item],
  );
  try {
    await http.json(
      { method: "PATCH", ...workloadPath(kind, uuid, "/envs/bulk"), json: { data } },
      z.unknown(),
    );
    return {};
  } catch (error) {
    if (!(error instanceof ProviderProblem && error.status === 422 && data.length > 1)) throw error;
    // The items before the refused one stay written.
    throw new ProviderProblem(error.reason, error.message, { status: error.status, impact: "finished" });
  }
}

function rowOf(rows: VariableRow[], { item }: RowEdit): VariableRow | undefined {
  return findVariable(rows, item.key, Boolean(item.is_preview));
}

function isSame(now: VariableRow | undefined, earlier: VariableRow | undefined): boolean {
  if (!now || !earlier) return now === earlier;
  const sameValue =
    now.value === undefined ? now.updated_at === earlier.updated_at : now.value === earlier.value;
  return sameValue && SETTINGS.every((name) => now[name] === earlier[name]);
}

function judgeRows(
  rows: VariableRow[],
  { state: edits, delivery }: Sent<SetArgs, RowEdit[], Receipt>,
): Check<Receipt> {
  const names = (some: RowEdit[]) => some.map(({ item }) => labelOf(item));
  const written = edits.filter((edit) => matchesItem(rowOf(rows, edit), edit.item));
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
      message: `Not stored as requested: ${names(missing).join(", ")}. Written: ${names(written).join(", ") || "none"}.`,
      receipt,
      data: { written: names(written), not_written: names(missing) },
    };
  }
  const data = twins.length > 0 ? { preview_twins_created: twins.map((twin) => twin.key) } : undefined;
  const mangled = written.filter((edit) => !deliversValue(rowOf(rows, edit), edit));
  if (mangled.length > 0) {
    const message = `Coolify stored ${names(mangled).join(", ")}, but would not deliver the value as given, which may fail a deployment. Undo this, and set a value without quotes, backslashes, $ or line breaks.`;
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
  sent: Sent<SetArgs, RowEdit[], Receipt>,
): Promise<Check<Receipt>> {
  if (sent.delivery === "unneeded")
    return { status: "confirmed", message: "The variables were already as requested." };
  const result = judgeRows(await readVariables(context, kind, sent.args.uuid), sent);
  const usesVault = sent.state.some(
    ({ item, expected }) => expected && sharedReferencesIn(item.value).some(isVaultReference),
  );
  if (result.status !== "confirmed" || !usesVault || !isAtLeast(await readVersion(context), "4.4.0"))
    return result;
  const message = `${result.message} Coolify fetches a vault's value only while it deploys, and only from a linked secret manager, so that could not be checked.`;
  return { ...result, status: "unavailable", message };
}

/** The row to restore. An empty comment removes one that the write added. */
function rowBefore({ before, item }: RowEdit): VariableRow[] {
  return before ? [{ ...before, comment: before.comment ?? (item.comment ? "" : null) }] : [];
}

export function setOperation(kind: WorkloadKind): Operation {
  return defineWrite<SetArgs, RowEdit[], Receipt>({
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
          ...restoreCalls(kind, uuid, done.flatMap(rowBefore)),
          ...created.map(({ item: { key, is_preview }, makesTwin }) =>
            deleteCall(kind, {
              uuid,
              key,
              is_preview,
              with_preview: makesTwin,
            }),
          ),
        ];
      },
      async drift(context, { args, state, receipt }) {
        const rows = await readVariables(context, kind, args.uuid);
        const changed = receipt?.left
          ? receipt.left.filter(
              (earlier) => !isSame(findVariable(rows, earlier.key, Boolean(earlier.is_preview)), earlier),
            )
          : state.filter((edit) => !matchesItem(rowOf(rows, edit), edit.item)).map(({ item }) => item);
        return changed.length > 0 ? `${changed.map(labelOf).join(", ")} changed since.` : undefined;
      },
    },
  });
}
