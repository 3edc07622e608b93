import type { Fields } from "../../../core/result.ts";
import { familyReads, read } from "../reads.ts";
import { create } from "../writes/create.ts";
import { edit } from "../writes/edit.ts";
import { remove } from "../writes/remove.ts";
import { changeProtection, update } from "../writes/shared.ts";
import { type Network, networks } from "./network-rows.ts";

function routeView({ routes }: Network, { destination, gateway }: Fields): Fields {
  return { has_route: routes.some((each) => each.destination === destination && each.gateway === gateway) };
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
    plan: ({ name, ip_range }) => ({ title: `create network "${name}" (${ip_range})` }),
    contents: (row) => [row.subnets, row.routes, row.servers, row.load_balancers],
  }),
  update(networks, { summary: "Rename or label a network, or share its routes with a vSwitch" }),
  remove(networks, {
    summary: "Delete a private network",
    danger: "Deletes the network and disconnects all its members.",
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
    plan({ subnets }, { ip_range }) {
      const title = `add the subnet ${ip_range ?? "that is free next"} to %`;
      if (ip_range)
        return { title, wanted: { has_subnet: true }, inverse: [["delete_network_subnet", { ip_range }]] };
      return {
        title,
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
    plan({ subnets }, { ip_range }) {
      const { type, network_zone, vswitch_id } = subnets.find((each) => each.ip_range === ip_range) ?? {};
      return {
        title: `delete the subnet ${ip_range} of %`,
        wanted: { has_subnet: false },
        inverse: [
          ["add_network_subnet", { type, ip_range, network_zone, vswitch_id: vswitch_id ?? undefined }],
        ],
      };
    },
  }),
];
