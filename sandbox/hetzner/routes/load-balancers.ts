import {
  actionRoute,
  deleteRoute,
  type Kind,
  type Plan,
  protectionRoute,
  readRoutes,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import { type Call, enqueue, post, type Route } from "../http/route.ts";
import { addLoadBalancer } from "../model/builders.ts";
import { includedTraffic, named } from "../model/catalogue.ts";
import { ApiError, byId, found, invalid, overQuota } from "../model/errors.ts";
import { planAttachment } from "../model/private-net.ts";
import type { BalancerService, BalancerTarget, LoadBalancer, PrimaryIp } from "../model/rows.ts";
import { releasePrimaryIps } from "../model/server.ts";
import { planAttach, planDetach } from "./attachments.ts";
import { readNewService, readNewTarget, readService, readTarget, renderTarget } from "./balancer-parts.ts";
import { isSameBinding } from "./bindings.ts";
import { locationOf, renderBalancerType } from "./catalogue.ts";
import { metricsRoute } from "./metrics.ts";
import { readPointer } from "./pointers.ts";

const ALGORITHMS = ["round_robin", "least_connections"] as const;

const balancers: Kind<LoadBalancer> = {
  path: "/load_balancers",
  key: "load_balancer",
  rows: ({ project }) => project.load_balancers,
  render: (call, balancer) => ({
    ...balancer,
    load_balancer_type: renderBalancerType(call, typeOf(call, balancer)),
    location: locationOf(call, balancer.location),
    private_net: balancer.private_net.map(({ network, ip }) => ({ network, ip })),
    targets: balancer.targets.map((target) => renderTarget(call, balancer, target)),
    included_traffic: includedTraffic(balancer.location),
  }),
};

function typeOf({ world }: Call, balancer: LoadBalancer) {
  return named(world.catalogue.load_balancer_types, balancer.load_balancer_type);
}

function readLocation({ body, world }: Call): string {
  const { locations } = world.catalogue;
  const inZone = locations.find(({ network_zone }) => network_zone === body.string("network_zone", ""));
  return body.reference("location", locations, inZone?.name).name;
}

function readPrimaryIps({ body, project }: Call, location: string, enabled: boolean): PrimaryIp[] {
  if (body.has("public_net") && !enabled) throw invalid("public_net", "needs the public interface");
  const wishes = body.object("public_net");
  return ["ipv4", "ipv6"]
    .filter((version) => wishes.has(version))
    .map((version) => {
      const ip = byId(project.primary_ips, wishes.integer(version), "primary_ip");
      if (ip.type !== version) throw new ApiError("primary_ip_version_mismatch", `not an ${version} address`);
      if (ip.assignee_id !== null) throw new ApiError("primary_ip_assigned", "the address is assigned");
      if (ip.blocked) throw new ApiError("primary_ip_blocked", "the address is blocked");
      if (ip.location !== location)
        throw new ApiError("primary_ip_location_mismatch", "the address is elsewhere");
      return ip;
    });
}

function create(call: Call): object {
  const { body, project, world } = call;
  const name = uniqueName(call, project.load_balancers);
  const type = body.reference("load_balancer_type", world.catalogue.load_balancer_types);
  const location = readLocation(call);
  const network = body.has("network")
    ? byId(project.networks, body.integer("network"), "network")
    : undefined;
  const private_net = network ? [planAttachment(call, network, location)] : [];
  const services: BalancerService[] = [];
  for (const input of body.objects("services", [])) services.push(readNewService(call, input, services));
  const targets: BalancerTarget[] = [];
  for (const input of body.objects("targets", []))
    targets.push(readNewTarget(call, input, { targets, private_net }));
  const enabled = body.boolean("public_interface", true);
  const primaryIps = readPrimaryIps(call, location, enabled);

  const balancer = addLoadBalancer(call, {
    name,
    load_balancer_type: type.name,
    location,
    private_net,
    services,
    targets,
    algorithm: { type: body.object("algorithm").oneOf("type", ALGORITHMS, "round_robin") },
    labels: body.labels(),
  });
  balancer.public_net.enabled = enabled;
  for (const ip of primaryIps) {
    Object.assign(ip, { assignee_id: balancer.id, assignee_type: "load_balancer" });
    balancer.public_net[ip.type] = { ip: ip.ip.replace("/64", "1"), dns_ptr: ip.dns_ptr[0]?.dns_ptr ?? null };
  }
  const resources = [{ id: balancer.id, type: "load_balancer" }];
  const created = enqueue(call, { command: "create_load_balancer", resources });
  return { load_balancer: balancers.render(call, balancer), action: created };
}

function serviceOf({ body }: Call, { services }: LoadBalancer): BalancerService {
  const port = body.integer("listen_port");
  return found(
    services.find(({ listen_port }) => listen_port === port),
    "service",
  );
}

function action(name: string, plan: (call: Call, balancer: LoadBalancer) => Plan, command = name): Route {
  return actionRoute(balancers, name, command, plan);
}

function changeType({ body, world }: Call, balancer: LoadBalancer): Plan {
  const type = body.reference("load_balancer_type", world.catalogue.load_balancer_types);
  if (balancer.services.length > type.max_services || balancer.targets.length > type.max_targets) {
    throw new ApiError("invalid_load_balancer_type", "the type is too small for this load balancer");
  }
  return sets(balancer, { load_balancer_type: type.name });
}

export const loadBalancerRoutes: Route[] = [
  ...readRoutes(balancers),
  ...historyRoutes(balancers),
  post("/load_balancers", create),
  updateRoute(balancers),
  protectionRoute(balancers),
  deleteRoute(balancers, {
    command: "delete_load_balancer",
    plan: (call, { id }) => ({ done: () => releasePrimaryIps(call, "load_balancer", id) }),
  }),
  metricsRoute(balancers, () => ({
    open_connections: { open_connections: 40 },
    connections_per_second: { connections_per_second: 6 },
    requests_per_second: { requests_per_second: 22 },
    bandwidth: { "bandwidth.in": 25_000, "bandwidth.out": 180_000 },
  })),
  action("change_type", changeType, "change_load_balancer_type"),
  action("change_algorithm", ({ body }, balancer) =>
    sets(balancer, { algorithm: { type: body.oneOf("type", ALGORITHMS) } }),
  ),
  action("add_service", (call, balancer) => {
    const service = readNewService(call, call.body, balancer.services);
    if (balancer.services.length >= typeOf(call, balancer).max_services) throw overQuota("service_limit");
    return sets(balancer, { services: [...balancer.services, service] });
  }),
  action("update_service", (call, balancer) => {
    const old = serviceOf(call, balancer);
    const services = balancer.services.with(
      balancer.services.indexOf(old),
      readService(call, call.body, old),
    );
    return sets(balancer, { services });
  }),
  action("delete_service", (call, balancer) => {
    const old = serviceOf(call, balancer);
    return sets(balancer, { services: balancer.services.filter((service) => service !== old) });
  }),
  action("add_target", (call, balancer) => {
    const target = readNewTarget(call, call.body, balancer);
    if (target.type !== "ip" && !target.use_private_ip && !balancer.public_net.enabled) {
      throw new ApiError("load_balancer_public_interface_disabled", "the public interface is disabled");
    }
    if (balancer.targets.length >= typeOf(call, balancer).max_targets) throw overQuota("target_limit");
    return { done: () => balancer.targets.push(target) };
  }),
  action("remove_target", ({ body }, balancer) => {
    const target = readTarget(body);
    const targets = balancer.targets.filter((other) => !isSameBinding(other, target));
    if (targets.length === balancer.targets.length) throw new ApiError("not_found", "target not found");
    return sets(balancer, { targets });
  }),
  action("attach_to_network", (call, balancer) => planAttach(call, balancer, "load_balancer")),
  action("detach_from_network", planDetach),
  action("enable_public_interface", (_, balancer) => sets(balancer.public_net, { enabled: true })),
  action("disable_public_interface", (_, balancer) => {
    if (balancer.private_net.length === 0) {
      throw new ApiError("load_balancer_not_attached_to_network", "the load balancer is in no network");
    }
    if (balancer.targets.some((target) => target.type !== "ip" && !target.use_private_ip)) {
      throw new ApiError("targets_without_use_private_ip", "some targets use their public address");
    }
    return sets(balancer.public_net, { enabled: false });
  }),
  action("change_dns_ptr", (call, { public_net }) => {
    const { ip, dns_ptr } = readPointer(call);
    const address = [public_net.ipv4, public_net.ipv6].find((candidate) => candidate.ip === ip);
    if (!address) throw invalid("ip", "does not belong to this resource");
    return sets(address, { dns_ptr });
  }),
];
