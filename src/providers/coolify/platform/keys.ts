import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listWorkloads } from "../api/workloads.ts";
import { action } from "../builders/action.ts";
import { create } from "../builders/create.ts";
import { compareFields } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, optionalText, records } from "../builders/request.ts";
import { chooseRow, findRow, idOf, listRows, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { blockIfInUse } from "./in-use.ts";

/** Coolify also accepts a key in base64, and stores it decoded. */
function decodeKey(key: unknown): string {
  const text = String(key);
  return text.trim().startsWith("-----") ? text : Buffer.from(text, "base64").toString();
}

const keys: ResourceType = {
  noun: "private key",
  param: "uuid",
  list: "GET /security/keys",
  get: "GET /security/keys/{uuid}",
  fields: { private_key: { normalize: decodeKey } },
};

export const keyArgument = z.string().min(1).describe("Or the key's name");

/** Lets `private_key_uuid` be a name. */
export async function resolveKey(context: Context, { private_key_uuid }: { private_key_uuid?: string }) {
  if (private_key_uuid === undefined) return {};
  const key = chooseRow(keys, await listRows(context, keys, {}), private_key_uuid);
  return { private_key_uuid: idOf(keys, key) };
}

/** Adds `private_key_uuid` to rows. Writes refer to a key by its uuid, but rows only have its numeric id. */
export async function withKeyUuids(context: Context, rows: JsonObject[]): Promise<JsonObject[]> {
  const known = await listRows(context, keys, {});
  return rows.map((row) => {
    const key = known.find(({ id }) => id !== undefined && id === row.private_key_id);
    return { ...row, private_key_uuid: row.private_key_id === null ? null : key?.uuid };
  });
}

const replaceKey = action(keys, {
  id: "replace_private_key",
  summary: "Put another SSH key in the place of a stored one",
  keywords: "rotate renew swap private_keys",
  route: "PATCH /security/keys/{uuid}",
  args: { omit: ["name", "description"] },
  danger: "Coolify loses access to every server and repository that does not accept the new key.",
  // The old key's fingerprint, and the key itself if Coolify shows it.
  memo: z.object({ fingerprint: z.string().nullish(), earlier: z.string().nullish() }),
  plan(_, row, { private_key }) {
    const earlier = optionalText(row.private_key);
    const same = compareFields(keys.fields, { private_key }, row).changed.length === 0;
    return {
      title: "replace %",
      diff: same ? [] : [{ field: "private_key", before: row.fingerprint, after: private_key, secret: true }],
      unchanged: same,
      irreversible: earlier ? undefined : "Coolify does not show the earlier key to this token.",
      memo: { fingerprint: optionalText(row.fingerprint), earlier: same ? undefined : earlier },
    };
  },
  // The fingerprint shows the change even to a token that may not see the key.
  async check(context, { state: { name, args, memo }, delivery }) {
    const row = await findRow(context, keys, args);
    if (!row) return { status: "mismatch", message: `The ${name} is gone.` };
    const data = pick(row, ["fingerprint", "public_key"]);
    if (delivery === "unneeded")
      return { status: "confirmed", message: `The ${name} was already as requested.`, data };
    if ((row.fingerprint ?? null) === (memo.fingerprint ?? null)) {
      return { status: "untouched", message: `The ${name} has its old fingerprint. Was it the same key?` };
    }
    return { status: "confirmed", message: `The ${name} has a new fingerprint.`, data, receipt: data };
  },
  undo: {
    calls: ({ state: { args, memo } }) =>
      memo.earlier
        ? [callTo("coolify.replace_private_key", { uuid: args.uuid, private_key: memo.earlier })]
        : [],
    async drift(context, { state, receipt }) {
      const row = await findRow(context, keys, state.args);
      return row?.fingerprint === receipt?.fingerprint ? undefined : "The key was replaced or deleted since.";
    },
  },
});

export const keyOperations = [
  read({
    id: "list_private_keys",
    summary: "List the SSH keys that Coolify holds, with fingerprints",
    keywords: "deploy keys security private_keys",
    route: "GET /security/keys",
    columns: ["uuid", "name", "description", "fingerprint", "is_git_related"],
  }),
  read({
    id: "get_private_key",
    summary: "Get an SSH key's public half and fingerprint",
    keywords: "deploy key authorized_keys private_keys",
    route: "GET /security/keys/{uuid}",
    resourceType: keys,
  }),
  create(keys, {
    id: "create_private_key",
    summary: "Store an SSH key, for reaching a server or a private repository",
    keywords: "add import upload deploy key private_keys",
    route: "POST /security/keys",
    undoneBy: "delete_private_key",
    outcome: (_, row) => ({ data: pick(row, ["fingerprint", "public_key"]) }),
  }),
  update(keys, {
    id: "update_private_key",
    summary: "Rename or describe a stored SSH key",
    keywords: "private_keys",
    route: "PATCH /security/keys/{uuid}",
    args: { omit: ["private_key"] },
    also({ private_key }) {
      if (private_key) return { private_key };
      throw new Problem(
        "permission_denied",
        "Coolify requires the key itself with every update, but hides it from this token. Use a token with read:sensitive.",
      );
    },
  }),
  replaceKey,
  remove(keys, {
    id: "delete_private_key",
    summary: "Delete an SSH key that nothing uses",
    keywords: "remove private_keys",
    route: "DELETE /security/keys/{uuid}",
    danger: "Coolify's copy of the key is erased.",
    async assess(context, row) {
      const lists = await Promise.all([
        listWorkloads(context, "application"),
        ...(["GET /servers", "GET /github-apps"] as const).map((route) =>
          callRoute(context, { route }, {}, records),
        ),
      ]);
      const users = lists.flat().filter(({ private_key_id: id }) => id !== undefined && id === row.id);
      return blockIfInUse(row, users, "Give those another key first.");
    },
    restore: (row) =>
      row.private_key
        ? callTo("coolify.create_private_key", {
            name: optionalText(row.name),
            description: optionalText(row.description),
            private_key: String(row.private_key),
          })
        : undefined,
  }),
];
