import ipaddr from "ipaddr.js";
import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { listRows } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { suggest } from "../builders/obstacles.ts";
import { remove } from "../builders/remove.ts";
import { changeProtection, update } from "../builders/shared.ts";
import { familyReads, read } from "../reads.ts";
import { loadBalancers, type Network, networks } from "./network-rows.ts";
import { servers } from "./server-row.ts";

function routeView({ routes }: Network, { destination, gateway }: JsonObject): JsonObject {
  return { has_route: routes.some((each) => each.destination === destination && each.gateway === gateway) };
}

/** `server` is an old name for `cloud`, which Hetzner takes only until 2027-04-15. */
const subnetType = (type: unknown) => (type === "server" ? "cloud" : type);
const initialSubnets = z.array(z.looseObject({ type: z.string().transform(subnetType) })).optional();

async function ifOccupied(context: Context, network: string, range: string): Promise<Obstacle | undefined> {
  const cidr = ipaddr.IPv4.parseCIDR(range);
  const [allServers, allBalancers] = await Promise.all([
    listRows(context, servers),
    listRows(context, loadBalancers),
  ]);
  const members = [
    ...allServers.map((held) => ({ ...held, resourceType: servers })),
    ...allBalancers.map((held) => ({ ...held, resourceType: loadBalancers })),
  ].filter(({ row }) =>
    row.private_net.some(
      (link) => String(link.network) === network && ipaddr.IPv4.parse(link.ip).match(cidr),
    ),
  );
  if (members.length === 0) return undefined;
  return {
    message: `Hetzner deletes only an empty subnet. First detach ${members.map(({ row }) => row.name).join(", ")}.`,
    next: members.map(({ id, resourceType }) =>
      suggest(context, resourceType, id, [`detach_${resourceType.kind}_from_network`, { network }]),
    ),
  };
}

export const networkOperations = [
  ...familyReads(networks, "private networks with subnets and routes", "vpc lan"),
  read("list_network_members", "List the servers and load balancers in a network, with their addresses", {
    keywords: "attached connected",
    of: networks,
  }),
  create(networks, {
    route: "create_network",
    summary: "Create a private network",
    keywords: "vpc lan internal",
    plan: ({ name, ip_range, subnets }) => ({
      title: `create network "${name}" (${ip_range})`,
      body: { subnets: initialSubnets.parse(subnets) },
    }),
    contents: (row) => [row.subnets, row.routes, row.servers, row.load_balancers],
  }),
  update(networks, { summary: "Rename or label a network, or share its routes with a vSwitch" }),
  remove(networks, {
    summary: "Delete a private network",
    danger: "Deletes the network and disconnects all its members.",
    assess: (row) => ({ interrupts: row.servers.length + row.load_balancers.length > 0 }),
  }),
  changeProtection(networks),
  edit(networks, {
    route: "change_network_ip_range",
    summary: "Widen a network's address range",
    keywords: "extend cidr",
    view: ({ ip_range }) => ({ ip_range }),
    plan: (_, { ip_range }) => ({
      title: `widen % to ${ip_range}`,
      wanted: { ip_range },
      irreversible: "A range cannot shrink.",
    }),
  }),
  edit(networks, {
    route: "add_network_route",
    summary: "Send a network's traffic for a range through a gateway",
    keywords: "nat static",
    view: routeView,
    plan: (_, { destination, gateway }) => ({
      title: `route ${destination} through ${gateway} in %`,
      wanted: { has_route: true },
      inverse: [["delete_network_route", { destination, gateway }]],
    }),
  }),
  edit(networks, {
    route: "delete_network_route",
    summary: "Delete a route of a private network",
    danger: "Traffic for that range no longer reaches its gateway.",
    removes: true,
    view: routeView,
    plan: (_, { destination, gateway }) => ({
      title: `delete the route of ${destination} through ${gateway} in %`,
      wanted: { has_route: false },
      inverse: [["add_network_route", { destination, gateway }]],
    }),
  }),
  edit(networks, {
    route: "add_network_subnet",
    summary: "Add a subnet to a private network",
    view: ({ subnets }, { ip_range }) => ({
      subnets: subnets.length,
      has_subnet: subnets.some((each) => each.ip_range === ip_range),
    }),
    plan({ subnets }, { ip_range, type }) {
      const body = { type: subnetType(type) };
      const title = `add the subnet ${ip_range ?? "that is free next"} to %`;
      if (ip_range)
        return {
          title,
          body,
          wanted: { has_subnet: true },
          inverse: [["delete_network_subnet", { ip_range }]],
        };
      return {
        title,
        body,
        wanted: { subnets: subnets.length + 1 },
        irreversible: "Hetzner chose its range. Delete it by that range.",
      };
    },
  }),
  edit(networks, {
    route: "delete_network_subnet",
    summary: "Delete an empty subnet of a private network",
    danger: "Deletes the subnet.",
    removes: true,
    view: ({ subnets }, { ip_range }) => ({ has_subnet: subnets.some((each) => each.ip_range === ip_range) }),
    async plan({ subnets }, { ip_range }, context, id) {
      const subnet = subnets.find((each) => each.ip_range === ip_range);
      const { type, network_zone, vswitch_id } = subnet ?? {};
      return {
        title: `delete the subnet ${ip_range} of %`,
        wanted: { has_subnet: false },
        obstacle: subnet && (await ifOccupied(context, id, subnet.ip_range)),
        inverse: [
          ["add_network_subnet", { type, ip_range, network_zone, vswitch_id: vswitch_id ?? undefined }],
        ],
      };
    },
  }),
];
