import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Call } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { byId, cancellationDate, noArgs, serverNumber, text } from "../api/arguments.ts";
import { listRead, recordRead } from "../api/reads.ts";
import { getOne, idText } from "../api/replies.ts";
import { defineCreation } from "../builders/create.ts";
import { defineEdit, isInProcess, SLOW_POLL_MS } from "../builders/edit.ts";
import { nameServer, serverRef } from "../servers/record.ts";

const PATH = "/vswitch/{id}";
const KEYWORDS = "vlan private network layer 2 dedicated";
const ABSENT = "not attached";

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

function failureOf(failed: string[]): string | undefined {
  if (failed.length === 0) return undefined;
  return `Robot could not set the vSwitch up on server ${failed.join(", ")}. Retry with robot.add_vswitch_servers.`;
}

const fieldOf = (number: string) => `server ${number}`;

/** A field for each server that is named, so that other members can come and go without spoiling an undo. */
async function readMembers(context: Context, args: MemberArgs): Promise<Record<string, string>> {
  const { name, server } = await readVSwitch(context, args);
  const statusOf = (number: string) =>
    server.find((member) => member.server_number === number)?.status ?? ABSENT;
  return { name, ...Object.fromEntries(args.server.map((number) => [fieldOf(number), statusOf(number)])) };
}

function serversNot(status: string, members: Record<string, string>, { server }: MemberArgs): string[] {
  return [...new Set(server)].filter((number) => members[fieldOf(number)] !== status);
}

function proposeMembers(status: string, before: Record<string, string>, args: MemberArgs, context: Context) {
  const server = serversNot(status, before, args);
  const after = Object.fromEntries(args.server.map((number) => [fieldOf(number), status]));
  return { after, form: { server }, affects: refsOf(context, server) };
}

async function nameServers(context: Context, { server }: MemberArgs): Promise<string> {
  return (await Promise.all([...new Set(server)].map((number) => nameServer(context, number)))).join(", ");
}

function memberCalls(operation: string, id: number, server: string[]): Call[] {
  return server.length > 0 ? [{ operation, args: { id, server } }] : [];
}

const membership = {
  path: `${PATH}/server`,
  maxPollMs: SLOW_POLL_MS,
  args: withServers,
  read: readMembers,
  busy: ({ name: _, ...members }: Record<string, string>) => Object.values(members).some(isInProcess),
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
  defineCreation({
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
    fits: (row, args) => row.name === args.name && row.vlan === args.vlan,
    propose: async (args) => ({
      title: `create the vSwitch ${args.name} on VLAN ${args.vlan}`,
      diff: Object.entries(args).map(([field, after]) => ({ field, after })),
    }),
    judge: async ({ id }) => ({ status: "confirmed", message: "The vSwitch exists.", data: { id } }),
    remove: {
      call: (id) => ({
        operation: "robot.cancel_vswitch",
        args: { id: Number(id), cancellation_date: "now" },
      }),
      async drift(context, id, args) {
        const now = await readVSwitch(context, { id: Number(id) });
        if (now.server.length + now.subnet.length + now.cloud_network.length > 0)
          return "The vSwitch is in use.";
        const isSame = now.name === args.name && now.vlan === args.vlan && !now.cancelled;
        return isSame ? undefined : "The vSwitch has been changed or cancelled.";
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
    read: readVSwitch,
    busy: ({ server }) => server.some(({ status }) => isInProcess(status)),
    failure: (now, before) =>
      failureOf(
        membersWith(now, "failed").filter((number) => !membersWith(before, "failed").includes(number)),
      ),
    propose(before, args, context) {
      // Robot wants both, even if one stays.
      const after = { name: args.name ?? before.name, vlan: args.vlan ?? before.vlan };
      const moves = after.vlan !== before.vlan;
      return {
        title: `set the vSwitch ${before.name} (${args.id}) to the name ${after.name} and VLAN ${after.vlan}`,
        after,
        form: after,
        interrupts: moves,
        dangers: moves ? ["Its servers lose this network until they are set up for the new VLAN."] : [],
        affects: moves ? refsOf(context, membersWith(before)) : [],
      };
    },
    restore: ({ id, name, vlan }) => [{ operation: "robot.update_vswitch", args: { id, name, vlan } }],
  }),
  defineEdit({
    id: "robot.cancel_vswitch",
    summary: "Cancel a vSwitch, on a date or at once",
    keywords: `delete remove ${KEYWORDS}`,
    method: "DELETE",
    path: PATH,
    effect: "destructive",
    args: byId.extend({ cancellation_date: cancellationDate }),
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
    failure: (now, _, { server }) => failureOf(server.filter((number) => now[fieldOf(number)] === "failed")),
    propose: async (before, args, context) => ({
      title: `attach ${await nameServers(context, args)} to the vSwitch ${before.name} (${args.id})`,
      ...proposeMembers("ready", before, args, context),
    }),
    restore(before, { id, server }) {
      const added = server.filter((number) => before[fieldOf(number)] === ABSENT);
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
      title: `detach ${await nameServers(context, args)} from the vSwitch ${before.name} (${args.id})`,
      ...proposeMembers(ABSENT, before, args, context),
      target: args.server.length === 1 ? refsOf(context, args.server)[0] : undefined,
      interrupts: true,
      removal: "These servers lose the private network.",
    }),
    restore: (before, args) =>
      memberCalls("robot.add_vswitch_servers", args.id, serversNot(ABSENT, before, args)),
  }),
];
