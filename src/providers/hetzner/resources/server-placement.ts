import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { baseRow, idList, idOf, linksTo, type ResourceType } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import { readName } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { clearedBy, suggest } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeDnsPointer, update } from "../builders/shared.ts";
import { familyReads } from "../reads.ts";
import { networks } from "./network-rows.ts";
import { type Server, servers } from "./server-row.ts";
import { unlessServerIs } from "./server-state.ts";

const shape = baseRow.extend({ type: z.string(), servers: idList });

export const placementGroups: ResourceType<z.output<typeof shape>> = {
  kind: "placement_group",
  noun: "placement group",
  plural: "placement_groups",
  shape,
  describe: (row) => ({ links: linksTo("server", row.servers), details: { type: row.type } }),
};

const LEAVE_GROUP = "remove_server_from_placement_group";

const network = { set: { network: idOf("network") } };
const ipList = z.array(z.string()).default([]);

function membership(row: Server, args: JsonObject) {
  return row.private_net.find((each) => String(each.network) === args.network);
}

function networkView(row: Server, args: JsonObject): JsonObject {
  const member = membership(row, args);
  return { attached: member !== undefined, ip: member?.ip, alias_ips: member?.alias_ips.toSorted() };
}

const groupView = (row: Server) => ({
  placement_group: row.placement_group ? String(row.placement_group.id) : null,
});

/** Where a server sits: its networks, its reverse DNS and its placement group. */
export const serverPlacementOperations = [
  changeDnsPointer(servers, ({ public_net: { ipv4, ipv6 } }) => [
    ...(ipv4 ? [ipv4] : []),
    ...(ipv6?.dns_ptr ?? []),
  ]),
  edit(servers, {
    route: "attach_server_to_network",
    summary: "Connect a server to a private network",
    keywords: "join vpc lan",
    args: network,
    view: networkView,
    plan: async (_, { network, ip, alias_ips }, context) => ({
      title: `attach % to the ${await readName(context, networks, network)}`,
      wanted: { attached: true, ip, alias_ips: alias_ips && ipList.parse(alias_ips).toSorted() },
      inverse: [["detach_server_from_network", { network }]],
    }),
  }),
  edit(servers, {
    route: "detach_server_from_network",
    summary: "Disconnect a server from a private network",
    keywords: "leave",
    args: network,
    view: networkView,
    async plan(row, args, context) {
      const { ip, alias_ips } = membership(row, args) ?? {};
      return {
        title: `detach % from the ${await readName(context, networks, args.network)}`,
        wanted: { attached: false },
        interrupts: true,
        inverse: [["attach_server_to_network", { network: args.network, ip, alias_ips }]],
      };
    },
  }),
  edit(servers, {
    route: "change_server_alias_ips",
    summary: "Replace a server's extra addresses in a private network",
    args: network,
    view: networkView,
    plan(row, args) {
      const before = membership(row, args)?.alias_ips ?? [];
      const after = ipList.parse(args.alias_ips);
      const dropped = before.filter((ip) => !after.includes(ip));
      return {
        title: `set the alias IPs of % to [${after.join(", ")}]`,
        wanted: { alias_ips: after.toSorted() },
        interrupts: dropped.length > 0,
        dangers: dropped.length > 0 ? [`Takes ${dropped.join(", ")} away from the server.`] : [],
        inverse: [["change_server_alias_ips", { network: args.network, alias_ips: before }]],
      };
    },
  }),
  edit(servers, {
    route: "add_server_to_placement_group",
    summary: "Put a stopped server in a placement group",
    args: { set: { placement_group: idOf(placementGroups.kind) } },
    view: groupView,
    plan: async (row, { placement_group }, context, id) => ({
      title: `add % to the ${await readName(context, placementGroups, placement_group)}`,
      obstacle: row.placement_group
        ? clearedBy(context, servers, { id, row }, "is in another group", [LEAVE_GROUP])
        : unlessServerIs("off", row, context),
      wanted: { placement_group },
      inverse: [[LEAVE_GROUP]],
    }),
  }),
  edit(servers, {
    route: "remove_server_from_placement_group",
    summary: "Take a server out of its placement group",
    view: groupView,
    plan: (row) => ({
      title: "remove % from its placement group",
      wanted: { placement_group: null },
      inverse: [["add_server_to_placement_group", groupView(row)]],
      irreversible: row.status === "off" ? undefined : "Only a stopped server can join a group again.",
    }),
  }),

  ...familyReads(placementGroups, "placement groups and their servers", "spread anti-affinity"),
  create(placementGroups, {
    route: "create_placement_group",
    summary: "Create a group whose servers run on different hosts",
    keywords: "spread anti-affinity",
    plan: ({ name }) => ({ title: `create placement group "${name}"` }),
    contents: (row) => row.servers,
  }),
  update(placementGroups, { summary: "Rename a placement group or replace its labels" }),
  remove(placementGroups, {
    summary: "Delete an empty placement group",
    danger: "Deletes the placement group.",
    assess: (row, context) => ({
      obstacle:
        row.servers.length > 0
          ? {
              message: `Hetzner deletes only an empty group. First take its servers out with hetzner.${LEAVE_GROUP}.`,
              next: row.servers.map((id) => suggest(context, servers, String(id), [LEAVE_GROUP])),
            }
          : undefined,
    }),
  }),
];
