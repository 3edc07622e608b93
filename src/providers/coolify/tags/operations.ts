import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { asStoredTag } from "../api/tags.ts";
import { WORKLOAD_KINDS, type WorkloadKind } from "../api/workloads.ts";
import { action } from "../builders/action.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { findRow, listRows, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { withArticle, workloadType } from "../workloads/resource-type.ts";

/** Listing and attaching are older than the routes that change a tag itself. */
const LISTED_SINCE = "4.2.0";
const EDITED_SINCE = "4.3.0";

const tags: ResourceType = {
  noun: "tag",
  param: "uuid",
  list: "GET /tags",
  since: LISTED_SINCE,
  fields: { name: { normalize: asStoredTag } },
};

const teamOperations = [
  read({
    id: "list_tags",
    route: "GET /tags",
    since: LISTED_SINCE,
    summary: "List the team's tags",
    keywords: "labels groups",
    columns: ["uuid", "name"],
  }),
  create(tags, {
    id: "create_tag",
    route: "POST /tags",
    since: EDITED_SINCE,
    summary: "Create a tag that nothing carries yet",
    keywords: "new label",
    undoneBy: "delete_tag",
  }),
  update(tags, {
    id: "update_tag",
    route: "PATCH /tags/{uuid}",
    since: EDITED_SINCE,
    summary: "Rename a tag on everything that carries it",
    keywords: "label",
    resolve: (_, { uuid }) => ({ uuid: asStoredTag(uuid) }),
    afterwards: "Webhooks and scripts that deploy by the old name no longer find it.",
  }),
  remove(tags, {
    id: "delete_tag",
    route: "DELETE /tags/{uuid}",
    since: EDITED_SINCE,
    summary: "Delete a tag from the team and from everything that carries it",
    keywords: "remove label",
    resolve: (_, { uuid }) => ({ uuid: asStoredTag(uuid) }),
    danger: "Every resource loses the tag, and deploys by it stop working.",
    losesData: true,
  }),
];

function operationsOf(kind: WorkloadKind) {
  const path = `/${kind}s/{uuid}/tags` as const;
  const since = LISTED_SINCE;
  const attachedTags: ResourceType = { noun: "tag", kind, param: "tag_uuid", list: `GET ${path}`, since };

  async function findMissingTags(context: Context, args: JsonObject, names: string[]): Promise<string[]> {
    const present = (await listRows(context, attachedTags, args)).map(({ name }) => asStoredTag(name));
    return names.filter((name) => !present.includes(name));
  }

  const attach = action(workloadType(kind), {
    id: `attach_${kind}_tag`,
    route: `POST ${path}`,
    since,
    summary: `Put one or more tags on ${withArticle(kind)}`,
    keywords: "tags add label group",
    args: {
      set: { tag_name: z.string().min(2).optional(), tag_names: z.array(z.string().min(2)).optional() },
    },
    // The tags that the resource did not have before.
    memo: z.array(z.string()),
    async plan(context, _, args) {
      const names = [...new Set([args.tag_name ?? [], args.tag_names ?? []].flat().map(asStoredTag))];
      if (names.length === 0) throw new Problem("invalid_arguments", "Pass tag_name or tag_names.");
      const added = await findMissingTags(context, args, names);
      return {
        title: `tag % with ${names.join(", ")}`,
        diff: added.map((after) => ({ field: "tag", after })),
        unchanged: added.length === 0,
        send: { tag_name: undefined, tag_names: added },
        memo: added,
      };
    },
    async check(context, { state: { name, args, memo: added } }) {
      const missing = await findMissingTags(context, args, added);
      if (missing.length === 0) return { status: "confirmed", message: `The ${name} has those tags.` };
      const status = missing.length === added.length ? "untouched" : "mismatch";
      return { status, message: `The ${name} lacks ${missing.join(", ")}.` };
    },
    undo: {
      calls: ({ state }) =>
        state.memo.map((tag_uuid) =>
          callTo(`coolify.detach_${kind}_tag`, { uuid: state.args.uuid, tag_uuid }),
        ),
      async drift(context, { state }) {
        const missing = await findMissingTags(context, state.args, state.memo);
        return missing.length > 0
          ? `The ${kind} no longer has these tags: ${missing.join(", ")}.`
          : undefined;
      },
    },
  });

  const detach = action(attachedTags, {
    id: `detach_${kind}_tag`,
    route: `DELETE ${path}/{tag_uuid}`,
    since,
    summary: `Take a tag off ${withArticle(kind)}`,
    keywords: "tags untag remove label",
    resolve: (_, { tag_uuid }) => ({ tag_uuid: asStoredTag(tag_uuid) }),
    // The tag's name.
    memo: z.string(),
    plan: (_, { name }) => ({
      title: "take off %",
      diff: [{ field: "tag", before: name }],
      memo: asStoredTag(name),
    }),
    check: async (context, { state }) =>
      (await findRow(context, attachedTags, state.args))
        ? { status: "untouched", message: `The ${kind} still has the ${state.name}.` }
        : { status: "confirmed", message: `The ${kind} no longer has the ${state.name}.` },
    undo: {
      // Attach by name, since Coolify deletes a tag when it is removed from its last resource.
      calls: ({ state }) => [
        callTo(`coolify.attach_${kind}_tag`, { uuid: state.args.uuid, tag_name: state.memo }),
      ],
      drift: async () => undefined,
    },
  });

  const list = read({
    id: `list_${kind}_tags`,
    route: `GET ${path}`,
    since,
    summary: `List the tags of ${withArticle(kind)}`,
    keywords: "list_resource_tags labels",
    columns: ["uuid", "name"],
  });
  return [list, attach, detach];
}

export const tagOperations = [...teamOperations, ...WORKLOAD_KINDS.flatMap(operationsOf)];
