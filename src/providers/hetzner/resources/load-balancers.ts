import type { Context } from "../../../provider-api/context.ts";
import type { Obstacle } from "../../../provider-api/write.ts";
import { nameOrId, readDisplayName } from "../api/display-names.ts";
import { priceChange, quotePrice, resolveLocationName } from "../api/price-list.ts";
import { idArgument } from "../api/resource-type.ts";
import { changeDnsPointer, changeProtection, update } from "../builders/common-edits.ts";
import { create } from "../builders/create.ts";
import type { Assessment } from "../builders/definition.ts";
import { edit } from "../builders/edit.ts";
import { read, standardReads } from "../builders/read.ts";
import { relativeCall } from "../builders/relative-call.ts";
import { remove } from "../builders/remove.ts";
import { dangersOfServices } from "./network-dangers.ts";
import { bindingText, type LoadBalancer, loadBalancers, networks } from "./network-rows.ts";
import { blockIfAnyAssigned, splitPrimaryIps } from "./primary-ip-row.ts";

const network = { set: { network: idArgument("network") } };

function networkView({ private_net }: LoadBalancer, args: { network: string }) {
  const member = private_net.find((each) => String(each.network) === args.network);
  return { attached: member !== undefined, ip: member?.ip };
}

const publicView = ({ public_net }: LoadBalancer) => ({ public: public_net.enabled });

const DELETE_DANGER = "Deletes the load balancer, with its services and targets.";

/** A deletion releases the addresses that Hetzner chose, and primary IPs that have `auto_delete`. */
async function assessDeletion(row: LoadBalancer, context: Context): Promise<Assessment> {
  const { kept, released } = await splitPrimaryIps(context, loadBalancers, row);
  const lost = (["ipv4", "ipv6"] as const)
    .filter((version) => !kept.some((each) => each.row.type === version))
    .flatMap((version) => row.public_net[version]?.ip ?? []);
  return {
    interrupts: true,
    losesData: released.length > 0,
    removal: lost.length > 0 ? `${DELETE_DANGER} This releases ${lost.join(" and ")}.` : undefined,
    warnings: kept.map(({ id, row }) => `The address ${row.ip} stays, as ${context.ref("primary_ip", id)}.`),
  };
}

function blockUnlessPrivate({ private_net, targets }: LoadBalancer): Obstacle | undefined {
  if (private_net.length === 0)
    return {
      message:
        "The load balancer is in no private network. First call hetzner.attach_load_balancer_to_network.",
    };
  const outside = targets.filter(({ type, use_private_ip }) => type !== "ip" && !use_private_ip);
  if (outside.length === 0) return undefined;
  return {
    message: `The load balancer reaches ${outside.map(bindingText).join(", ")} by public addresses. First remove those targets, and add them again with "use_private_ip".`,
  };
}

export const loadBalancerOperations = [
  ...standardReads(loadBalancers, "load balancers with services, targets and their health", "lb"),
  read("get_load_balancer_metrics", "Show a load balancer's raw connection, request or bandwidth samples", {
    of: loadBalancers,
  }),
  create(loadBalancers, {
    route: "create_load_balancer",
    summary: "Order a load balancer",
    keywords: "lb new",
    billed: true,
    args: { set: { network: idArgument("network").optional() } },
    async propose({ name, load_balancer_type: type, services, ...args }, context) {
      const location = await resolveLocationName(context, args.location);
      return {
        title: `create load balancer "${name}" (${type}${location ? `, ${location}` : ""})`,
        price: await quotePrice(context, (list) => [list.line("load_balancer", type, location)]),
        obstacle: await blockIfAnyAssigned(context, [args.public_net?.ipv4, args.public_net?.ipv6]),
        dangers: dangersOfServices(services),
      };
    },
    contents: ({ services, targets }) => [services, targets.map(bindingText).sort()],
  }),
  update(loadBalancers, {
    route: "update_load_balancer",
    summary: "Rename a load balancer or replace its labels",
  }),
  remove(loadBalancers, {
    route: "delete_load_balancer",
    summary: "Delete a load balancer",
    danger: DELETE_DANGER,
    assess: assessDeletion,
  }),
  changeProtection(loadBalancers, "change_load_balancer_protection"),
  changeDnsPointer(loadBalancers, "change_load_balancer_dns_ptr", ({ public_net: { ipv4, ipv6 } }) =>
    [ipv4, ipv6].flatMap((each) => (each?.ip ? [{ ip: each.ip, dns_ptr: each.dns_ptr }] : [])),
  ),
  edit(loadBalancers, {
    route: "change_load_balancer_type",
    summary: "Move a load balancer to another type",
    keywords: "resize upgrade downgrade",
    billed: true,
    view: (row, args) => ({ type: nameOrId(args.load_balancer_type, row.load_balancer_type) }),
    propose: async ({ load_balancer_type: before, location }, { load_balancer_type: type }, context) => ({
      title: `change % to the type ${type}`,
      wanted: { type },
      price: await quotePrice(context, (list) =>
        priceChange(
          [list.line("load_balancer", before.name, location.name)],
          [list.line("load_balancer", type, location.name)],
        ),
      ),
      inverse: [relativeCall("change_load_balancer_type", { load_balancer_type: before.name })],
    }),
  }),
  edit(loadBalancers, {
    route: "change_load_balancer_algorithm",
    summary: "Choose round robin or least connections for a load balancer",
    view: ({ algorithm }) => ({ algorithm: algorithm.type }),
    propose: ({ algorithm }, { type }) => ({
      title: `balance % by ${type}`,
      wanted: { algorithm: type },
      inverse: [relativeCall("change_load_balancer_algorithm", { type: algorithm.type })],
    }),
  }),
  edit(loadBalancers, {
    route: "attach_load_balancer_to_network",
    summary: "Connect a load balancer to a private network",
    args: network,
    view: networkView,
    propose: async (_, { network, ip }, context) => ({
      title: `attach % to the ${await readDisplayName(context, networks, network)}`,
      wanted: { attached: true, ip },
      inverse: [relativeCall("detach_load_balancer_from_network", { network })],
    }),
  }),
  edit(loadBalancers, {
    route: "detach_load_balancer_from_network",
    summary: "Disconnect a load balancer from a private network",
    args: network,
    view: networkView,
    propose: async (row, args, context) => ({
      title: `detach % from the ${await readDisplayName(context, networks, args.network)}`,
      wanted: { attached: false },
      interrupts: true,
      inverse: [
        relativeCall("attach_load_balancer_to_network", {
          network: args.network,
          ip: networkView(row, args).ip,
        }),
      ],
    }),
  }),
  edit(loadBalancers, {
    route: "enable_load_balancer_public_interface",
    summary: "Make a load balancer reachable from the internet",
    view: publicView,
    propose: ({ services }) => ({
      title: "open % to the internet",
      wanted: { public: true },
      dangers: [
        ...(services.length > 0
          ? ["The load balancer's services were private, and everyone can then reach them."]
          : []),
        ...dangersOfServices(services),
      ],
      inverse: [relativeCall("disable_load_balancer_public_interface")],
    }),
  }),
  edit(loadBalancers, {
    route: "disable_load_balancer_public_interface",
    summary: "Make a load balancer reachable only from its private network",
    keywords: "internal",
    view: publicView,
    propose: (row) => ({
      title: "close % to the internet",
      obstacle: blockUnlessPrivate(row),
      wanted: { public: false },
      interrupts: true,
      inverse: [relativeCall("enable_load_balancer_public_interface")],
    }),
  }),
];
