import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { ArgsOf } from "../api/operation-names.ts";
import { type RouteName, routeOf } from "../api/requests.ts";
import { pickBody } from "../builders/common-edits.ts";
import { edit } from "../builders/edit.ts";
import { dynamicRelativeCall, type RelativeCall, relativeCall } from "../builders/relative-call.ts";
import { nameBindings, serverArgument } from "./bindings.ts";
import { dangersOfServices } from "./network-dangers.ts";
import { bindingText, type LoadBalancer, loadBalancers } from "./network-rows.ts";

type ServiceArgs = ArgsOf<"delete_load_balancer_service">;
type TargetArgs = ArgsOf<"remove_load_balancer_target">;

function findService({ services }: LoadBalancer, { listen_port }: ServiceArgs) {
  return services.find((each) => each.listen_port === listen_port);
}

/** Keeps the members that the JSON Schema of a request allows. Replies have extra members, and nulls. */
function pickWritable(value: unknown, schema: unknown): unknown {
  if (!isJsonObject(value) || !isJsonObject(schema) || !isJsonObject(schema.properties)) return value;
  const members = Object.entries(schema.properties).flatMap(([name, member]) => {
    const takesNull = isJsonObject(member) && [member.type].flat().includes("null");
    if (value[name] === undefined || (value[name] === null && !takesNull)) return [];
    return [[name, pickWritable(value[name], member)]];
  });
  return Object.fromEntries(members);
}

/** The inverse that writes a service back as it was read. The route's schema says which fields it takes. */
function restoreService(route: RouteName, service: JsonObject): RelativeCall {
  const { http, ...ofTcp } = service;
  const args = pickWritable(service.protocol === "tcp" ? ofTcp : service, {
    properties: routeOf(route).body,
  });
  return dynamicRelativeCall(route, isJsonObject(args) ? args : {});
}

function serviceView(row: LoadBalancer, args: ServiceArgs): JsonObject {
  const service = findService(row, args);
  return { ...service, listens: service !== undefined };
}

const targetArguments = { set: { server: serverArgument.optional() } };

/** Converts a target to Hetzner's form. */
function toTarget({ type, server, label_selector, ip }: TargetArgs) {
  const target = {
    type,
    server: typeof server === "string" ? { id: Number(server) } : server,
    label_selector,
    ip,
  };
  if (target[type]) return target;
  throw new Problem("invalid_arguments", `A target of this type needs "${type}".`);
}

function findTarget({ targets }: LoadBalancer, args: TargetArgs) {
  return targets.find((each) => bindingText(each) === bindingText(toTarget(args)));
}

function targetView(row: LoadBalancer, args: TargetArgs): JsonObject {
  const target = findTarget(row, args);
  return { has_target: target !== undefined, use_private_ip: target && Boolean(target.use_private_ip) };
}

function requireHttpProtocol({ protocol, http }: { protocol?: unknown; http?: unknown }): void {
  if (protocol !== "tcp" || !http) return;
  throw new Problem(
    "invalid_arguments",
    'A TCP service has no "http" settings, such as a timeout or stickiness. Leave them out, or make its "protocol" http or https.',
  );
}

export const loadBalancerRoutingOperations = [
  edit(loadBalancers, {
    route: "add_load_balancer_service",
    summary: "Make a load balancer listen on a port and forward it",
    keywords: "listener frontend",
    view: serviceView,
    propose(row, args) {
      const { listen_port, destination_port, protocol } = args;
      requireHttpProtocol(args);
      if (findService(row, args)) {
        throw new Problem(
          "conflict",
          `Port ${listen_port} already has a service. Change it with hetzner.update_load_balancer_service.`,
        );
      }
      return {
        title: `forward ${protocol} port ${listen_port} of % to ${destination_port}`,
        wanted: { listens: true, ...pickBody("add_load_balancer_service", args) },
        dangers: dangersOfServices([args]),
        inverse: [relativeCall("delete_load_balancer_service", { listen_port })],
      };
    },
  }),
  edit(loadBalancers, {
    route: "update_load_balancer_service",
    summary: "Change a load balancer service's destination port, health check, certificates or stickiness",
    view: serviceView,
    propose(row, args) {
      const before = findService(row, args);
      if (!before)
        throw new Problem("not_found", `The load balancer has no service on port ${args.listen_port}.`);
      requireHttpProtocol({ ...args, protocol: args.protocol ?? before.protocol });
      return {
        title: `change the service on port ${args.listen_port} of %`,
        wanted: pickBody("update_load_balancer_service", args),
        interrupts: true,
        dangers: args.destination_port === before.destination_port ? [] : dangersOfServices([args]),
        inverse: [restoreService("update_load_balancer_service", before)],
      };
    },
  }),
  edit(loadBalancers, {
    route: "delete_load_balancer_service",
    summary: "Stop a load balancer listening on a port",
    danger: "Traffic to that port is no longer served.",
    removes: true,
    view: serviceView,
    propose(row, args) {
      const before = findService(row, args);
      return {
        title: `delete the service on port ${args.listen_port} of %`,
        wanted: { listens: false },
        interrupts: true,
        inverse: before ? [restoreService("add_load_balancer_service", before)] : [],
      };
    },
  }),
  edit(loadBalancers, {
    route: "add_load_balancer_target",
    summary: "Send a load balancer's traffic to a server, an IP or a label selector",
    keywords: "backend pool member",
    args: targetArguments,
    view: targetView,
    propose: async (row, args, context) => ({
      title: `add ${await nameBindings(context, [toTarget(args)])} to %`,
      dangers: dangersOfServices(row.services),
      wanted: { has_target: true, use_private_ip: args.use_private_ip },
      body: toTarget(args),
      inverse: [relativeCall("remove_load_balancer_target", toTarget(args))],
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
    propose: async (row, args, context) => ({
      title: `remove ${await nameBindings(context, [toTarget(args)])} from %`,
      interrupts: findTarget(row, args) !== undefined && row.targets.length === 1,
      body: toTarget(args),
      wanted: { has_target: false },
      inverse: [
        relativeCall("add_load_balancer_target", {
          ...toTarget(args),
          use_private_ip: findTarget(row, args)?.use_private_ip ?? undefined,
        }),
      ],
    }),
  }),
];
