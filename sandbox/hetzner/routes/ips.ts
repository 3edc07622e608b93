import {
  actionRoute,
  deleteRoute,
  type Kind,
  protectionRoute,
  readRoutes,
  sets,
  uniqueName,
  updateRoute,
} from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import { type Call, enqueue, post, type Route } from "../http/route.ts";
import { lockOf } from "../model/actions.ts";
import { addFloatingIp, addPrimaryIp } from "../model/builders.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { Address, FloatingIp, PrimaryIp, Server } from "../model/rows.ts";
import { assertStopped, balancersOf, primaryIpOf, serverById, serverResource } from "../model/server.ts";
import { locationOf } from "./catalogue.ts";
import { planPointer } from "./pointers.ts";

const VERSIONS = ["ipv4", "ipv6"] as const;

const primaryIps: Kind<PrimaryIp> = {
  path: "/primary_ips",
  key: "primary_ip",
  filters: ["ip"],
  sort: ["id", "created"],
  rows: ({ project }) => project.primary_ips,
  render: (call, ip) => ({
    ...ip,
    location: locationOf(call, ip.location),
    assignee_type: ip.assignee_id === null ? "unassigned" : (ip.assignee_type ?? "server"),
  }),
};

const floatingIps: Kind<FloatingIp> = {
  path: "/floating_ips",
  key: "floating_ip",
  sort: ["id", "created"],
  rows: ({ project }) => project.floating_ips,
  render: (call, ip) => ({ ...ip, home_location: locationOf(call, ip.home_location) }),
};

function sharedRoutes<T extends Address>(kind: Kind<T>, holder: (ip: T) => number | null): Route[] {
  return [
    ...readRoutes(kind),
    ...historyRoutes(kind),
    actionRoute(kind, "change_dns_ptr", "change_dns_ptr", (call, ip) => planPointer(call, [ip])),
    deleteRoute(kind, {
      plan(_, ip) {
        if (holder(ip) !== null)
          throw new ApiError("must_be_unassigned", "the address must be unassigned first");
        return {};
      },
    }),
  ];
}

function readAssignee(call: Call, type: Address["type"]): Server {
  call.body.oneOf("assignee_type", ["server"]);
  const server = serverById(call, call.body.integer("assignee_id"));
  call.world.actions.assertUnlocked([lockOf(serverResource(server))]);
  assertStopped(server);
  if (primaryIpOf(call, server, type))
    throw new ApiError(`server_has_${type}`, `the server has an ${type} address`);
  return server;
}

function createPrimary(call: Call): object {
  const { body, project, world } = call;
  const type = body.oneOf("type", VERSIONS);
  const server = body.has("assignee_id") ? readAssignee(call, type) : undefined;
  if (server && body.has("location")) throw invalid("location", "give a location or an assignee, not both");
  const ip = addPrimaryIp(call, {
    name: uniqueName(call, project.primary_ips),
    type,
    location: body.reference("location", world.catalogue.locations, server?.location).name,
    auto_delete: body.boolean("auto_delete", false),
    labels: body.labels(),
  });
  const action =
    server &&
    enqueue(call, {
      command: "assign_primary_ip",
      resources: [{ id: ip.id, type: "primary_ip" }, serverResource(server)],
      ...sets(ip, { assignee_id: server.id }),
    });
  return { primary_ip: primaryIps.render(call, ip), action };
}

function assertReachable(call: Call, home: string, server: Server): void {
  if (locationOf(call, home).network_zone !== locationOf(call, server.location).network_zone) {
    throw invalid("server", "is in another network zone than the address");
  }
}

function createFloating(call: Call): object {
  const { body, project, world } = call;
  const server = body.has("server") ? serverById(call, body.integer("server")) : undefined;
  const home_location = body.reference("home_location", world.catalogue.locations, server?.location).name;
  if (server) assertReachable(call, home_location, server);
  const ip = addFloatingIp(call, {
    name: body.has("name") ? uniqueName(call, project.floating_ips) : "",
    type: body.oneOf("type", VERSIONS),
    home_location,
    description: body.string("description", "") || null,
    labels: body.labels(),
  });
  ip.name ||= String(ip.id);
  const action =
    server &&
    enqueue(call, {
      command: "assign_floating_ip",
      resources: [{ id: ip.id, type: "floating_ip" }, serverResource(server)],
      ...sets(ip, { server: server.id }),
    });
  return { floating_ip: floatingIps.render(call, ip), action: action ?? null };
}

export const ipRoutes: Route[] = [
  ...sharedRoutes(primaryIps, (ip) => ip.assignee_id),
  post("/primary_ips", createPrimary),
  updateRoute(primaryIps, {
    fields({ body }, ip) {
      const auto_delete = body.boolean("auto_delete", ip.auto_delete);
      if (auto_delete && ip.protection.delete) throw new ApiError("protected", "the address is protected");
      return { auto_delete };
    },
  }),
  protectionRoute(primaryIps, (ip, on) => {
    if (on && ip.auto_delete) throw invalid("delete", "needs auto_delete to be false");
  }),
  actionRoute(primaryIps, "assign", "assign_primary_ip", (call, ip) => {
    if (ip.assignee_id !== null) throw new ApiError("primary_ip_already_assigned", "the address is assigned");
    const server = readAssignee(call, ip.type);
    if (server.location !== ip.location) throw invalid("assignee_id", "is in another location");
    return { ...sets(ip, { assignee_id: server.id }), also: [serverResource(server)] };
  }),
  actionRoute(primaryIps, "unassign", "unassign_primary_ip", (call, ip) => {
    if (ip.assignee_id === null) return {};
    if (ip.assignee_type === "load_balancer")
      throw new ApiError("service_error", "a load balancer keeps its address for its lifetime");
    const server = serverById(call, ip.assignee_id);
    assertStopped(server);
    const isPublicTarget = balancersOf(call, server).some(({ targets }) =>
      targets.some((t) => !t.use_private_ip),
    );
    if (ip.type === "ipv4" && isPublicTarget) {
      throw new ApiError("server_is_load_balancer_target", "a load balancer uses this address");
    }
    return { ...sets(ip, { assignee_id: null }), also: [serverResource(server)] };
  }),

  ...sharedRoutes(floatingIps, (ip) => ip.server),
  post("/floating_ips", createFloating),
  updateRoute(floatingIps, {
    fields: ({ body }) =>
      body.sent("description") ? { description: body.string("description", "") || null } : {},
  }),
  protectionRoute(floatingIps),
  actionRoute(floatingIps, "assign", "assign_floating_ip", (call, ip) => {
    const server = serverById(call, call.body.integer("server"));
    assertReachable(call, ip.home_location, server);
    return { ...sets(ip, { server: server.id }), also: [serverResource(server)] };
  }),
  actionRoute(floatingIps, "unassign", "unassign_floating_ip", (_, ip) => sets(ip, { server: null })),
];
