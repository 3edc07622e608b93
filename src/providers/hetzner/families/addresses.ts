import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import type { Fields } from "../../../core/result.ts";
import { baseRow, type Family, idOf, linksTo, namedRow, readRow } from "../api/family.ts";
import { locationName, quote } from "../api/price-list.ts";
import { familyReads } from "../reads.ts";
import { create } from "../writes/create.ts";
import type { Inverse } from "../writes/definition.ts";
import { edit } from "../writes/edit.ts";
import { remove } from "../writes/remove.ts";
import { changeDnsPointer, changeProtection, pointers, update } from "../writes/shared.ts";
import { servers } from "./server-row.ts";

const address = baseRow.extend({ ip: z.string(), type: z.string(), dns_ptr: pointers.nullish() });
const floating = address.extend({ server: z.int().nullish(), home_location: namedRow });
const primary = address.extend({
  assignee_id: z.int().nullish(),
  assignee_type: z.string().nullish(),
  auto_delete: z.boolean(),
  location: namedRow,
});

const columns = ["name", "status", "addresses", "location"];

export const floatingIps: Family<z.output<typeof floating>> = {
  kind: "floating_ip",
  noun: "floating IP",
  plural: "floating_ips",
  shape: floating,
  columns,
  describe: (row) => ({
    status: row.server ? "assigned" : "unassigned",
    addresses: [row.ip],
    links: linksTo("server", [row.server]),
    details: { type: row.type, location: row.home_location.name },
  }),
};

export const primaryIps: Family<z.output<typeof primary>> = {
  kind: "primary_ip",
  noun: "primary IP",
  plural: "primary_ips",
  shape: primary,
  columns,
  describe: (row) => ({
    status: row.assignee_id ? "assigned" : "unassigned",
    addresses: [row.ip],
    links: linksTo(row.assignee_type ?? "server", [row.assignee_id]),
    details: { type: row.type, location: row.location.name, auto_delete: row.auto_delete },
  }),
};

const GIVEN_UP = "Gives the address up. Hetzner may hand it to someone else.";
const text = (id: number | null | undefined) => id?.toString() ?? null;

/** An address is priced where it is created, or where its server is. */
async function planAddress(family: Family, args: Fields, place: unknown, server: unknown, context: Context) {
  const location = server
    ? (await readRow(context, servers, String(server))).location.name
    : await locationName(context, place);
  const category = family === floatingIps ? "floating_ip" : "primary_ip";
  return {
    body: args.assignee_id ? { assignee_type: "server" } : undefined,
    title: `create ${args.type} ${family.noun}${args.name ? ` "${args.name}"` : ""}${location ? ` in ${location}` : ""}`,
    price: await quote(context, (list) => [list.line(category, String(args.type), location)]),
  };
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
    plan: (args, context) => planAddress(floatingIps, args, args.home_location, args.server, context),
    isOurs: (row, args) => args.name !== undefined || row.type === args.type,
    contents: ({ server }) => server,
    release: ({ server }) => (server ? ["unassign_floating_ip"] : undefined),
  }),
  update(floatingIps, { summary: "Rename or describe a floating IP, or replace its labels" }),
  remove(floatingIps, {
    summary: "Give up an unassigned floating IP",
    keywords: "release",
    danger: GIVEN_UP,
  }),
  changeProtection(floatingIps),
  changeDnsPointer(floatingIps, (row) => row.dns_ptr ?? []),
  edit(floatingIps, {
    route: "assign_floating_ip",
    summary: "Route a floating IP to a server",
    keywords: "move switch failover",
    args: { set: { server: idOf("server") } },
    view: (row) => ({ server: text(row.server) }),
    plan: (row, { server }) => ({
      title: `route % to the server ${server}`,
      wanted: { server },
      interrupts: Boolean(row.server),
      warnings: ["The server must have the address configured on its own interface."],
      inverse: [backTo(row.server)],
    }),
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

  ...familyReads(primaryIps, "primary IPs and the servers that hold them", "public address ipv4 ipv6"),
  create(primaryIps, {
    route: "create_primary_ip",
    summary: "Order a public address for a server's own interface",
    keywords: "reserve static ipv4 ipv6",
    billed: true,
    args: { set: { assignee_id: idOf("server").optional() } },
    plan: (args, context) => planAddress(primaryIps, args, args.location, args.assignee_id, context),
    contents: ({ assignee_id }) => assignee_id,
    release: ({ assignee_id }) => (assignee_id ? ["unassign_primary_ip"] : undefined),
  }),
  update(primaryIps, {
    summary: "Rename or label a primary IP, or say whether it is deleted with its server",
    keywords: "keep auto delete",
    assess: (row, args) => ({
      dangers:
        args.auto_delete && !row.auto_delete
          ? ["The address would be given up when its server is deleted."]
          : [],
    }),
  }),
  remove(primaryIps, { summary: "Give up an unassigned primary IP", keywords: "release", danger: GIVEN_UP }),
  changeProtection(primaryIps),
  changeDnsPointer(primaryIps, (row) => row.dns_ptr ?? []),
  edit(primaryIps, {
    route: "assign_primary_ip",
    summary: "Give a primary IP to a stopped server",
    args: { set: { assignee_id: idOf("server"), assignee_type: z.literal("server").default("server") } },
    view: (row) => ({ server: text(row.assignee_id) }),
    plan: (_, { assignee_id: server }) => ({
      title: `assign % to the server ${server}`,
      wanted: { server },
      inverse: [["unassign_primary_ip"]],
    }),
  }),
  edit(primaryIps, {
    route: "unassign_primary_ip",
    summary: "Take a primary IP off a stopped server",
    view: (row) => ({ server: text(row.assignee_id) }),
    plan: (row) => ({
      title: "unassign %",
      wanted: { server: null },
      interrupts: true,
      inverse: [["assign_primary_ip", { assignee_id: text(row.assignee_id) }]],
    }),
  }),
];
