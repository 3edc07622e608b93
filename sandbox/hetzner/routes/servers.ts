import { deleteRoute, type Kind, type Plan, readRoutes, updateRoute } from "../http/collection.ts";
import { historyRoutes } from "../http/history.ts";
import { type Call, enqueue, type Route } from "../http/route.ts";
import { lockOf } from "../model/actions.ts";
import { includedTraffic, named } from "../model/catalogue.ts";
import type { Server } from "../model/rows.ts";
import {
  allImages,
  balancersOf,
  firewallsOf,
  primaryIpOf,
  releaseBelongings,
  serverResource,
} from "../model/server.ts";
import { ids } from "../model/table.ts";
import { locationOf, renderServerType } from "./catalogue.ts";
import { type Levels, metricsRoute } from "./metrics.ts";
import { placementGroups } from "./placement-groups.ts";

const HOST_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*$/i;

export const servers: Kind<Server> = {
  path: "/servers",
  key: "server",
  filters: ["status"],
  rows: ({ project }) => project.servers,
  render(call, server) {
    const { world, project } = call;
    const { sim: _, ...visible } = server;
    const group = project.placement_groups.find(({ id }) => id === server.placement_group);
    return {
      ...visible,
      public_net: publicNet(call, server),
      private_net: server.private_net.map((link) => ({
        ...link,
        mac_address: macAddress(server, link.network),
      })),
      server_type: renderServerType(call, named(world.catalogue.server_types, server.server_type)),
      location: locationOf(call, server.location),
      image: allImages(call).find(({ id }) => id === server.image) ?? null,
      iso: world.catalogue.isos.find(({ id }) => id === server.iso) ?? null,
      locked: world.actions.isLocked(lockOf(serverResource(server))),
      included_traffic: includedTraffic(server.location),
      volumes: ids(project.volumes.filter((volume) => volume.server === server.id)),
      load_balancers: ids(balancersOf(call, server)),
      placement_group: group ? placementGroups.render(call, group) : null,
    };
  },
};

function publicNet(call: Call, server: Server): object {
  const v4 = primaryIpOf(call, server, "ipv4");
  const v6 = primaryIpOf(call, server, "ipv6");
  return {
    ipv4: v4 ? { id: v4.id, ip: v4.ip, blocked: v4.blocked, dns_ptr: v4.dns_ptr[0]?.dns_ptr ?? "" } : null,
    ipv6: v6 ? { id: v6.id, ip: v6.ip, blocked: v6.blocked, dns_ptr: v6.dns_ptr } : null,
    floating_ips: ids(call.project.floating_ips.filter((ip) => ip.server === server.id)),
    firewalls: firewallsOf(call, server).map(({ id }) => ({ id, status: "applied" })),
  };
}

function macAddress(server: Server, network: number): string {
  const bytes = [network, server.id >> 8, server.id].map((value) =>
    (value & 255).toString(16).padStart(2, "0"),
  );
  return `86:00:00:${bytes.join(":")}`;
}

export function hostName({ body }: Call): string {
  return body.matching("name", HOST_NAME, "must be a valid host name");
}

/** Shows a passing status while an Action runs, and the old one again if it fails. */
export function passingThrough(server: Server, status: Server["status"], reply?: object): Plan {
  const before = server.status;
  return {
    started() {
      server.status = status;
      return reply;
    },
    failed() {
      server.status = before;
    },
  };
}

/** New labels can bind or unbind firewalls, in Actions that the reply does not mention. */
function followLabels(call: Call, server: Server): () => void {
  const before = firewallsOf(call, server);
  return () => {
    const after = firewallsOf(call, server);
    for (const firewall of new Set([...before, ...after])) {
      if (before.includes(firewall) === after.includes(firewall)) continue;
      enqueue(call, {
        command: after.includes(firewall) ? "apply_firewall" : "remove_firewall",
        resources: [serverResource(server), { id: firewall.id, type: "firewall" }],
      });
    }
  };
}

function levels({ status, sim }: Server): Levels {
  const load = status === "running" ? 1 : 0;
  return {
    cpu: { cpu: load * (sim.cpuPercent ?? 18) },
    disk: {
      "disk.0.iops.read": load * 2,
      "disk.0.iops.write": load * 14,
      "disk.0.bandwidth.read": load * 40_000,
      "disk.0.bandwidth.write": load * 220_000,
    },
    network: {
      "network.0.pps.in": load * 90,
      "network.0.pps.out": load * 80,
      "network.0.bandwidth.in": load * 30_000,
      "network.0.bandwidth.out": load * 110_000,
    },
  };
}

export const serverRoutes: Route[] = [
  ...readRoutes(servers),
  ...historyRoutes(servers),
  metricsRoute(servers, levels),
  updateRoute(servers, {
    fields: (call) => (call.body.has("name") ? { name: hostName(call) } : {}),
    around: followLabels,
  }),
  deleteRoute(servers, {
    command: "delete_server",
    status: 200,
    plan: (call, server) => ({
      ...passingThrough(server, "deleting"),
      done: () => releaseBelongings(call, server),
    }),
  }),
];
