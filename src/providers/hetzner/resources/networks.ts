import ipaddr from "ipaddr.js";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import type { RowWithId } from "../api/resource-type.ts";
import { listRows } from "../api/resource-type.ts";
import { changeProtection, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import { edit } from "../builders/edit.ts";
import { suggestCall } from "../builders/obstacles.ts";
import { read, standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import type { LoadBalancer } from "./network-rows.ts";
import { loadBalancers, type Network, networks } from "./network-rows.ts";
import type { Server } from "./server-row.ts";
import { servers } from "./server-row.ts";

function routeView({ routes }: Network, { destination, gateway }: ArgsOf<"add_network_route">): JsonObject {
  return { has_route: routes.some((each) => each.destination === destination && each.gateway === gateway) };
}

/** `server` is an old name for `cloud`, which Hetzner takes only until 2027-04-15. */
const subnetType = (type: string) => (type === "server" ? "cloud" : type);

async function blockIfOccupied(
  context: Context,
  network: string,
  range: string,
): Promise<Obstacle | undefined> {
  const cidr = ipaddr.IPv4.parseCIDR(range);
  const isInside = ({ row }: RowWithId<Server | LoadBalancer>) =>
    row.private_net.some(
      (link) => String(link.network) === network && ipaddr.IPv4.parse(link.ip).match(cidr),
    );
  const [allServers, allBalancers] = await Promise.all([
    listRows(context, servers),
    listRows(context, loadBalancers),
  ]);
  const [serversInside, balancersInside] = [allServers.filter(isInside), allBalancers.filter(isInside)];
  const members = [...serversInside, ...balancersInside];
  if (members.length === 0) return undefined;
  const detachServer = relativeCall("detach_server_from_network", { network });
  const detachBalancer = relativeCall("detach_load_balancer_from_network", { network });
  return {
    message: `Hetzner deletes only an empty subnet. First detach ${members.map(({ row }) => row.name).join(", ")}.`,
    next: [
      ...serversInside.map(({ id }) => suggestCall(context, servers, id, detachServer)),
      ...balancersInside.map(({ id }) => suggestCall(context, loadBalancers, id, detachBalancer)),
    ],
  };
}

function recreateSubnet({ type, ip_range, network_zone, vswitch_id }: Network["subnets"][number]) {
  return relativeCall("add_network_subnet", {
    type,
    ip_range,
    network_zone,
    vswitch_id: vswitch_id ?? undefined,
  });
}

export const networkOperations = [
  ...standardReads(networks, "private networks with subnets and routes", "vpc lan"),
  read("list_network_members", "List the servers and load balancers in a network, with their addresses", {
    keywords: "attached connected",
    of: networks,
  }),
  create(networks, {
    route: "create_network",
    summary: "Create a private network",
    keywords: "vpc lan internal",
    propose: ({ name, ip_range, subnets }) => ({
      title: `create network "${name}" (${ip_range})`,
      body: { subnets: subnets?.map((subnet) => ({ ...subnet, type: subnetType(subnet.type) })) },
    }),
    contents: (row) => [row.subnets, row.routes, row.servers, row.load_balancers],
  }),
  update(networks, {
    route: "update_network",
    summary: "Rename or label a network, or share its routes with a vSwitch",
  }),
  remove(networks, {
    route: "delete_network",
    summary: "Delete a private network",
    danger: "Deletes the network and disconnects all its members.",
    assess: (row) => ({ interrupts: row.servers.length + row.load_balancers.length > 0 }),
  }),
  changeProtection(networks, "change_network_protection"),
  edit(networks, {
    route: "change_network_ip_range",
    summary: "Widen a network's address range",
    keywords: "extend cidr",
    view: ({ ip_range }) => ({ ip_range }),
    propose: (_, { ip_range }) => ({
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
    propose: (_, { destination, gateway }) => ({
      title: `route ${destination} through ${gateway} in %`,
      wanted: { has_route: true },
      inverse: [relativeCall("delete_network_route", { destination, gateway })],
    }),
  }),
  edit(networks, {
    route: "delete_network_route",
    summary: "Delete a route of a private network",
    danger: "Traffic for that range no longer reaches its gateway.",
    removes: true,
    view: routeView,
    propose: (_, { destination, gateway }) => ({
      title: `delete the route of ${destination} through ${gateway} in %`,
      wanted: { has_route: false },
      inverse: [relativeCall("add_network_route", { destination, gateway })],
    }),
  }),
  edit(networks, {
    route: "add_network_subnet",
    summary: "Add a subnet to a private network",
    view: ({ subnets }, { ip_range }) => ({
      subnets: subnets.length,
      has_subnet: subnets.some((each) => each.ip_range === ip_range),
    }),
    propose({ subnets }, { ip_range, type }) {
      const body = { type: subnetType(type) };
      const title = ip_range ? `add the subnet ${ip_range} to %` : "add the next free subnet to %";
      if (ip_range)
        return {
          title,
          body,
          wanted: { has_subnet: true },
          inverse: [relativeCall("delete_network_subnet", { ip_range })],
        };
      return {
        title,
        body,
        wanted: { subnets: subnets.length + 1 },
        irreversible:
          "Hetzner chooses the range. To delete the subnet, pass that range to hetzner.delete_network_subnet.",
      };
    },
  }),
  edit(networks, {
    route: "delete_network_subnet",
    summary: "Delete an empty subnet of a private network",
    danger: "Deletes the subnet.",
    removes: true,
    view: ({ subnets }, { ip_range }) => ({ has_subnet: subnets.some((each) => each.ip_range === ip_range) }),
    async propose({ subnets }, { ip_range }, context, id) {
      const subnet = subnets.find((each) => each.ip_range === ip_range);
      return {
        title: `delete the subnet ${ip_range} of %`,
        wanted: { has_subnet: false },
        obstacle: subnet && (await blockIfOccupied(context, id, subnet.ip_range)),
        inverse: subnet ? [recreateSubnet(subnet)] : [],
      };
    },
  }),
];
