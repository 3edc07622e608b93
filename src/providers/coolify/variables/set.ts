import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { type Check, defineWrite, type Operation, type Sent } from "../../../catalog/operation.ts";
import { UpstreamProblem } from "../../../core/problem.ts";
import { idArgument } from "../api/ids.ts";
import { findVariable, readVariables, type VariableRow } from "../api/variables.ts";
import { at, routeOf, type WorkloadKind } from "../api/workloads.ts";
import { agrees, labelOf, NEEDS_REDEPLOY, removal, restorations, SETTINGS, WHY_HIDDEN } from "./edits.ts";
import { type Edit, foreseeSet, prepareSet, type SetArgs } from "./plan.ts";
import { rememberReplaced } from "./replaced.ts";

interface Receipt {
  /** The rows as the write left them, twins included. Absent until they were read back. */
  left?: VariableRow[];
}

const kept = z.boolean().optional();

function argsFor(kind: WorkloadKind) {
  const common = z.strictObject({
    uuid: idArgument(kind),
    variables: z
      .record(z.string(), z.string())
      .meta({ secret: true, description: "Name to value. Flags that are left out stay as they are" }),
    is_literal: kept,
    is_multiline: kept,
    is_shown_once: kept,
    comment: z.string().max(256).optional(),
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
    if (!(error instanceof UpstreamProblem && error.status === 422 && data.length > 1)) throw error;
    // The items before the refused one stay written.
    throw new UpstreamProblem(error.reason, error.message, { status: error.status, impact: "finished" });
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
  if (hidden.length > 0) {
    const message = `The value of ${names(hidden).join(", ")} cannot be read back. ${WHY_HIDDEN} ${NEEDS_REDEPLOY}`;
    return { status: "unavailable", message, receipt, data };
  }
  return {
    status: "confirmed",
    message: `Set ${names(written).join(", ")}. ${NEEDS_REDEPLOY}`,
    receipt,
    data,
  };
}

export function setOperation(kind: WorkloadKind): Operation {
  return defineWrite<SetArgs & Record<string, unknown>, Edit[], Receipt>({
    id: `coolify.set_${kind}_variables`,
    summary: `Create or change environment variables of one ${kind}, keeping their flags`,
    keywords: "env envs secret rotate import file update bulk env_vars bulk_update bulk_env_update",
    method: "PATCH",
    path: routeOf(kind, "/envs/bulk"),
    effect: "write",
    args: argsFor(kind),
    prepare: (context, args) => prepareSet(context, kind, args),
    foresee: (_, args) => foreseeSet(args),
    send(context, { uuid }, edits) {
      for (const { before } of edits) rememberReplaced(context, before);
      return send(context, kind, uuid, edits);
    },
    async check(context, sent) {
      if (sent.delivery === "unneeded")
        return { status: "confirmed", message: "The variables were already so." };
      return judge(await readVariables(context, kind, sent.args.uuid), sent);
    },
    undo: {
      calls({ args: { uuid }, state, receipt }) {
        const done = state.filter((edit) => !receipt?.left || rowOf(receipt.left, edit));
        const created = done.filter(({ before }) => !before);
        return [
          ...restorations(
            kind,
            uuid,
            done.flatMap(({ before }) => before ?? []),
          ),
          ...created.flatMap(({ item, makesTwin }) => [
            ...(makesTwin ? [removal(kind, uuid, item.key, true)] : []),
            removal(kind, uuid, item.key, item.is_preview),
          ]),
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
