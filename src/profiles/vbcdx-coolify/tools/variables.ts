import * as z from "zod";
import { ProviderProblem } from "../../../core/problem.ts";
import { acknowledgement } from "../../../providers/coolify/api/shapes.ts";
import { sharedReferencesIn } from "../../../providers/coolify/api/variable-format/references.ts";
import {
  findVariable,
  storedValue,
  type VariableRow,
  variableRows,
} from "../../../providers/coolify/api/variables.ts";
import { dropEmpty } from "../../../providers/coolify/builders/definition.ts";
import { diffValue, labelOf, WHY_HIDDEN } from "../../../providers/coolify/variables/edits.ts";
import { dangerOfCommand } from "../../../providers/coolify/variables/plan-edit.ts";
import { Revealed } from "../../../redact/mask.ts";
import { type Answer, AnswerError, failed, mismatch, ok, unverified } from "../answer.ts";
import { variable } from "../projections.ts";
import { applicationId, defineRead, defineWrite, id, option, withoutState } from "../tool.ts";
import type { Api } from "../wire.ts";
import { listShown, page, pageOf } from "./paging.ts";

const PATH = "/applications/{uuid}/envs";
const MAX_VALUE_BYTES = 64 * 1024;
const FLAGS = ["is_literal", "is_multiline", "is_shown_once"] as const;

const readRows = (api: Api, uuid: string) => api.get({ path: PATH, params: { uuid } }, variableRows);

function shownValue(row: VariableRow, holdsToken: (text: string) => boolean) {
  const value = storedValue(row);
  if (row.is_shown_once || holdsToken(value ?? "")) return { value_state: "redacted" };
  if (value === undefined) return { value_state: "absent" };
  return { value_state: "available", value: new Revealed(value) };
}

const list = defineRead({
  name: "list_application_envs",
  description:
    "Page through an application's environment variables. A key can occur twice: for production and for previews.",
  permissions: ["read", "read:sensitive"],
  path: PATH,
  args: z.strictObject({
    uuid: applicationId,
    include_values: option("Also show the values, secrets included"),
    ...page,
  }),
  data: listShown(variable.shown),
  async read(api, args, holdsToken) {
    const rows = await api.json(variableRows);
    const { redactor } = api.context;
    // A comment may repeat a value.
    for (const row of rows) if (row.comment) redactor.learnVariable(row.key, row.value ?? "");
    const items = rows.map((row) => ({
      ...variable.of({ ...row, value: undefined }),
      ...(args.include_values ? shownValue(row, holdsToken) : { value_state: "not_requested" }),
    }));
    return pageOf(items, args);
  },
});

const setArgs = z.strictObject({
  uuid: applicationId,
  key: z
    .string()
    .min(1)
    .max(255)
    .refine((key) => !/[\0\r\n]/.test(key), "Keep it on one line, without NUL")
    .describe("The variable's name"),
  value: z
    .string()
    .refine(
      (value) => Buffer.byteLength(value) <= MAX_VALUE_BYTES && !value.includes("\0"),
      "A value has at most 64 KiB, and no NUL",
    )
    .describe("Up to 64 KiB, or empty. Coolify drops whitespace at both ends"),
  is_preview: z.boolean().describe("True for the previews' variable, false for production's"),
  is_literal: z.boolean().optional().describe("A $ in the value is plain text"),
  is_multiline: z.boolean().optional().describe("The value has several lines"),
  is_shown_once: z.boolean().optional().describe("Coolify never shows the value again"),
});
type SetArgs = z.infer<typeof setArgs>;

async function checkSet(api: Api, args: SetArgs): Promise<Answer> {
  const { is_preview } = args;
  const key = args.key.trim();
  const sameKey = (await readRows(api, args.uuid)).filter((row) => row.key === key);
  const row = findVariable(sameKey, key, is_preview);
  const contexts = sameKey.map((each) => ({ is_preview: Boolean(each.is_preview) }));
  const seen = {
    uuid: row?.uuid,
    key,
    is_preview,
    affected_contexts: contexts.length > 1 ? contexts : undefined,
  };
  if (!row) return mismatch("Coolify took the write, but does not list the variable.", seen);

  const stored = storedValue(row);
  const differing = [
    ...(stored !== undefined && stored.trim() !== args.value.trim() ? ["value"] : []),
    ...FLAGS.filter((flag) => args[flag] !== undefined && args[flag] !== Boolean(row[flag])),
  ];
  if (differing.length > 0) {
    const message = `Coolify took the write, but shows another ${differing.join(", ")}.`;
    return mismatch(message, { ...seen, mismatched_fields: differing });
  }
  if (stored !== undefined) return ok({ ...seen, verified: true });
  const exposed = row.is_shown_once && sameKey.some((twin) => !twin.is_shown_once);
  const sentences = [
    `The variable is there, so do not repeat the write, but its value cannot be compared. ${WHY_HIDDEN}`,
    ...(exposed ? ["Its twin in the other context is not shown-once, and can be read."] : []),
  ];
  return unverified("verification_failed", sentences.join(" "), seen);
}

/** Ignores a failed read, so that a token that may only write can still write. */
async function currentRow(api: Api, { uuid, key, is_preview }: SetArgs): Promise<VariableRow | undefined> {
  try {
    return findVariable(await readRows(api, uuid), key.trim(), is_preview);
  } catch (error) {
    if (error instanceof ProviderProblem && error.reason !== "timeout") return undefined;
    throw error;
  }
}

function dangersOf({ key, value }: SetArgs, before: VariableRow | undefined): string[] {
  const held = sharedReferencesIn((before && storedValue(before)) ?? "");
  const handsOver = sharedReferencesIn(value).some((reference) => !held.includes(reference));
  // The reference is part of the value, which is never echoed.
  return dropEmpty([
    handsOver && "The value hands a shared variable to the application.",
    dangerOfCommand(key.trim()),
  ]);
}

function setTool(verb: "create" | "update", description: string) {
  return defineWrite({
    name: `${verb}_application_env`,
    description: `${description} It is read back, never echoed, and reaches containers with their next deployment.`,
    effect: "write",
    permissions: ["write", "read", "read:sensitive"],
    method: verb === "create" ? "POST" : "PATCH",
    path: PATH,
    args: setArgs,
    data: z.strictObject({
      uuid: z.string(),
      key: z.string(),
      is_preview: z.boolean(),
      verified: z.literal(true),
      affected_contexts: z.array(z.strictObject({ is_preview: z.boolean() })).optional(),
    }),
    checkWith: list.name,
    stored: {
      state: z.partialRecord(z.enum(FLAGS), z.boolean()),
      receipt: z.object({ uuid: z.string(), key: z.string(), is_preview: z.boolean() }),
    },
    async prepare(api, args) {
      const before = verb === "update" ? await currentRow(api, args) : undefined;
      return {
        title: `${verb} env ${labelOf(args)} of application ${args.uuid}`,
        target: api.context.ref("application", args.uuid),
        diff: [diffValue(before, args, args, [])],
        dangers: dangersOf(args, before),
        // If an update omits a flag that is set, Coolify clears it or answers 500.
        state: Object.fromEntries(FLAGS.filter((flag) => before?.[flag]).map((flag) => [flag, true])),
      };
    },
    async send(api, { uuid, ...body }, keptFlags) {
      const reply = await api.json(z.object({ uuid: z.string() }), { ...keptFlags, ...body });
      return { uuid: reply.uuid, key: body.key, is_preview: body.is_preview };
    },
    check: checkSet,
  });
}

const remove = defineWrite({
  name: "delete_application_env",
  description: "Remove one variable by its uuid. Its twin for previews or production stays.",
  effect: "destructive",
  permissions: ["write", "read"],
  method: "DELETE",
  path: `${PATH}/{env_uuid}`,
  args: z.strictObject({ uuid: applicationId, env_uuid: id.describe("The variable's uuid") }),
  data: z.strictObject({ uuid: z.string(), env_uuid: z.string(), deleted: z.literal(true) }),
  confirmation: ({ uuid, env_uuid }) => `delete env ${env_uuid} of application ${uuid}`,
  checkWith: list.name,
  stored: withoutState(z.object({ uuid: z.string(), env_uuid: z.string() })),
  async prepare(api, { uuid, env_uuid }) {
    const row = (await readRows(api, uuid)).find((each) => each.uuid === env_uuid);
    if (!row) {
      throw new AnswerError(failed("not_found", `The application has no such variable. See ${list.name}.`));
    }
    return {
      title: `delete env ${labelOf(row)} of application ${uuid}`,
      target: api.context.ref("application", uuid),
      diff: [diffValue(row, undefined, row, [])],
      state: null,
    };
  },
  async send(api, { uuid, env_uuid }) {
    await api.json(acknowledgement);
    return { uuid, env_uuid };
  },
  async check(api, { uuid, env_uuid }, receipt) {
    const remains = (await readRows(api, uuid)).some((row) => row.uuid === env_uuid);
    return remains
      ? mismatch("Coolify took the deletion, but still lists the variable.", receipt)
      : ok({ ...receipt, deleted: true });
  },
});

export const variableTools = [
  list,
  setTool(
    "create",
    "Add a variable to an application. For a production one, Coolify also adds a preview twin.",
  ),
  setTool("update", "Give an existing variable a new value. Flags that you leave out stay as they are."),
  remove,
];
