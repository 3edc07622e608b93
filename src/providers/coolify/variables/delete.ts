import * as z from "zod";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite, type Operation } from "../../../provider-api/operation.ts";
import type { Prepared } from "../../../provider-api/write.ts";
import { checkedId, idArgument } from "../api/ids.ts";
import { acknowledgement } from "../api/shapes.ts";
import {
  findVariable,
  givenValue,
  namedValuesOf,
  readVariables,
  storedValue,
  type VariableRow,
  variableRow,
} from "../api/variables.ts";
import { readWorkload, routeOf, type WorkloadKind, workloadPath } from "../api/workloads.ts";
import { dropEmpty } from "../builders/definition.ts";
import {
  type DeleteArgs,
  deleteCall,
  diffValue,
  labelOf,
  NEEDS_REDEPLOY,
  restoreCalls,
  WHY_HIDDEN,
} from "./edits.ts";
import { whyNotRemovable } from "./overrides.ts";
import { recipientOf } from "./recipient.ts";

const storedState = z.object({
  /** Missing if there was no such variable. */
  row: variableRow.optional(),
  hasTwin: z.boolean(),
});
type State = z.infer<typeof storedState>;

function argsFor(kind: WorkloadKind) {
  const common = z.strictObject({
    uuid: idArgument(kind),
    key: z.string().optional().describe("The variable's name"),
    env_uuid: z.string().optional().describe("Instead of key"),
    force: z.boolean().optional().describe("Even if Coolify needs it, or generates it again"),
  });
  return kind === "application"
    ? common.extend({
        is_preview: z.boolean().optional(),
        with_preview: z.boolean().optional().describe("With key: remove its preview twin too"),
      })
    : common;
}

async function prepare(context: Context, kind: WorkloadKind, args: DeleteArgs): Promise<Prepared<State>> {
  const { uuid, key, env_uuid, is_preview = false } = args;
  if ((key === undefined) === (env_uuid === undefined)) {
    throw new Problem("invalid_arguments", "Give either key or env_uuid.");
  }
  const workload = await readWorkload(context, kind, uuid);
  const { name } = workload;
  const rows = await readVariables(context, kind, uuid);
  const row =
    key === undefined ? rows.find((one) => one.uuid === env_uuid) : findVariable(rows, key, is_preview);
  const common = {
    title: `unset ${labelOf(row ?? { key: key ?? "", is_preview })} on ${kind} ${name}`,
    target: context.ref(kind, uuid),
  };
  if (!row) {
    if (key === undefined)
      throw new Problem("not_found", `"${name}" has no variable with that env_uuid. Give its key.`);
    const others = rows.map((one) => one.key).filter((other) => other !== key);
    const warnings = [`"${name}" has no ${labelOf({ key, is_preview })}.${didYouMean(key, others)}`];
    return { ...common, diff: [], warnings, unchanged: true, state: { hasTwin: false } };
  }

  const recipient = recipientOf(kind, workload);
  const needed = args.force ? undefined : whyNotRemovable(recipient, row.key);
  if (needed) throw new Problem("invalid_arguments", `${row.key} cannot be unset on "${name}". ${needed}`);

  const twin = findVariable(rows, row.key, !row.is_preview);
  const lost =
    storedValue(row) === undefined ? `The value of ${row.key} cannot be restored. ${WHY_HIDDEN}` : undefined;
  return {
    ...common,
    diff: [diffValue({ ...row, value: givenValue(kind, row) }, undefined, row, context.connection.plainEnv)],
    basis: [row.uuid, storedValue(row) ?? row.updated_at],
    dangers: lost ? [lost] : [],
    warnings: dropEmpty([
      twin &&
        !row.is_preview &&
        !args.with_preview &&
        `The preview twin of ${row.key} stays; unset that with preview.`,
      recipient.compose?.mentioned.has(row.key) &&
        `The compose file uses ${row.key}, so Coolify may list it again, empty or with the file's default.`,
    ]),
    irreversible: lost,
    state: { row, hasTwin: twin !== undefined },
  };
}

export function deleteOperation(kind: WorkloadKind): Operation {
  const id = `coolify.delete_${kind}_variable` as const;
  const readAgain = async (context: Context, uuid: string, row: VariableRow) =>
    findVariable(await readVariables(context, kind, uuid), row.key, Boolean(row.is_preview));

  return defineWrite<DeleteArgs, State, z.infer<typeof acknowledgement>>({
    id,
    summary: `Remove an environment variable from one ${kind}`,
    keywords: "env envs unset env_vars",
    method: "DELETE",
    path: routeOf(kind, "/envs/{env_uuid}"),
    effect: "write",
    args: argsFor(kind),
    stored: { state: storedState, receipt: acknowledgement },
    async expand(_, args) {
      const { with_preview, ...rest } = args;
      if (!with_preview) return undefined;
      if (args.key === undefined || args.is_preview) {
        throw new Problem(
          "invalid_arguments",
          "with_preview needs key, and cannot be combined with is_preview.",
        );
      }
      // Only applications have previews, and so `with_preview`.
      return [callTo("coolify.delete_application_variable", { ...rest, is_preview: true }), callTo(id, args)];
    },
    prepare: (context, args) => prepare(context, kind, args),
    send(context, { uuid }, { row }) {
      const env_uuid = checkedId("variable", row?.uuid ?? "");
      return context.http.json(
        { method: "DELETE", ...workloadPath(kind, uuid, "/envs/{env_uuid}", { env_uuid }) },
        acknowledgement,
      );
    },
    async check(context, { args, state: { row } }) {
      if (!row) return { status: "confirmed", message: "There was nothing to remove." };
      const now = await readAgain(context, args.uuid, row);
      if (!now)
        return { status: "confirmed", message: `Removed ${labelOf(row)}.`, untilActivated: NEEDS_REDEPLOY };
      return {
        status: now.uuid === row.uuid ? "untouched" : "mismatch",
        message: `${labelOf(row)} is still there.`,
      };
    },
    replaces: ({ row }) => namedValuesOf(row),
    undo: {
      calls({ args: { uuid }, state: { row, hasTwin } }) {
        if (!row) return [];
        // Recreating the variable also creates a twin that was not there before.
        const createsTwin = kind === "application" && !row.is_preview && !hasTwin;
        return [
          ...restoreCalls(kind, uuid, [row]),
          ...(createsTwin ? [deleteCall(kind, { uuid, key: row.key, is_preview: true })] : []),
        ];
      },
      async drift(context, { args, state: { row, hasTwin } }) {
        if (!row) return undefined;
        // The undo deletes the twin, so it must not run if someone has created one since.
        const watched = hasTwin || row.is_preview ? [row] : [row, { ...row, is_preview: true }];
        for (const one of watched) {
          if (await readAgain(context, args.uuid, one)) return `${labelOf(one)} has been set since.`;
        }
        return undefined;
      },
    },
  });
}
