import * as z from "zod";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { differingFields } from "../../../provider-kit/compare.ts";
import { looseCallTo } from "../../../provider-kit/loose-call.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { byId, noArgs, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getOne, wrapped } from "../api/replies.ts";
import { defineCreate } from "../builders/create.ts";
import { defineEdit } from "../builders/edit.ts";
import {
  filterArgs,
  filterReply,
  flattenRules,
  mergeFilter,
  packetFilter,
  toParameters,
} from "./firewall-filter.ts";

const LIST_PATH = "/firewall/template";
const PATH = "/firewall/template/{id}";
const WRAPPER = "firewall_template";
const NOUN = "firewall template";
const KEYWORDS = "preset rule set packet filter dedicated";

const templateArgs = z.strictObject({ name: text, is_default: z.boolean().optional(), ...filterArgs });
type TemplateArgs = Partial<z.infer<typeof templateArgs>>;

const templateFields = { name: z.string().optional(), is_default: z.boolean().default(false) };
const template = packetFilter.extend(templateFields);
type Template = z.output<typeof template>;

export async function readTemplate(context: Context, { id }: { id: number }): Promise<Template> {
  const shape = filterReply.extend(templateFields);
  return flattenRules(await getOne(context, PATH, { id }, wrapped(WRAPPER, shape)));
}

function applyArgs(present: Template, args: TemplateArgs) {
  const { name = present.name, is_default = present.is_default } = args;
  return { name, is_default, ...mergeFilter(present, args) };
}

function toTemplateParameters({ name, is_default, ...filter }: Template, id: number) {
  return { name: name ?? `template ${id}`, is_default, ...toParameters(filter) };
}

/** Reads a new template, and what it should be. Robot chooses omitted flags, and does not always return the name. */
async function readCreated(context: Context, id: number, args: TemplateArgs) {
  const current = { name: args.name, ...(await readTemplate(context, { id })) };
  return { current, wanted: applyArgs({ ...current, input: [], output: [] }, args) };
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
  defineCreate({
    id: "robot.create_firewall_template",
    summary: "Save firewall rules as a template; no server changes",
    keywords: `add ${KEYWORDS}`,
    method: "POST",
    path: LIST_PATH,
    effect: "write",
    args: templateArgs,
    noun: NOUN,
    row: wrapped(WRAPPER, z.object({ id: z.number(), name: z.string().optional() })),
    idOf: ({ id }) => String(id),
    matches: ({ name }, args) => (name ?? args.name) === args.name,
    propose: async (args) => ({
      title: `create the firewall template ${args.name}`,
      diff: Object.entries(args).map(([field, after]) => ({ field, after })),
    }),
    async judge({ id }, args, context) {
      const { current, wanted } = await readCreated(context, id, args);
      const fields = differingFields(current, wanted).join(", ");
      if (!fields) return { status: "confirmed", message: "The template is saved.", data: { id } };
      const message = `Template ${id} does not have the requested ${fields}. Read it before you use it.`;
      return { status: "mismatch", message, data: { id } };
    },
    undo: {
      call: (id) => callTo("robot.delete_firewall_template", { id: Number(id) }),
      async drift(context, id, args) {
        const { current, wanted } = await readCreated(context, Number(id), args);
        return describeDrift(NOUN, current, wanted);
      },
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
    noun: NOUN,
    value: template,
    read: readTemplate,
    propose(before, args) {
      const after = applyArgs(before, args);
      const keepsFilter = differingFields(toParameters(before), toParameters(after)).length === 0;
      return {
        title: `${keepsFilter ? "edit" : "overwrite"} the firewall template ${before.name ?? args.id}`,
        after,
        form: toTemplateParameters(after, args.id),
        basis: after,
        dangers: keepsFilter
          ? []
          : ["Overwrites the template's rules. Servers that the template was applied to keep their rules."],
      };
    },
    inverse: (before, { id }) => [
      looseCallTo("robot.update_firewall_template", { id, ...toTemplateParameters(before, id) }),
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
    noun: NOUN,
    value: template.extend({ exists: z.boolean() }),
    read: async (context, args) => ({ ...(await readTemplate(context, args)), exists: true }),
    propose: (before, { id }) => ({
      title: `delete the firewall template ${before.name ?? id}`,
      after: { exists: false },
      vanishes: true,
      basis: before,
      removal: "Deletes the template.",
      warnings: ["An undo recreates the template with a new id."],
    }),
    inverse: (before, { id }) => [
      looseCallTo("robot.create_firewall_template", toTemplateParameters(before, id)),
    ],
  }),
];
