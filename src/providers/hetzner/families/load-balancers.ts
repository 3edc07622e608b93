import type { Fields } from "../../../core/result.ts";
import { idOf } from "../api/family.ts";
import { exchange, locationName, quote } from "../api/price-list.ts";
import { familyReads, read } from "../reads.ts";
import { create } from "../writes/create.ts";
import { edit } from "../writes/edit.ts";
import { remove } from "../writes/remove.ts";
import { changeDnsPointer, changeProtection, update } from "../writes/shared.ts";
import { dangersOfServices } from "./load-balancer-routing.ts";
import { bindingText, type LoadBalancer, loadBalancers } from "./network-rows.ts";
import { asAsked } from "./servers.ts";

const network = { set: { network: idOf("network") } };

function networkView({ private_net }: LoadBalancer, args: Fields) {
  const member = private_net.find((each) => String(each.network) === args.network);
  return { attached: member !== undefined, ip: member?.ip };
}

const publicView = ({ public_net }: LoadBalancer) => ({ public: public_net.enabled });

export const loadBalancerOperations = [
  ...familyReads(loadBalancers, "load balancers with services, targets and their health", "lb"),
  read("get_load_balancer_metrics", "Show a load balancer's raw connection, request or bandwidth samples", {
    of: loadBalancers,
  }),
  create(loadBalancers, {
    route: "create_load_balancer",
    summary: "Order a load balancer",
    keywords: "lb new",
    billed: true,
    args: { set: { network: idOf("network").optional() } },
    async plan({ name, load_balancer_type: type, services, ...args }, context) {
      const location = await locationName(context, args.location);
      return {
        title: `create load balancer "${name}" (${type}${location ? `, ${location}` : ""})`,
        price: await quote(context, (list) => [list.line("load_balancer", String(type), location)]),
        dangers: dangersOfServices(services),
      };
    },
    contents: ({ services, targets }) => [services, targets.map(bindingText).sort()],
  }),
  update(loadBalancers, { summary: "Rename a load balancer or replace its labels" }),
  remove(loadBalancers, {
    summary: "Delete a load balancer",
    danger: "Deletes the load balancer and gives up its addresses.",
  }),
  changeProtection(loadBalancers),
  changeDnsPointer(loadBalancers, ({ public_net: { ipv4, ipv6 } }) =>
    [ipv4, ipv6].flatMap((each) => (each?.ip ? [{ ip: each.ip, dns_ptr: each.dns_ptr }] : [])),
  ),
  edit(loadBalancers, {
    route: "change_load_balancer_type",
    summary: "Move a load balancer to another type",
    keywords: "resize upgrade downgrade",
    billed: true,
    view: (row, args) => ({ type: asAsked(args.load_balancer_type, row.load_balancer_type) }),
    plan: async ({ load_balancer_type: before, location }, { load_balancer_type: type }, context) => ({
      title: `change % to the type ${type}`,
      wanted: { type },
      price: await quote(context, (list) =>
        exchange(
          [list.line("load_balancer", before.name, location.name)],
          [list.line("load_balancer", String(type), location.name)],
        ),
      ),
      inverse: [["change_load_balancer_type", { load_balancer_type: before.name }]],
    }),
  }),
  edit(loadBalancers, {
    route: "change_load_balancer_algorithm",
    summary: "Choose round robin or least connections for a load balancer",
    view: ({ algorithm }) => ({ algorithm: algorithm.type }),
    plan: ({ algorithm }, { type }) => ({
      title: `balance % by ${type}`,
      wanted: { algorithm: type },
      inverse: [["change_load_balancer_algorithm", { type: algorithm.type }]],
    }),
  }),
  edit(loadBalancers, {
    route: "attach_load_balancer_to_network",
    summary: "Connect a load balancer to a private network",
    args: network,
    view: networkView,
    plan: (_, { network, ip }) => ({
      title: `attach % to the network ${network}`,
      wanted: { attached: true, ip },
      inverse: [["detach_load_balancer_from_network", { network }]],
    }),
  }),
  edit(loadBalancers, {
    route: "detach_load_balancer_from_network",
    summary: "Disconnect a load balancer from a private network",
    args: network,
    view: networkView,
    plan: (row, args) => ({
      title: `detach % from the network ${args.network}`,
      wanted: { attached: false },
      interrupts: true,
      inverse: [
        ["attach_load_balancer_to_network", { network: args.network, ip: networkView(row, args).ip }],
      ],
    }),
  }),
  edit(loadBalancers, {
    route: "enable_load_balancer_public_interface",
    summary: "Make a load balancer reachable from the internet",
    view: publicView,
    plan: ({ services }) => ({
      title: "open % to the internet",
      wanted: { public: true },
      dangers: dangersOfServices(services),
      inverse: [["disable_load_balancer_public_interface"]],
    }),
  }),
  edit(loadBalancers, {
    route: "disable_load_balancer_public_interface",
    summary: "Make a load balancer reachable only from its private network",
    keywords: "internal",
    view: publicView,
    plan: () => ({
      title: "close % to the internet",
      wanted: { public: false },
      interrupts: true,
      inverse: [["enable_load_balancer_public_interface"]],
    }),
  }),
];
