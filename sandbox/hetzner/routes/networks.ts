import { isIPv4 } from "node:net";
import {
  actionRoute,
  deleteRoute,
  type Kind,
  protectionRoute,
  readRoutes,
  rowOf,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import type { Input } from "../http/input.ts";
import { filtered, paged } from "../http/listing.ts";
import { type Call, get, post, type Route } from "../http/route.ts";
import { bounds, covers, isCidr, overlaps, toAddress } from "../model/addresses.ts";
import { addNetwork } from "../model/builders.ts";
import { ApiError, found, invalid } from "../model/errors.ts";
import { gatewayOf, membersOf } from "../model/private-net.ts";
import type { Network, Subnet } from "../model/rows.ts";
import { ids, removeWhere } from "../model/table.ts";

type Layout = Pick<Network, "ip_range" | "subnets" | "routes">;

const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

const networks: Kind<Network> = {
  path: "/networks",
  key: "network",
  rows: ({ project }) => project.networks,
  render(call, network) {
    const members = membersOf(call, network);
    return {
      ...network,
      subnets: network.subnets.map((subnet) => ({
        vswitch_id: null,
        ...subnet,
        gateway: gatewayOf(network),
      })),
      servers: ids(members.filter(({ type }) => type === "server")),
      load_balancers: ids(members.filter(({ type }) => type === "load_balancer")),
    };
  },
};

function readRange(input: Input, name: string): string {
  return input.matching(name, (text) => isCidr(text) && !text.includes(":"), "must be an IPv4 network");
}

function readNetworkRange(body: Input): string {
  const range = readRange(body, "ip_range");
  if (Number(range.split("/")[1]) > 24 || !PRIVATE_RANGES.some((allowed) => covers(allowed, range))) {
    throw invalid("ip_range", "must be a private range of at least /24");
  }
  return range;
}

function readSubnet({ world }: Call, input: Input, layout: Layout): Subnet {
  const isFree = (range: string) => !layout.subnets.some((other) => overlaps(other.ip_range, range));
  let next = bounds(layout.ip_range)[0];
  while (!isFree(`${toAddress(next)}/24`)) next += 256;
  const ip_range = input.has("ip_range") ? readRange(input, "ip_range") : `${toAddress(next)}/24`;
  if (!covers(layout.ip_range, ip_range) || !isFree(ip_range)) {
    throw input.invalid("ip_range", "must lie in the network and overlap no other subnet");
  }
  const type = input.oneOf("type", ["cloud", "server", "vswitch"]);
  const zones = new Set(world.catalogue.locations.map((location) => location.network_zone));
  return {
    type,
    ip_range,
    network_zone: input.oneOf("network_zone", [...zones]),
    vswitch_id: type === "vswitch" ? input.integer("vswitch_id") : null,
  };
}

function readRoute(input: Input, layout: Layout): Network["routes"][number] {
  const destination = readRange(input, "destination");
  if (layout.routes.some((route) => route.destination === destination)) {
    throw input.invalid("destination", "already has a route");
  }
  const isInside = (ip: string) => isIPv4(ip) && covers(layout.ip_range, ip);
  return { destination, gateway: input.matching("gateway", isInside, "must be an address in the network") };
}

function create(call: Call): object {
  const { body, project } = call;
  const name = uniqueName(call, project.networks);
  const layout: Layout = { ip_range: readNetworkRange(body), subnets: [], routes: [] };
  for (const input of body.objects("subnets", [])) layout.subnets.push(readSubnet(call, input, layout));
  for (const input of body.objects("routes", [])) layout.routes.push(readRoute(input, layout));
  const expose_routes_to_vswitch = body.boolean("expose_routes_to_vswitch", false);
  const network = addNetwork(call, { name, ...layout, expose_routes_to_vswitch, labels: body.labels() });
  return { network: networks.render(call, network) };
}

function listMembers(call: Call): object {
  const network = rowOf(networks, call);
  const members = membersOf(call, network).map(({ type, id, link: { ip, alias_ips } }) => {
    const subnet = network.subnets.find(({ ip_range }) => covers(ip_range, ip))?.ip_range;
    return { type, id, ip, status: "ok", alias_ips, subnet };
  });
  return paged(call, "members", filtered(call, members, ["type", "status", "subnet"]), (member) => member);
}

export const networkRoutes: Route[] = [
  ...readRoutes(networks),
  ...historyRoutes(networks),
  post("/networks", create),
  get("/networks/{id}/members", listMembers),
  protectionRoute(networks),
  updateRoute(networks, {
    fields: ({ body }, network) => ({
      expose_routes_to_vswitch: body.boolean("expose_routes_to_vswitch", network.expose_routes_to_vswitch),
    }),
  }),
  deleteRoute(networks, {
    plan: ({ project }, network) => ({
      done() {
        for (const { private_net } of [...project.servers, ...project.load_balancers]) {
          removeWhere(private_net, (link) => link.network === network.id);
        }
      },
    }),
  }),
  actionRoute(networks, "add_subnet", "add_subnet", (call, network) =>
    sets(network, { subnets: [...network.subnets, readSubnet(call, call.body, network)] }),
  ),
  actionRoute(networks, "delete_subnet", "delete_subnet", (call, network) => {
    const range = readRange(call.body, "ip_range");
    const subnet = found(
      network.subnets.find(({ ip_range }) => ip_range === range),
      "subnet",
    );
    if (membersOf(call, network).some(({ link }) => covers(range, link.ip))) {
      throw new ApiError("service_error", "the subnet still has members");
    }
    return sets(network, { subnets: network.subnets.filter((other) => other !== subnet) });
  }),
  actionRoute(networks, "add_route", "add_route", ({ body }, network) =>
    sets(network, { routes: [...network.routes, readRoute(body, network)] }),
  ),
  actionRoute(networks, "delete_route", "delete_route", ({ body }, network) => {
    const [destination, gateway] = [body.string("destination"), body.string("gateway")];
    const route = found(
      network.routes.find((other) => other.destination === destination && other.gateway === gateway),
      "route",
    );
    return sets(network, { routes: network.routes.filter((other) => other !== route) });
  }),
  actionRoute(networks, "change_ip_range", "change_ip_range", ({ body }, network) => {
    const ip_range = readNetworkRange(body);
    if (!covers(ip_range, network.ip_range)) throw invalid("ip_range", "can only be extended");
    return sets(network, { ip_range });
  }),
];
