import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import { quotePrice, resolveLocationName } from "../api/price-list.ts";
import { idArgument, linksTo, namedRow, type ResourceType, readRow } from "../api/resource-type.ts";
import { changeDnsPointer, changeProtection, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { blockIfProtected, blockUntil, suggestCall } from "../builders/obstacles.ts";
import { standardReads } from "../builders/read.ts";
import { type RelativeCall, relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import {
  ADDRESS_COLUMNS,
  addressRow,
  assigneeOf,
  blockIfAssigned,
  type PrimaryIp,
  primaryIps,
} from "./primary-ip-row.ts";
import { type Server, servers } from "./server-row.ts";
import { blockUnlessServerIs, serverName } from "./server-state.ts";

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

const RELEASE_DANGER = "Releases the address. Hetzner may hand it to someone else.";
const idText = (id: number | null | undefined) => id?.toString() ?? null;

const AUTO_DELETE_DANGER = "The address would be released when its server or load balancer is deleted.";

const readServerIfAny = (context: Context, id: string | undefined) =>
  id ? readRow(context, servers, id) : undefined;

/** An address is priced where it is created, or where its server is. */
async function proposeAddress(
  resourceType: ResourceType,
  args: ArgsOf<"create_floating_ip" | "create_primary_ip">,
  place: string | number | undefined,
  server: Server | undefined,
  context: Context,
) {
  const location = server ? server.location.name : await resolveLocationName(context, place);
  const category = resourceType === floatingIps ? "floating_ip" : "primary_ip";
  const parts = [
    args.name && `"${args.name}"`,
    location && `in ${location}`,
    server && `for ${serverName(server)}`,
  ];
  return {
    title: [`create ${args.type} ${resourceType.noun}`, ...parts.filter(Boolean)].join(" "),
    price: await quotePrice(context, (list) => [list.line(category, args.type, location)]),
  };
}

/** Assesses assigning a new or existing primary IP to a server. */
function assessAssignment(server: Server, version: string, context: Context): Assessment {
  const { ipv4, ipv6, firewalls } = server.public_net;
  const present = version === "ipv4" ? ipv4 : ipv6;
  const becomesExposed = !ipv4 && !ipv6 && firewalls.length === 0;
  const occupied = present && {
    message: `The ${serverName(server)} already has ${present.ip}. First unassign that address with hetzner.unassign_primary_ip.`,
    next: present.id
      ? [suggestCall(context, primaryIps, String(present.id), relativeCall("unassign_primary_ip"))]
      : undefined,
  };
  return {
    obstacle: blockUnlessServerIs("off", server, context) ?? occupied ?? undefined,
    dangers: becomesExposed
      ? ["The server has been private and has no firewall, so all its ports become public."]
      : [],
  };
}

function assigneeView(row: PrimaryIp): JsonObject {
  const assignee = assigneeOf(row);
  return { server: null, load_balancer: null, ...(assignee && { [assignee.kind]: assignee.id }) };
}

function routeBackTo(server: number | null | undefined): RelativeCall {
  return server
    ? relativeCall("assign_floating_ip", { server: String(server) })
    : relativeCall("unassign_floating_ip");
}

export const addressOperations = [
  ...standardReads(floatingIps, "floating IPs and the servers that hold them", "address failover"),
  create(floatingIps, {
    route: "create_floating_ip",
    summary: "Order an address that can move between servers",
    keywords: "failover elastic",
    billed: true,
    args: { set: { server: idArgument("server").optional() } },
    propose: async (args, context) =>
      proposeAddress(
        floatingIps,
        args,
        args.home_location,
        await readServerIfAny(context, args.server),
        context,
      ),
    matches: (row, args) => args.name !== undefined || row.type === args.type,
    contents: ({ server }) => server,
    detach: ({ server }) => (server ? relativeCall("unassign_floating_ip") : undefined),
  }),
  update(floatingIps, {
    route: "update_floating_ip",
    summary: "Rename or describe a floating IP, or replace its labels",
  }),
  remove(floatingIps, {
    route: "delete_floating_ip",
    summary: "Give up an unassigned floating IP",
    keywords: "release",
    danger: RELEASE_DANGER,
    assess(row, context, id) {
      if (!row.server) return {};
      const state = `is assigned to ${context.ref(servers.kind, String(row.server))}`;
      return {
        obstacle: blockUntil(context, floatingIps, { id, row }, state, relativeCall("unassign_floating_ip")),
      };
    },
  }),
  changeProtection(floatingIps, "change_floating_ip_protection"),
  changeDnsPointer(floatingIps, "change_floating_ip_dns_ptr", (row) => row.dns_ptr ?? []),
  edit(floatingIps, {
    route: "assign_floating_ip",
    summary: "Route a floating IP to a server",
    keywords: "move switch failover",
    args: { set: { server: idArgument("server") } },
    view: (row) => ({ server: idText(row.server) }),
    async propose(row, { server }, context) {
      const next = await readRow(context, servers, server);
      const stopsAnswering = Boolean(row.server) && next.status !== "running";
      return {
        title: `route % to the ${serverName(next)}`,
        wanted: { server },
        interrupts: Boolean(row.server),
        dangers: stopsAnswering
          ? [`That server is ${next.status}, so nothing will answer on the address.`]
          : [],
        warnings: ["The server must have the address configured on its own interface."],
        inverse: [routeBackTo(row.server)],
      };
    },
  }),
  edit(floatingIps, {
    route: "unassign_floating_ip",
    summary: "Stop routing a floating IP to its server",
    view: (row) => ({ server: idText(row.server) }),
    propose: (row) => ({
      title: "unassign %",
      wanted: { server: null },
      interrupts: true,
      inverse: [routeBackTo(row.server)],
    }),
  }),

  ...standardReads(
    primaryIps,
    "primary IPs and the servers or load balancers that hold them",
    "public address ipv4 ipv6",
  ),
  create(primaryIps, {
    route: "create_primary_ip",
    summary: "Order a public address for a server's own interface",
    keywords: "reserve static ipv4 ipv6",
    billed: true,
    args: { set: { assignee_id: idArgument("server").optional() } },
    async propose(args, context) {
      const server = await readServerIfAny(context, args.assignee_id);
      const { obstacle, dangers = [] } = server ? assessAssignment(server, args.type, context) : {};
      return {
        ...(await proposeAddress(primaryIps, args, args.location, server, context)),
        body: server && { assignee_type: "server" },
        obstacle,
        dangers: [...dangers, ...(args.auto_delete ? [AUTO_DELETE_DANGER] : [])],
      };
    },
    contents: ({ assignee_id }) => assignee_id,
    detach: ({ assignee_id }) => (assignee_id ? relativeCall("unassign_primary_ip") : undefined),
  }),
  update(primaryIps, {
    route: "update_primary_ip",
    summary: "Rename or label a primary IP, or say whether it is deleted with its server",
    keywords: "keep auto delete",
    assess(row, args, context) {
      if (!args.auto_delete || row.auto_delete) return {};
      return {
        dangers: [AUTO_DELETE_DANGER],
        obstacle: blockIfProtected(context, primaryIps, { id: String(row.id), row }),
      };
    },
  }),
  remove(primaryIps, {
    route: "delete_primary_ip",
    summary: "Give up an unassigned primary IP",
    keywords: "release",
    danger: RELEASE_DANGER,
    assess: (row, context) => ({ obstacle: blockIfAssigned(row, context) }),
  }),
  changeProtection(primaryIps, "change_primary_ip_protection"),
  changeDnsPointer(primaryIps, "change_primary_ip_dns_ptr", (row) => row.dns_ptr ?? []),
  edit(primaryIps, {
    route: "assign_primary_ip",
    summary: "Give a primary IP to a stopped server",
    args: {
      set: { assignee_id: idArgument("server"), assignee_type: z.literal("server").default("server") },
    },
    view: assigneeView,
    async propose(row, { assignee_id }, context) {
      const server = await readRow(context, servers, assignee_id);
      const { obstacle, dangers } = assessAssignment(server, row.type, context);
      return {
        title: `assign % to the ${serverName(server)}`,
        wanted: { server: assignee_id },
        obstacle: blockIfAssigned(row, context) ?? obstacle,
        dangers,
        inverse: [relativeCall("unassign_primary_ip")],
      };
    },
  }),
  edit(primaryIps, {
    route: "unassign_primary_ip",
    summary: "Take a primary IP off a stopped server",
    view: assigneeView,
    async propose(row, _, context) {
      const assignee = assigneeOf(row);
      const server = await readServerIfAny(
        context,
        assignee?.kind === servers.kind ? assignee.id : undefined,
      );
      return {
        title: server ? `take % off the ${serverName(server)}` : "unassign %",
        wanted: { server: null, load_balancer: null },
        interrupts: true,
        obstacle: server ? blockUnlessServerIs("off", server, context) : blockIfAssigned(row, context),
        inverse: assignee ? [relativeCall("assign_primary_ip", { assignee_id: assignee.id })] : [],
      };
    },
  }),
];
