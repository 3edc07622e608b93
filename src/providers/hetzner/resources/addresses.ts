import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { locationName, quote } from "../api/price-list.ts";
import { idOf, linksTo, namedRow, type ResourceType, readRow } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import type { Assessment, Inverse } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { clearedBy, ifProtected, suggest } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeDnsPointer, changeProtection, update } from "../builders/shared.ts";
import { familyReads } from "../reads.ts";
import {
  ADDRESS_COLUMNS,
  addressRow,
  holderOf,
  ifAssigned,
  type PrimaryIp,
  primaryIps,
} from "./primary-ip-row.ts";
import { type Server, servers } from "./server-row.ts";
import { serverName, unlessServerIs } from "./server-state.ts";

const floating = addressRow.extend({ server: z.int().nullish(), home_location: namedRow });

export const floatingIps: ResourceType<z.output<typeof floating>> = {
  kind: "floating_ip",
  noun: "floating IP",
  plural: "floating_ips",
  shape: floating,
  columns: ADDRESS_COLUMNS,
  describe: (row) => ({
    status: row.server ? "assigned" : "unassigned",
    addresses: [row.ip],
    links: linksTo("server", [row.server]),
    details: { type: row.type, location: row.home_location.name },
  }),
};

const GIVEN_UP = "Gives the address up. Hetzner may hand it to someone else.";
const text = (id: number | null | undefined) => id?.toString() ?? null;

const AUTO_DELETE = "The address would be given up when what holds it is deleted.";

const serverIn = (context: Context, id: unknown) => (id ? readRow(context, servers, String(id)) : undefined);

/** An address is priced where it is created, or where its server is. */
async function planAddress(
  resourceType: ResourceType,
  args: JsonObject,
  place: unknown,
  server: Server | undefined,
  context: Context,
) {
  const location = server ? server.location.name : await locationName(context, place);
  const category = resourceType === floatingIps ? "floating_ip" : "primary_ip";
  const parts = [
    args.name && `"${args.name}"`,
    location && `in ${location}`,
    server && `for ${serverName(server)}`,
  ];
  return {
    title: [`create ${args.type} ${resourceType.noun}`, ...parts.filter(Boolean)].join(" "),
    price: await quote(context, (list) => [list.line(category, String(args.type), location)]),
  };
}

/** Of giving a server a primary IP, new or not. */
function assessAssignment(server: Server, version: unknown, context: Context): Assessment {
  const { ipv4, ipv6, firewalls } = server.public_net;
  const present = version === "ipv4" ? ipv4 : ipv6;
  const isUnguarded = !ipv4 && !ipv6 && firewalls.length === 0;
  const taken = present && {
    message: `The ${serverName(server)} already has ${present.ip}. First take that off with hetzner.unassign_primary_ip.`,
    next: present.id
      ? [suggest(context, primaryIps, String(present.id), ["unassign_primary_ip"])]
      : undefined,
  };
  return {
    obstacle: unlessServerIs("off", server, context) ?? taken ?? undefined,
    dangers: isUnguarded
      ? ["The server has been private and has no firewall, so all its ports become public."]
      : [],
  };
}

function holderView(row: PrimaryIp): JsonObject {
  const holder = holderOf(row);
  return { server: null, load_balancer: null, ...(holder && { [holder.kind]: holder.id }) };
}

function backTo(server: number | null | undefined): Inverse {
  return server ? ["assign_floating_ip", { server: text(server) }] : ["unassign_floating_ip"];
}

export const addressOperations = [
  ...familyReads(floatingIps, "floating IPs and the servers that hold them", "address failover"),
  create(floatingIps, {
    route: "create_floating_ip",
    summary: "Order an address that can move between servers",
    keywords: "failover elastic",
    billed: true,
    args: { set: { server: idOf("server").optional() } },
    plan: async (args, context) =>
      planAddress(floatingIps, args, args.home_location, await serverIn(context, args.server), context),
    isOurs: (row, args) => args.name !== undefined || row.type === args.type,
    contents: ({ server }) => server,
    release: ({ server }) => (server ? ["unassign_floating_ip"] : undefined),
  }),
  update(floatingIps, { summary: "Rename or describe a floating IP, or replace its labels" }),
  remove(floatingIps, {
    summary: "Give up an unassigned floating IP",
    keywords: "release",
    danger: GIVEN_UP,
    assess(row, context, id) {
      if (!row.server) return {};
      const state = `is assigned to ${context.ref(servers.kind, String(row.server))}`;
      return { obstacle: clearedBy(context, floatingIps, { id, row }, state, ["unassign_floating_ip"]) };
    },
  }),
  changeProtection(floatingIps),
  changeDnsPointer(floatingIps, (row) => row.dns_ptr ?? []),
  edit(floatingIps, {
    route: "assign_floating_ip",
    summary: "Route a floating IP to a server",
    keywords: "move switch failover",
    args: { set: { server: idOf("server") } },
    view: (row) => ({ server: text(row.server) }),
    async plan(row, { server }, context) {
      const next = await readRow(context, servers, String(server));
      const goesDark = Boolean(row.server) && next.status !== "running";
      return {
        title: `route % to the ${serverName(next)}`,
        wanted: { server },
        interrupts: Boolean(row.server),
        dangers: goesDark ? [`That server is ${next.status}, so nothing will answer on the address.`] : [],
        warnings: ["The server must have the address configured on its own interface."],
        inverse: [backTo(row.server)],
      };
    },
  }),
  edit(floatingIps, {
    route: "unassign_floating_ip",
    summary: "Stop routing a floating IP to its server",
    view: (row) => ({ server: text(row.server) }),
    plan: (row) => ({
      title: "unassign %",
      wanted: { server: null },
      interrupts: true,
      inverse: [backTo(row.server)],
    }),
  }),

  ...familyReads(
    primaryIps,
    "primary IPs and the servers or load balancers that hold them",
    "public address ipv4 ipv6",
  ),
  create(primaryIps, {
    route: "create_primary_ip",
    summary: "Order a public address for a server's own interface",
    keywords: "reserve static ipv4 ipv6",
    billed: true,
    args: { set: { assignee_id: idOf("server").optional() } },
    async plan(args, context) {
      const server = await serverIn(context, args.assignee_id);
      const { obstacle, dangers = [] } = server ? assessAssignment(server, args.type, context) : {};
      return {
        ...(await planAddress(primaryIps, args, args.location, server, context)),
        body: server && { assignee_type: "server" },
        obstacle,
        dangers: [...dangers, ...(args.auto_delete ? [AUTO_DELETE] : [])],
      };
    },
    contents: ({ assignee_id }) => assignee_id,
    release: ({ assignee_id }) => (assignee_id ? ["unassign_primary_ip"] : undefined),
  }),
  update(primaryIps, {
    summary: "Rename or label a primary IP, or say whether it is deleted with its server",
    keywords: "keep auto delete",
    assess(row, args, context) {
      if (!args.auto_delete || row.auto_delete) return {};
      return {
        dangers: [AUTO_DELETE],
        obstacle: ifProtected(context, primaryIps, { id: String(row.id), row }),
      };
    },
  }),
  remove(primaryIps, {
    summary: "Give up an unassigned primary IP",
    keywords: "release",
    danger: GIVEN_UP,
    assess: (row, context) => ({ obstacle: ifAssigned(row, context) }),
  }),
  changeProtection(primaryIps),
  changeDnsPointer(primaryIps, (row) => row.dns_ptr ?? []),
  edit(primaryIps, {
    route: "assign_primary_ip",
    summary: "Give a primary IP to a stopped server",
    args: { set: { assignee_id: idOf("server"), assignee_type: z.literal("server").default("server") } },
    view: holderView,
    async plan(row, { assignee_id }, context) {
      const server = await readRow(context, servers, String(assignee_id));
      const { obstacle, dangers } = assessAssignment(server, row.type, context);
      return {
        title: `assign % to the ${serverName(server)}`,
        wanted: { server: assignee_id },
        obstacle: ifAssigned(row, context) ?? obstacle,
        dangers,
        inverse: [["unassign_primary_ip"]],
      };
    },
  }),
  edit(primaryIps, {
    route: "unassign_primary_ip",
    summary: "Take a primary IP off a stopped server",
    view: holderView,
    async plan(row, _, context) {
      const holder = holderOf(row);
      const server = await serverIn(context, holder?.kind === servers.kind && holder.id);
      return {
        title: server ? `take % off the ${serverName(server)}` : "unassign %",
        wanted: { server: null, load_balancer: null },
        interrupts: true,
        obstacle: server ? unlessServerIs("off", server, context) : ifAssigned(row, context),
        inverse: [["assign_primary_ip", { assignee_id: text(row.assignee_id) }]],
      };
    },
  }),
];
