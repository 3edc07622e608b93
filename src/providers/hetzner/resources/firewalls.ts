import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { clearedBy } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { update } from "../builders/shared.ts";
import { familyReads } from "../reads.ts";
import { bindingsArgument, bindingsIn, nameBindings } from "./bindings.ts";
import { dangersOfOpening } from "./network-dangers.ts";
import { bindingText, type Firewall, firewalls, rule } from "./network-rows.ts";

const FILTERS = "All inbound traffic that its rules do not allow is dropped for those servers.";

/** Applying and removing mirror each other. */
function rebinding(argument: string, applied: boolean, inverse: string, inverseArgument: string) {
  const asked = (args: JsonObject) => bindingsIn(args[argument]);
  const view = (row: Firewall, args: JsonObject): JsonObject =>
    Object.fromEntries(
      asked(args)
        .map(bindingText)
        .map((text) => [text, row.applied_to.map(bindingText).includes(text)]),
    );
  return {
    args: { set: { [argument]: bindingsArgument.min(1) } },
    view,
    async plan(row: Firewall, args: JsonObject, context: Context) {
      const texts = asked(args).map(bindingText);
      const pending = asked(args).filter((each) => view(row, args)[bindingText(each)] !== applied);
      return {
        title: `${applied ? "apply % to" : "remove % from"} ${await nameBindings(context, asked(args))}`,
        dangers: applied ? dangersOfOpening(row.rules) : [],
        wanted: Object.fromEntries(texts.map((text) => [text, applied])),
        body: { [argument]: pending },
        inverse: [[inverse, { [inverseArgument]: pending }] satisfies [string, JsonObject]],
      };
    },
  };
}

export const firewallOperations = [
  ...familyReads(firewalls, "firewalls with their rules and servers", "ports open"),
  create(firewalls, {
    route: "create_firewall",
    summary: "Create a cloud firewall, with rules and servers if given",
    args: { set: { apply_to: bindingsArgument.optional() } },
    async plan({ name, apply_to, rules }, context) {
      const title = `create firewall "${name}"`;
      const bindings = bindingsIn(apply_to);
      if (bindings.length === 0) return { title };
      return {
        title: `${title} for ${await nameBindings(context, bindings)}`,
        body: { apply_to: bindings },
        dangers: [FILTERS, ...dangersOfOpening(z.array(rule).default([]).parse(rules))],
      };
    },
    contents: ({ rules, applied_to }) => [rules, applied_to.map(bindingText).sort()],
    release: ({ apply_to }) =>
      bindingsIn(apply_to).length > 0
        ? ["remove_firewall_from_resources", { remove_from: apply_to }]
        : undefined,
  }),
  update(firewalls, { summary: "Rename a firewall or replace its labels" }),
  remove(firewalls, {
    summary: "Delete a firewall that is applied to nothing",
    danger: "Deletes the firewall and its rules.",
    assess(row, context, id) {
      const remove_from = row.applied_to.map(({ type, server, label_selector }) =>
        server
          ? { type, server: { id: server.id } }
          : { type, label_selector: { selector: label_selector?.selector } },
      );
      if (remove_from.length === 0) return {};
      const state = `is applied to ${row.applied_to.map(bindingText).join(", ")}`;
      return {
        obstacle: clearedBy(context, firewalls, { id, row }, state, [
          "remove_firewall_from_resources",
          { remove_from },
        ]),
      };
    },
  }),
  edit(firewalls, {
    route: "apply_firewall_to_resources",
    summary: "Put servers behind a firewall, by id or label selector",
    keywords: "attach protect assign",
    danger: FILTERS,
    ...rebinding("apply_to", true, "remove_firewall_from_resources", "remove_from"),
  }),
  edit(firewalls, {
    route: "remove_firewall_from_resources",
    summary: "Take servers out from behind a firewall",
    keywords: "detach unassign",
    danger: "Those servers lose the firewall's protection.",
    ...rebinding("remove_from", false, "apply_firewall_to_resources", "apply_to"),
  }),
];
