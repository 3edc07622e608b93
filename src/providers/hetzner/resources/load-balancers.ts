import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { exchange, locationName, quote } from "../api/price-list.ts";
import { idOf } from "../api/resource-type.ts";
import { create } from "../builders/create.ts";
import { type Assessment, readName } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { remove } from "../builders/remove.ts";
import { changeDnsPointer, changeProtection, update } from "../builders/shared.ts";
import { familyReads, read } from "../reads.ts";
import { dangersOfServices } from "./network-dangers.ts";
import { bindingText, type LoadBalancer, loadBalancers, networks } from "./network-rows.ts";
import { fateOfAddresses, ifAnyAssigned } from "./primary-ip-row.ts";
import { asAsked } from "./servers.ts";

const network = { set: { network: idOf("network") } };

function networkView({ private_net }: LoadBalancer, args: JsonObject) {
  const member = private_net.find((each) => String(each.network) === args.network);
  return { attached: member !== undefined, ip: member?.ip };
}

const publicView = ({ public_net }: LoadBalancer) => ({ public: public_net.enabled });

const DELETES = "Deletes the load balancer, with its services and targets.";

const publicNet = z.object({ ipv4: z.int().nullish(), ipv6: z.int().nullish() }).prefault({});

/** The addresses that Hetzner chose go with it. A primary IP does only if it says so itself. */
async function assessDeletion(row: LoadBalancer, context: Context): Promise<Assessment> {
  const { kept, givenUp } = await fateOfAddresses(context, loadBalancers, row);
  const lost = (["ipv4", "ipv6"] as const)
    .filter((version) => !kept.some((each) => each.row.type === version))
    .flatMap((version) => row.public_net[version]?.ip ?? []);
  return {
    interrupts: true,
    losesData: givenUp.length > 0,
    removal: lost.length > 0 ? `${DELETES} It gives up ${lost.join(" and ")}.` : undefined,
    warnings: kept.map(({ id, row }) => `Its address ${row.ip} stays, as ${context.ref("primary_ip", id)}.`),
  };
}

function unlessPrivate({ private_net, targets }: LoadBalancer): Obstacle | undefined {
  if (private_net.length === 0)
    return { message: "It is in no private network. First call hetzner.attach_load_balancer_to_network." };
  const outside = targets.filter(({ type, use_private_ip }) => type !== "ip" && !use_private_ip);
  if (outside.length === 0) return undefined;
  return {
    message: `It reaches ${outside.map(bindingText).join(", ")} by public addresses. First remove those targets, and add them again with "use_private_ip".`,
  };
}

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
        obstacle: await ifAnyAssigned(context, Object.values(publicNet.parse(args.public_net))),
        dangers: dangersOfServices(services),
      };
    },
    contents: ({ services, targets }) => [services, targets.map(bindingText).sort()],
  }),
  update(loadBalancers, { summary: "Rename a load balancer or replace its labels" }),
  remove(loadBalancers, {
    summary: "Delete a load balancer",
    danger: DELETES,
    assess: assessDeletion,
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
    plan: async (_, { network, ip }, context) => ({
      title: `attach % to the ${await readName(context, networks, network)}`,
      wanted: { attached: true, ip },
      inverse: [["detach_load_balancer_from_network", { network }]],
    }),
  }),
  edit(loadBalancers, {
    route: "detach_load_balancer_from_network",
    summary: "Disconnect a load balancer from a private network",
    args: network,
    view: networkView,
    plan: async (row, args, context) => ({
      title: `detach % from the ${await readName(context, networks, args.network)}`,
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
      dangers: [
        ...(services.length > 0 ? ["Its services were private, and everyone can then reach them."] : []),
        ...dangersOfServices(services),
      ],
      inverse: [["disable_load_balancer_public_interface"]],
    }),
  }),
  edit(loadBalancers, {
    route: "disable_load_balancer_public_interface",
    summary: "Make a load balancer reachable only from its private network",
    keywords: "internal",
    view: publicView,
    plan: (row) => ({
      title: "close % to the internet",
      obstacle: unlessPrivate(row),
      wanted: { public: false },
      interrupts: true,
      inverse: [["enable_load_balancer_public_interface"]],
    }),
  }),
];
