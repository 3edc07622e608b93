import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { byId, noArgs, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getOne, wrapped } from "../api/replies.ts";
import { defineCreation } from "../builders/create.ts";
import { defineEdit } from "../builders/edit.ts";
import { asParameters, filterArgs, filterReply, flatten, merge } from "./firewall-filter.ts";

const LIST_PATH = "/firewall/template";
const PATH = "/firewall/template/{id}";
const WRAPPER = "firewall_template";
const KEYWORDS = "preset rule set packet filter dedicated";

const templateArgs = z.strictObject({ name: text, is_default: z.boolean().optional(), ...filterArgs });
type TemplateArgs = Partial<z.infer<typeof templateArgs>>;

export async function readTemplate(context: Context, { id }: { id: number }) {
  const shape = filterReply.extend({ name: z.string().optional(), is_default: z.boolean().default(false) });
  return flatten(await getOne(context, PATH, { id }, wrapped(WRAPPER, shape)));
}
type Template = Awaited<ReturnType<typeof readTemplate>>;

function changed(present: Template, args: TemplateArgs) {
  const { name = present.name, is_default = present.is_default } = args;
  return { name, is_default, ...merge(present, args) };
}

function parametersOf(template: Template, id: number) {
  return {
    name: template.name ?? `template ${id}`,
    is_default: template.is_default,
    ...asParameters(template),
  };
}

/** Robot chooses the flags that a creation leaves out, and does not always repeat the name. */
async function isAsCreated(context: Context, id: number, args: TemplateArgs): Promise<boolean> {
  const now = { name: args.name, ...(await readTemplate(context, { id })) };
  return isDeepStrictEqual(now, changed({ ...now, input: [], output: [] }, args));
}

export const templateOperations = [
  listRead({
    id: "robot.list_firewall_templates",
    summary: "List firewall templates, without their rules",
    keywords: KEYWORDS,
    path: LIST_PATH,
    args: noArgs,
    wrapper: WRAPPER,
  }),
  recordRead({
    id: "robot.get_firewall_template",
    summary: "Get a firewall template with its rules",
    keywords: KEYWORDS,
    path: PATH,
    args: byId,
    wrapper: WRAPPER,
  }),
  defineCreation({
    id: "robot.create_firewall_template",
    summary: "Save firewall rules as a template; no server changes",
    keywords: `add ${KEYWORDS}`,
    method: "POST",
    path: LIST_PATH,
    effect: "write",
    args: templateArgs,
    noun: "template",
    row: wrapped(WRAPPER, z.object({ id: z.number(), name: z.string().optional() })),
    idOf: ({ id }) => String(id),
    fits: ({ name }, args) => (name ?? args.name) === args.name,
    propose: async (args) => ({
      title: `create the firewall template ${args.name}`,
      diff: Object.entries(args).map(([field, after]) => ({ field, after })),
    }),
    judge: async ({ id }, args, context) =>
      (await isAsCreated(context, id, args))
        ? { status: "confirmed", message: "The template is saved.", data: { id } }
        : {
            status: "mismatch",
            message: `Template ${id} is not as asked. Read it before you use it.`,
            data: { id },
          },
    remove: {
      call: (id) => ({ operation: "robot.delete_firewall_template", args: { id: Number(id) } }),
      drift: async (context, id, args) =>
        (await isAsCreated(context, Number(id), args)) ? undefined : "The template has been edited.",
    },
  }),
  defineEdit({
    id: "robot.update_firewall_template",
    summary: "Rename a firewall template or replace its rules",
    keywords: `edit ${KEYWORDS}`,
    method: "POST",
    path: PATH,
    effect: "write",
    args: byId.extend(templateArgs.partial().shape),
    read: readTemplate,
    propose(before, args) {
      const after = changed(before, args);
      const keepsFilter = isDeepStrictEqual(asParameters(before), asParameters(after));
      return {
        title: `${keepsFilter ? "edit" : "overwrite"} the firewall template ${before.name ?? args.id}`,
        after,
        form: parametersOf(after, args.id),
        basis: after,
        dangers: keepsFilter
          ? []
          : ["Overwrites the template's rules. Servers that were given it keep theirs."],
      };
    },
    restore: (before, { id }) => [
      { operation: "robot.update_firewall_template", args: { id, ...parametersOf(before, id) } },
    ],
  }),
  defineEdit({
    id: "robot.delete_firewall_template",
    summary: "Delete a firewall template",
    keywords: `remove ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byId,
    read: async (context, args) => ({ ...(await readTemplate(context, args)), exists: true }),
    propose: (before, { id }) => ({
      title: `delete the firewall template ${before.name ?? id}`,
      after: { exists: false },
      vanishes: true,
      basis: before,
      removal: "Deletes the template.",
      warnings: ["An undo saves it again under a new id."],
    }),
    restore: (before, { id }) => [
      { operation: "robot.create_firewall_template", args: parametersOf(before, id) },
    ],
  }),
];
