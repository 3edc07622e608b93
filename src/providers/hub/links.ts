import * as z from "zod";
import { pick } from "../../core/collections.ts";
import { Problem } from "../../core/problem.ts";
import { callTo, readCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { defineSimpleRead, readList } from "./api/call.ts";
import { defineRecordWrite } from "./record-write.ts";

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
const linkWithoutId = link.omit({ id: true });

// People click these links, so only http and https are allowed.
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
  return readList(context, "list_links", "links", link);
}

async function readLink(context: Context, args: { linkId: number }) {
  const found = (await listLinks(context)).find((each) => each.id === args.linkId);
  return found ? linkWithoutId.parse(found) : null;
}

function noSuchLink(id: number): Problem {
  return new Problem("not_found", `No link has the id ${id}.`, {
    next: [readCall(callTo("hub.list_links", {}))],
  });
}

const createLink = defineRecordWrite({
  tool: "create_link",
  summary: "Add a link to a Hub's dashboard",
  keywords: "bookmark tile",
  effect: "write",
  args: fields,
  noun: "link",
  record: link.nullable(),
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
  inverse: (_, __, written) => (written ? [callTo("hub.delete_link", { linkId: written.id })] : []),
});

const editLink = defineRecordWrite({
  tool: "edit_link",
  summary: "Change a link on a Hub's dashboard, keeping the rest of it",
  keywords: "bookmark tile update",
  effect: "write",
  args: z.strictObject({ linkId, ...fields.partial().shape }),
  noun: "link",
  record: linkWithoutId.nullable(),
  read: readLink,
  plan(before, { linkId, ...given }) {
    if (!before) throw noSuchLink(linkId);
    // The Hub empties a title or a URL that is left out.
    const after = { title: before.title, url: before.url, ...given };
    return { title: `change the link ${before.title}`, after, request: { linkId, ...after } };
  },
  inverse: (before, { linkId, ...given }) => [
    callTo("hub.edit_link", { linkId, ...pick(before ?? {}, Object.keys(given)) }),
  ],
});

const deleteLink = defineRecordWrite({
  tool: "delete_link",
  summary: "Remove a link from a Hub's dashboard",
  keywords: "bookmark tile",
  effect: "destructive",
  args: z.strictObject({ linkId }),
  noun: "link",
  record: linkWithoutId.nullable(),
  read: readLink,
  plan(before, { linkId }) {
    if (!before) throw noSuchLink(linkId);
    return { title: `delete the link ${before.title}`, after: null, removal: "Deletes the link." };
  },
  inverse: (before) => (before ? [callTo("hub.create_link", before)] : []),
});

export const linkOperations = [
  defineSimpleRead("list_links", "List the links on a Hub's dashboard", "bookmarks tiles", "links"),
  createLink,
  editLink,
  deleteLink,
];
