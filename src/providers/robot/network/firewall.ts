import * as z from "zod";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { looseCallTo } from "../../../provider-kit/loose-call.ts";
import { byServer, numericId } from "../api/arguments.ts";
import { recordRead } from "../api/reads.ts";
import { getOne, wrapped } from "../api/replies.ts";
import { defineEdit, isInProcess, SLOW_POLL_MS } from "../builders/edit.ts";
import { readServerLabel, serverRef } from "../servers/record.ts";
import { listLockOuts } from "./firewall-effect.ts";
import {
  filterArgs,
  filterReply,
  flattenRules,
  mergeFilter,
  packetFilter,
  toParameters,
} from "./firewall-filter.ts";
import { readTemplate } from "./firewall-templates.ts";

const PATH = "/firewall/{server_number}";
const KEYWORDS = "packet filter rules ports block allow";

const ALLOW_ALL_OUTPUT = { name: "Allow all", action: "accept" };
const IPV6_OPEN = 'The rules do not apply to IPv6, where every port stays open. "filter_ipv6" changes that.';

const firewall = packetFilter.extend({ status: z.string() });
type Firewall = z.output<typeof firewall>;
type Target = { server_number: string };

export async function readFirewall(context: Context, { server_number }: Target): Promise<Firewall> {
  const shape = wrapped("firewall", filterReply.extend({ status: z.string() }));
  return flattenRules(await getOne(context, PATH, { server_number }, shape));
}

const shared = {
  path: PATH,
  effect: "destructive",
  maxPollMs: SLOW_POLL_MS,
  noun: "firewall",
  value: firewall,
  read: readFirewall,
  isBusy: ({ status }: Firewall) => isInProcess(status),
  inverse: (before: Firewall, { server_number }: Target): Call[] => [
    looseCallTo("robot.set_firewall", { server_number, status: before.status, ...toParameters(before) }),
  ],
} as const;

export const firewallOperations = [
  recordRead({
    id: "robot.get_firewall",
    summary: "Get the firewall of a dedicated server",
    keywords: KEYWORDS,
    path: PATH,
    args: byServer,
    wrapper: "firewall",
  }),
  defineEdit({
    ...shared,
    id: "robot.set_firewall",
    summary: "Turn a dedicated server's firewall on or off, replace its rules or apply a template",
    keywords: `enable disable open close ${KEYWORDS}`,
    method: "POST",
    args: byServer
      .extend({ status: z.enum(["active", "disabled"]), ...filterArgs, template_id: numericId.optional() })
      .refine(
        ({ template_id, rules, whitelist_hos }) => !template_id || (!rules && whitelist_hos === undefined),
        'A template has its own "rules" and "whitelist_hos", so leave those out',
      ),
    async propose(before, args, context) {
      const { server_number, status, template_id } = args;
      const active = status === "active";
      // Input rules alone would also block the server's replies.
      const lacksOutput = active && before.status !== "active" && before.output.length === 0;
      const present = lacksOutput ? { ...before, output: [ALLOW_ALL_OUTPUT] } : before;
      const filter = mergeFilter(
        template_id ? await readTemplate(context, { id: template_id }) : present,
        args,
      );
      const parameters = template_id
        ? { template_id, filter_ipv6: filter.filter_ipv6 }
        : toParameters(filter);
      const server = await readServerLabel(context, server_number);
      const rules = `${filter.input.length} input and ${filter.output.length} output rules`;
      const cutOff = active ? listLockOuts(filter) : [];
      return {
        title: `set the firewall of ${server} to ${status}, with ${rules}`,
        target: serverRef(context, server_number),
        after: { status, ...filter },
        form: { status, ...parameters },
        // The whole filter is sent, so the plan must also go stale if a part that it keeps changes.
        basis: filter,
        dangers: [
          active
            ? "Replaces the firewall. A wrong rule cuts the server off."
            : "Leaves the firewall off, so that every port can be reached.",
          ...cutOff,
          ...(active && !filter.filter_ipv6 ? [IPV6_OPEN] : []),
        ],
        interrupts: cutOff.length > 0,
      };
    },
  }),
  defineEdit({
    ...shared,
    id: "robot.clear_firewall",
    summary: "Delete all rules of a dedicated server's firewall",
    keywords: `remove reset ${KEYWORDS}`,
    method: "DELETE",
    args: byServer,
    propose: async (_, { server_number }, context) => ({
      title: `clear the firewall of ${await readServerLabel(context, server_number)}`,
      target: serverRef(context, server_number),
      after: { status: "disabled", input: [], output: [] },
      dangers: ["Deletes all rules, so that the firewall no longer protects the server."],
    }),
  }),
];
