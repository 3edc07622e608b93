import * as z from "zod";
import { Problem } from "../../core/problem.ts";
import type { Context } from "../../provider-api/context.ts";
import { askList, plainRead } from "./api/call.ts";
import { defineEdit, type Reading } from "./edit.ts";

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const link = z.object({
  id: z.number(),
  title: text,
  url: text,
  description: text,
  iconUrl: text,
  isVisibleOnGuestDashboard: z.boolean().catch(false),
});

// People click these, so no other scheme will do.
const address = z.url({ protocol: /^https?$/ });
const fields = z.strictObject({
  title: z.string().min(1).max(20),
  url: address,
  description: z.string().max(50).optional(),
  iconUrl: z.union([address, z.literal("")]).optional(),
  isVisibleOnGuestDashboard: z.boolean().optional(),
});
const linkId = z.int();

function listLinks(context: Context) {
  return askList(context, "list_links", "links", link);
}

async function readLink(context: Context, args: { linkId: number }): Promise<Reading> {
  const { id, ...rest } = (await listLinks(context)).find((each) => each.id === args.linkId) ?? {};
  return id === undefined ? null : rest;
}

function noSuchLink(id: number): Problem {
  return new Problem("not_found", `No link has the id ${id}.`, {
    next: [{ tool: "read_operation", args: { operation: "hub.list_links" } }],
  });
}

const createLink = defineEdit({
  tool: "create_link",
  summary: "Add a link to a Hub's dashboard",
  keywords: "bookmark tile",
  effect: "write",
  args: fields,
  read: async (context, { title, url }) =>
    (await listLinks(context)).find((each) => each.title === title && each.url === url) ?? null,
  plan(before, args) {
    if (before)
      throw new Problem(
        "conflict",
        `The link ${before.id} has that title and URL. hub.edit_link changes it.`,
      );
    return { title: `add the link ${args.title}`, after: args };
  },
  report: ({ id }) => ({ data: { linkId: id } }),
  inverse: (_, __, left) => [{ operation: "hub.delete_link", args: { linkId: left?.id } }],
});

const editLink = defineEdit({
  tool: "edit_link",
  summary: "Change a link on a Hub's dashboard, keeping the rest of it",
  keywords: "bookmark tile update",
  effect: "write",
  args: z.strictObject({ linkId, ...fields.partial().shape }),
  read: readLink,
  plan(before, { linkId, ...given }) {
    if (!before) throw noSuchLink(linkId);
    // The Hub empties a title or a URL that is left out.
    const after = { title: before.title, url: before.url, ...given };
    return { title: `change the link ${before.title}`, after, request: { linkId, ...after } };
  },
  inverse(before, { linkId, ...given }) {
    const earlier = Object.entries(before ?? {}).filter(([field]) => field in given);
    return [{ operation: "hub.edit_link", args: { linkId, ...Object.fromEntries(earlier) } }];
  },
});

const deleteLink = defineEdit({
  tool: "delete_link",
  summary: "Remove a link from a Hub's dashboard",
  keywords: "bookmark tile",
  effect: "destructive",
  args: z.strictObject({ linkId }),
  read: readLink,
  plan(before, { linkId }) {
    if (!before) throw noSuchLink(linkId);
    return { title: `delete the link ${before.title}`, after: null, removal: "Deletes the link." };
  },
  inverse: (before) => [{ operation: "hub.create_link", args: { ...before } }],
});

export const linkOperations = [
  plainRead("list_links", "List the links on a Hub's dashboard", "bookmarks tiles", "links"),
  createLink,
  editLink,
  deleteLink,
];
