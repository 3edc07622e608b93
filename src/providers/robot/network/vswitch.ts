import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { type Call, callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { describeDrift } from "../../../provider-kit/read-back.ts";
import { byId, cancellationDate, noArgs, serverNumber, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getOne, idText } from "../api/replies.ts";
import { defineCreate } from "../builders/create.ts";
import { defineEdit, isInProcess, SLOW_POLL_MS } from "../builders/edit.ts";
import { readServerLabel, serverRef } from "../servers/record.ts";

const PATH = "/vswitch/{id}";
const KEYWORDS = "vlan private network layer 2 dedicated";
const NOT_ATTACHED = "not attached";

const vlan = z.number().int().min(4000).max(4091);
const withServers = byId.extend({ server: z.array(serverNumber).min(1) });
type MemberArgs = z.infer<typeof withServers>;

const summary = z.object({ id: z.number(), name: z.string(), vlan: z.number(), cancelled: z.boolean() });
const detail = summary.extend({
  server: z.array(z.object({ server_number: idText, status: z.string() })),
  subnet: z.array(z.unknown()).default([]),
  cloud_network: z.array(z.unknown()).default([]),
});
type VSwitch = z.infer<typeof detail>;

function readVSwitch(context: Context, { id }: { id: number }): Promise<VSwitch> {
  return getOne(context, PATH, { id }, detail);
}

function membersWith({ server }: VSwitch, status?: string): string[] {
  return server.filter((member) => !status || member.status === status).map((member) => member.server_number);
}

function refsOf(context: Context, servers: string[]): string[] {
  return servers.map((number) => serverRef(context, number));
}

function describeFailedServers(failed: string[]): string | undefined {
  if (failed.length === 0) return undefined;
  return `Robot could not set the vSwitch up on server ${failed.join(", ")}. Retry with robot.add_vswitch_servers.`;
}

const fieldOf = (number: string) => `server ${number}`;

/** Returns one field for each server in the call, so that changes to other members do not count as drift. */
async function readMembers(context: Context, args: MemberArgs): Promise<Record<string, string>> {
  const { name, server } = await readVSwitch(context, args);
  const statusOf = (number: string) =>
    server.find((member) => member.server_number === number)?.status ?? NOT_ATTACHED;
  return { name, ...Object.fromEntries(args.server.map((number) => [fieldOf(number), statusOf(number)])) };
}

function serversNotIn(status: string, members: Record<string, string>, { server }: MemberArgs): string[] {
  return [...new Set(server)].filter((number) => members[fieldOf(number)] !== status);
}

function proposeMembers(status: string, before: Record<string, string>, args: MemberArgs, context: Context) {
  const server = serversNotIn(status, before, args);
  const after = Object.fromEntries(args.server.map((number) => [fieldOf(number), status]));
  return { after, form: { server }, affects: refsOf(context, server) };
}

async function readServerLabels(context: Context, { server }: MemberArgs): Promise<string> {
  return (await Promise.all([...new Set(server)].map((number) => readServerLabel(context, number)))).join(
    ", ",
  );
}

function memberCalls(
  operation: `robot.${"add" | "remove"}_vswitch_servers`,
  id: number,
  server: string[],
): Call[] {
  return server.length > 0 ? [callTo(operation, { id, server })] : [];
}

const membership = {
  path: `${PATH}/server`,
  maxPollMs: SLOW_POLL_MS,
  args: withServers,
  noun: "vSwitch",
  value: z.record(z.string(), z.string()),
  read: readMembers,
  isBusy: ({ name: _, ...members }: Record<string, string>) => Object.values(members).some(isInProcess),
};

export const vswitchOperations = [
  listRead({
    id: "robot.list_vswitches",
    summary: "List vSwitches with their VLAN ids",
    keywords: KEYWORDS,
    path: "/vswitch",
    args: noArgs,
  }),
  recordRead({
    id: "robot.get_vswitch",
    summary: "Get a vSwitch with its servers, subnets and Cloud networks",
    keywords: `members ${KEYWORDS}`,
    path: PATH,
    args: byId,
  }),
  defineCreate({
    id: "robot.create_vswitch",
    summary: "Create a vSwitch, a private VLAN between dedicated servers",
    keywords: `add ${KEYWORDS}`,
    method: "POST",
    path: "/vswitch",
    effect: "write",
    args: z.strictObject({ name: text, vlan }),
    noun: "vSwitch",
    row: summary,
    idOf: ({ id }) => String(id),
    matches: (row, args) => row.name === args.name && row.vlan === args.vlan,
    propose: async (args) => ({
      title: `create the vSwitch ${args.name} on VLAN ${args.vlan}`,
      diff: Object.entries(args).map(([field, after]) => ({ field, after })),
    }),
    judge: async ({ id }) => ({ status: "confirmed", message: "The vSwitch exists.", data: { id } }),
    undo: {
      call: (id) => callTo("robot.cancel_vswitch", { id: Number(id), cancellation_date: "now" }),
      async drift(context, id, args) {
        const current = await readVSwitch(context, { id: Number(id) });
        if (current.server.length + current.subnet.length + current.cloud_network.length > 0)
          return "The vSwitch is in use.";
        return describeDrift("vSwitch", current, { ...args, cancelled: false });
      },
    },
  }),
  defineEdit({
    id: "robot.update_vswitch",
    summary: "Rename a vSwitch or change its VLAN id",
    keywords: `edit ${KEYWORDS}`,
    method: "POST",
    path: PATH,
    effect: "write",
    maxPollMs: SLOW_POLL_MS,
    args: byId.extend({ name: text.optional(), vlan: vlan.optional() }),
    noun: "vSwitch",
    value: detail,
    read: readVSwitch,
    isBusy: ({ server }) => server.some(({ status }) => isInProcess(status)),
    describeFailure: (current, before) =>
      describeFailedServers(
        membersWith(current, "failed").filter((number) => !membersWith(before, "failed").includes(number)),
      ),
    propose(before, args, context) {
      // Robot requires both fields, even if one does not change.
      const after = { name: args.name ?? before.name, vlan: args.vlan ?? before.vlan };
      const changesVlan = after.vlan !== before.vlan;
      return {
        title: `set the vSwitch ${before.name} (${args.id}) to the name ${after.name} and VLAN ${after.vlan}`,
        after,
        form: after,
        interrupts: changesVlan,
        dangers: changesVlan
          ? ["The vSwitch's servers lose this network until they are set up for the new VLAN."]
          : [],
        affects: changesVlan ? refsOf(context, membersWith(before)) : [],
      };
    },
    inverse: ({ id, name, vlan }) => [callTo("robot.update_vswitch", { id, name, vlan })],
  }),
  defineEdit({
    id: "robot.cancel_vswitch",
    summary: "Cancel a vSwitch, on a date or at once",
    keywords: `delete remove ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byId.extend({ cancellation_date: cancellationDate }),
    noun: "vSwitch",
    value: detail,
    read: readVSwitch,
    propose(before, { id, cancellation_date: date }, context) {
      if (before.cancelled)
        throw new Problem(
          "conflict",
          "This vSwitch is cancelled already. Its date is shown in the Robot panel.",
        );
      const when = date === "now" ? "now" : `on ${date}`;
      return {
        title: `cancel the vSwitch ${before.name} (${id}) ${when}`,
        after: { cancelled: true },
        vanishes: true,
        basis: membersWith(before),
        dangers: [`Ends the vSwitch ${when}: its servers lose this network, and its subnets are lost.`],
        affects: refsOf(context, membersWith(before)),
        interrupts: date === "now",
        losesData: true,
        irreversible: "Robot's API cannot withdraw the cancellation of a vSwitch.",
      };
    },
  }),
  defineEdit({
    ...membership,
    id: "robot.add_vswitch_servers",
    summary: "Attach dedicated servers to a vSwitch",
    keywords: `connect join members ${KEYWORDS}`,
    method: "POST",
    effect: "write",
    describeFailure: (current, _, { server }) =>
      describeFailedServers(server.filter((number) => current[fieldOf(number)] === "failed")),
    propose: async (before, args, context) => ({
      title: `attach ${await readServerLabels(context, args)} to the vSwitch ${before.name} (${args.id})`,
      ...proposeMembers("ready", before, args, context),
    }),
    inverse(before, { id, server }) {
      const added = server.filter((number) => before[fieldOf(number)] === NOT_ATTACHED);
      return memberCalls("robot.remove_vswitch_servers", id, added);
    },
  }),
  defineEdit({
    ...membership,
    id: "robot.remove_vswitch_servers",
    summary: "Detach dedicated servers from a vSwitch",
    keywords: `disconnect leave members ${KEYWORDS}`,
    method: "DELETE",
    effect: "destructive",
    propose: async (before, args, context) => ({
      title: `detach ${await readServerLabels(context, args)} from the vSwitch ${before.name} (${args.id})`,
      ...proposeMembers(NOT_ATTACHED, before, args, context),
      target: args.server.length === 1 ? refsOf(context, args.server)[0] : undefined,
      interrupts: true,
      removal: "These servers lose the private network.",
    }),
    inverse: (before, args) =>
      memberCalls("robot.add_vswitch_servers", args.id, serversNotIn(NOT_ATTACHED, before, args)),
  }),
];
