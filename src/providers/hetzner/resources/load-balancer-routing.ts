import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { routeOf } from "../api/requests.ts";
import { edit } from "../builders/edit.ts";
import { bodyOf } from "../builders/shared.ts";
import { asServer, nameBindings, serverArgument } from "./bindings.ts";
import { dangersOfServices } from "./network-dangers.ts";
import { binding, bindingText, type LoadBalancer, loadBalancers } from "./network-rows.ts";

function serviceOn({ services }: LoadBalancer, { listen_port }: JsonObject): JsonObject | undefined {
  return services.find((each) => each.listen_port === listen_port);
}

/** As much of a service as it was read as `schema` takes back. Replies have more members, and nulls. */
function writable(value: unknown, schema: unknown): unknown {
  if (!isJsonObject(value) || !isJsonObject(schema) || !isJsonObject(schema.properties)) return value;
  const members = Object.entries(schema.properties).flatMap(([name, member]) => {
    const takesNull = isJsonObject(member) && [member.type].flat().includes("null");
    if (value[name] === undefined || (value[name] === null && !takesNull)) return [];
    return [[name, writable(value[name], member)]];
  });
  return Object.fromEntries(members);
}

function asArguments(route: string, service: JsonObject | undefined): JsonObject {
  const args = writable(service, { properties: routeOf(route).body });
  return isJsonObject(args) ? args : {};
}

const serviceView = (row: LoadBalancer, args: JsonObject): JsonObject => ({
  ...serviceOn(row, args),
  listens: serviceOn(row, args) !== undefined,
});

const targetArguments = { set: { server: serverArgument.optional() } };

/** A target in Hetzner's own form. */
function targetIn({ type, server, label_selector, ip }: JsonObject) {
  const target = binding.parse({ type, server: asServer(server), label_selector, ip });
  if (target[target.type]) return target;
  throw new Problem("invalid_arguments", `A target of this type needs "${type}".`);
}

function targetOf({ targets }: LoadBalancer, args: JsonObject) {
  return targets.find((each) => bindingText(each) === bindingText(targetIn(args)));
}

function targetView(row: LoadBalancer, args: JsonObject): JsonObject {
  const target = targetOf(row, args);
  return { has_target: target !== undefined, use_private_ip: target && Boolean(target.use_private_ip) };
}

export const loadBalancerRoutingOperations = [
  edit(loadBalancers, {
    route: "add_load_balancer_service",
    summary: "Make a load balancer listen on a port and forward it",
    keywords: "listener frontend",
    view: serviceView,
    plan(row, args) {
      const { listen_port, destination_port, protocol } = args;
      if (serviceOn(row, args)) {
        throw new Problem(
          "conflict",
          `Port ${listen_port} already has a service. Change it with hetzner.update_load_balancer_service.`,
        );
      }
      return {
        title: `forward ${protocol} port ${listen_port} of % to ${destination_port}`,
        wanted: { listens: true, ...bodyOf("add_load_balancer_service", args) },
        dangers: dangersOfServices([args]),
        inverse: [["delete_load_balancer_service", { listen_port }]],
      };
    },
  }),
  edit(loadBalancers, {
    route: "update_load_balancer_service",
    summary: "Change a load balancer service's destination port, health check, certificates or stickiness",
    view: serviceView,
    plan(row, args) {
      const before = serviceOn(row, args);
      if (!before)
        throw new Problem("not_found", `The load balancer has no service on port ${args.listen_port}.`);
      return {
        title: `change the service on port ${args.listen_port} of %`,
        wanted: bodyOf("update_load_balancer_service", args),
        interrupts: true,
        dangers: args.destination_port === before.destination_port ? [] : dangersOfServices([args]),
        inverse: [["update_load_balancer_service", asArguments("update_load_balancer_service", before)]],
      };
    },
  }),
  edit(loadBalancers, {
    route: "delete_load_balancer_service",
    summary: "Stop a load balancer listening on a port",
    danger: "Traffic to that port is no longer served.",
    removes: true,
    view: serviceView,
    plan: (row, args) => ({
      title: `delete the service on port ${args.listen_port} of %`,
      wanted: { listens: false },
      interrupts: true,
      inverse: [
        ["add_load_balancer_service", asArguments("add_load_balancer_service", serviceOn(row, args))],
      ],
    }),
  }),
  edit(loadBalancers, {
    route: "add_load_balancer_target",
    summary: "Send a load balancer's traffic to a server, an IP or a label selector",
    keywords: "backend pool member",
    args: targetArguments,
    view: targetView,
    plan: async (row, args, context) => ({
      title: `add ${await nameBindings(context, [targetIn(args)])} to %`,
      dangers: dangersOfServices(row.services),
      wanted: { has_target: true, use_private_ip: args.use_private_ip },
      body: targetIn(args),
      inverse: [["remove_load_balancer_target", targetIn(args)]],
    }),
  }),
  edit(loadBalancers, {
    route: "remove_load_balancer_target",
    summary: "Stop sending a load balancer's traffic to a target",
    keywords: "backend pool drain",
    danger: "That target gets no more traffic.",
    removes: true,
    args: targetArguments,
    view: targetView,
    plan: async (row, args, context) => ({
      title: `remove ${await nameBindings(context, [targetIn(args)])} from %`,
      interrupts: targetOf(row, args) !== undefined && row.targets.length === 1,
      body: targetIn(args),
      wanted: { has_target: false },
      inverse: [
        [
          "add_load_balancer_target",
          { ...targetIn(args), use_private_ip: targetOf(row, args)?.use_private_ip ?? undefined },
        ],
      ],
    }),
  }),
];
