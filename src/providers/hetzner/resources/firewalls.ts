import { mapValues } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import { update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { blockUntil } from "../builders/obstacles.ts";
import { standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { bindingsArgument, nameBindings, toBindings } from "./bindings.ts";
import { dangersOfOpening } from "./network-dangers.ts";
import { bindingText, type Firewall, firewalls } from "./network-rows.ts";

const FILTER_DANGER = "All inbound traffic that its rules do not allow is dropped for those servers.";

type Bindings = ReturnType<typeof toBindings>;

/** Says for each binding whether the firewall is applied to it. */
function bindingsView(row: Firewall, bindings: Bindings): JsonObject {
  const applied = row.applied_to.map(bindingText);
  return Object.fromEntries(bindings.map(bindingText).map((text) => [text, applied.includes(text)]));
}

/** Works out the wanted view, and the bindings that are not in that state yet. */
function diffBindings(row: Firewall, bindings: Bindings, isApplied: boolean) {
  const current = bindingsView(row, bindings);
  return {
    wanted: mapValues(current, () => isApplied),
    changing: bindings.filter((each) => current[bindingText(each)] !== isApplied),
  };
}

export const firewallOperations = [
  ...standardReads(firewalls, "firewalls with their rules and servers", "ports open"),
  create(firewalls, {
    route: "create_firewall",
    summary: "Create a cloud firewall, with rules and servers if given",
    args: { set: { apply_to: bindingsArgument.optional() } },
    async propose({ name, apply_to, rules }, context) {
      const title = `create firewall "${name}"`;
      const bindings = toBindings(apply_to);
      if (bindings.length === 0) return { title };
      return {
        title: `${title} for ${await nameBindings(context, bindings)}`,
        body: { apply_to: bindings },
        dangers: [FILTER_DANGER, ...dangersOfOpening(rules ?? [])],
      };
    },
    contents: ({ rules, applied_to }) => [rules, applied_to.map(bindingText).sort()],
    detach: ({ apply_to }) =>
      apply_to?.length
        ? relativeCall("remove_firewall_from_resources", { remove_from: apply_to })
        : undefined,
  }),
  update(firewalls, { route: "update_firewall", summary: "Rename a firewall or replace its labels" }),
  remove(firewalls, {
    route: "delete_firewall",
    summary: "Delete a firewall that is applied to nothing",
    danger: "Deletes the firewall and its rules.",
    assess(row, context, id) {
      const remove_from = row.applied_to.map(({ type, server, label_selector }) =>
        server
          ? { type, server: { id: server.id } }
          : { type, label_selector: { selector: label_selector?.selector ?? "" } },
      );
      if (remove_from.length === 0) return {};
      const state = `is applied to ${row.applied_to.map(bindingText).join(", ")}`;
      return {
        obstacle: blockUntil(
          context,
          firewalls,
          { id, row },
          state,
          relativeCall("remove_firewall_from_resources", { remove_from }),
        ),
      };
    },
  }),
  edit(firewalls, {
    route: "apply_firewall_to_resources",
    summary: "Put servers behind a firewall, by id or label selector",
    keywords: "attach protect assign",
    danger: FILTER_DANGER,
    args: { set: { apply_to: bindingsArgument.min(1) } },
    view: (row, { apply_to }) => bindingsView(row, toBindings(apply_to)),
    async propose(row, { apply_to }, context) {
      const { wanted, changing } = diffBindings(row, toBindings(apply_to), true);
      return {
        title: `apply % to ${await nameBindings(context, toBindings(apply_to))}`,
        dangers: dangersOfOpening(row.rules),
        wanted,
        body: { apply_to: changing },
        inverse: [relativeCall("remove_firewall_from_resources", { remove_from: changing })],
      };
    },
  }),
  edit(firewalls, {
    route: "remove_firewall_from_resources",
    summary: "Take servers out from behind a firewall",
    keywords: "detach unassign",
    danger: "The servers lose the firewall's protection.",
    args: { set: { remove_from: bindingsArgument.min(1) } },
    view: (row, { remove_from }) => bindingsView(row, toBindings(remove_from)),
    async propose(row, { remove_from }, context) {
      const { wanted, changing } = diffBindings(row, toBindings(remove_from), false);
      return {
        title: `remove % from ${await nameBindings(context, toBindings(remove_from))}`,
        wanted,
        body: { remove_from: changing },
        inverse: [relativeCall("apply_firewall_to_resources", { apply_to: changing })],
      };
    },
  }),
];
