import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { readDisplayName } from "../api/display-names.ts";
import { baseRow, idArgument, idList, linksTo, type ResourceType } from "../api/resource-type.ts";
import { changeDnsPointer, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { blockUntil, suggestCall } from "../builders/obstacles.ts";
import { standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { networks } from "./network-rows.ts";
import { type Server, servers } from "./server-row.ts";
import { blockUnlessServerIs } from "./server-state.ts";

const shape = baseRow.extend({ type: z.string(), servers: idList });

export const placementGroups: ResourceType<z.output<typeof shape>> = {
  kind: "placement_group",
  noun: "placement group",
  plural: "placement_groups",
  shape,
  describe: (row) => ({ links: linksTo("server", row.servers), details: { type: row.type } }),
};

const LEAVE_GROUP = "remove_server_from_placement_group";

const network = { set: { network: idArgument("network") } };

function findMembership(row: Server, args: { network: string }) {
  return row.private_net.find((each) => String(each.network) === args.network);
}

function networkView(row: Server, args: { network: string }): JsonObject {
  const member = findMembership(row, args);
  return { attached: member !== undefined, ip: member?.ip, alias_ips: member?.alias_ips.toSorted() };
}

const groupView = (row: Server) => ({
  placement_group: row.placement_group ? String(row.placement_group.id) : null,
});

/** Operations on a server's networks, reverse DNS and placement group. */
export const serverPlacementOperations = [
  changeDnsPointer(servers, "change_server_dns_ptr", ({ public_net: { ipv4, ipv6 } }) => [
    ...(ipv4 ? [ipv4] : []),
    ...(ipv6?.dns_ptr ?? []),
  ]),
  edit(servers, {
    route: "attach_server_to_network",
    summary: "Connect a server to a private network",
    keywords: "join vpc lan",
    args: network,
    view: networkView,
    propose: async (_, { network, ip, alias_ips }, context) => ({
      title: `attach % to the ${await readDisplayName(context, networks, network)}`,
      wanted: { attached: true, ip, alias_ips: alias_ips?.toSorted() },
      inverse: [relativeCall("detach_server_from_network", { network })],
    }),
  }),
  edit(servers, {
    route: "detach_server_from_network",
    summary: "Disconnect a server from a private network",
    keywords: "leave",
    args: network,
    view: networkView,
    async propose(row, args, context) {
      const { ip, alias_ips } = findMembership(row, args) ?? {};
      return {
        title: `detach % from the ${await readDisplayName(context, networks, args.network)}`,
        wanted: { attached: false },
        interrupts: true,
        inverse: [relativeCall("attach_server_to_network", { network: args.network, ip, alias_ips })],
      };
    },
  }),
  edit(servers, {
    route: "change_server_alias_ips",
    summary: "Replace a server's extra addresses in a private network",
    args: network,
    view: networkView,
    propose(row, args) {
      const before = findMembership(row, args)?.alias_ips ?? [];
      const after = args.alias_ips;
      const dropped = before.filter((ip) => !after.includes(ip));
      return {
        title: `set the alias IPs of % to [${after.join(", ")}]`,
        wanted: { alias_ips: after.toSorted() },
        interrupts: dropped.length > 0,
        dangers: dropped.length > 0 ? [`Takes ${dropped.join(", ")} away from the server.`] : [],
        inverse: [relativeCall("change_server_alias_ips", { network: args.network, alias_ips: before })],
      };
    },
  }),
  edit(servers, {
    route: "add_server_to_placement_group",
    summary: "Put a stopped server in a placement group",
    args: { set: { placement_group: idArgument(placementGroups.kind) } },
    view: groupView,
    propose: async (row, { placement_group }, context, id) => ({
      title: `add % to the ${await readDisplayName(context, placementGroups, placement_group)}`,
      obstacle: row.placement_group
        ? blockUntil(context, servers, { id, row }, "is in another group", relativeCall(LEAVE_GROUP))
        : blockUnlessServerIs("off", row, context),
      wanted: { placement_group },
      inverse: [relativeCall(LEAVE_GROUP)],
    }),
  }),
  edit(servers, {
    route: "remove_server_from_placement_group",
    summary: "Take a server out of its placement group",
    view: groupView,
    propose: (row) => ({
      title: "remove % from its placement group",
      wanted: { placement_group: null },
      inverse: row.placement_group
        ? [relativeCall("add_server_to_placement_group", { placement_group: String(row.placement_group.id) })]
        : [],
      irreversible: row.status === "off" ? undefined : "Only a stopped server can join a group again.",
    }),
  }),

  ...standardReads(placementGroups, "placement groups and their servers", "spread anti-affinity"),
  create(placementGroups, {
    route: "create_placement_group",
    summary: "Create a group whose servers run on different hosts",
    keywords: "spread anti-affinity",
    propose: ({ name }) => ({ title: `create placement group "${name}"` }),
    contents: (row) => row.servers,
  }),
  update(placementGroups, {
    route: "update_placement_group",
    summary: "Rename a placement group or replace its labels",
  }),
  remove(placementGroups, {
    route: "delete_placement_group",
    summary: "Delete an empty placement group",
    danger: "Deletes the placement group.",
    assess: (row, context) => ({
      obstacle:
        row.servers.length > 0
          ? {
              message: `Hetzner deletes only an empty group. First take its servers out with hetzner.${LEAVE_GROUP}.`,
              next: row.servers.map((id) =>
                suggestCall(context, servers, String(id), relativeCall(LEAVE_GROUP)),
              ),
            }
          : undefined,
    }),
  }),
];
