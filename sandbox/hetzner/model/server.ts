import type { Resource } from "./actions.ts";
import { ApiError, byId } from "./errors.ts";
import { binds } from "./labels.ts";
import type { Firewall, Image, LoadBalancer, PlacementGroup, PrimaryIp, Server } from "./rows.ts";
import { removeWhere } from "./table.ts";
import type { Scope } from "./world.ts";

const GROUP_SIZE = 10;

export function serverResource({ id }: { id: number }): Resource {
  return { id, type: "server" };
}

export function serverById({ project }: Scope, id: number): Server {
  return byId(project.servers, id, "server");
}

export function allImages({ world, project }: Scope): Image[] {
  return [...world.catalogue.images, ...project.images];
}

export function primaryIpOf({ project }: Scope, server: Server, type: PrimaryIp["type"]) {
  return project.primary_ips.find((ip) => isHeldBy(ip, "server", server.id) && ip.type === type);
}

function isHeldBy({ assignee_id, assignee_type = "server" }: PrimaryIp, type: string, id: number): boolean {
  return assignee_type === type && assignee_id === id;
}

/** Those with `auto_delete` go with their holder. */
export function releasePrimaryIps({ project }: Scope, type: string, id: number): void {
  removeWhere(project.primary_ips, (ip) => isHeldBy(ip, type, id) && ip.auto_delete);
  for (const ip of project.primary_ips.filter((each) => isHeldBy(each, type, id)))
    Object.assign(ip, { assignee_id: null, assignee_type: undefined });
}

export function firewallsOf({ project }: Scope, server: Server): Firewall[] {
  return project.firewalls.filter(({ applied_to }) => applied_to.some((binding) => binds(binding, server)));
}

export function balancersOf({ project }: Scope, server: Server): LoadBalancer[] {
  return project.load_balancers.filter(({ targets }) =>
    targets.some((target) => target.type !== "ip" && binds(target, server)),
  );
}

export function serversIn({ project }: Scope, group: PlacementGroup): Server[] {
  return project.servers.filter((server) => server.placement_group === group.id);
}

export function assertRoomIn(scope: Scope, group: PlacementGroup): void {
  if (serversIn(scope, group).length >= GROUP_SIZE)
    throw new ApiError("placement_error", "the group is full");
}

export function assertStopped(server: Server): void {
  if (server.status !== "off") throw new ApiError("server_not_stopped", "the server must be stopped first");
}

export function boot(server: Server): void {
  server.status = "running";
  server.rescue_enabled = false;
  server.sim.boots = (server.sim.boots ?? 0) + 1;
}

export function eraseBackups({ project }: Scope, server: Server): void {
  removeWhere(project.images, (image) => image.type === "backup" && image.bound_to === server.id);
}

/** Backups and `auto_delete` addresses go with a server. The rest stays, and keeps billing. */
export function releaseBelongings(scope: Scope, server: Server): void {
  const { project } = scope;
  eraseBackups(scope, server);
  releasePrimaryIps(scope, "server", server.id);
  for (const row of [...project.volumes, ...project.floating_ips]) {
    if (row.server === server.id) row.server = null;
  }
  for (const { applied_to } of project.firewalls) {
    removeWhere(applied_to, (binding) => binding.type === "server" && binds(binding, server));
  }
  for (const { targets } of project.load_balancers) {
    removeWhere(targets, (target) => target.type === "server" && binds(target, server));
  }
}
