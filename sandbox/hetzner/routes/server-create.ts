import { uniqueName } from "../http/collection.ts";
import type { Input } from "../http/input.ts";
import { type Call, enqueue, post } from "../http/route.ts";
import type { Action, Work } from "../model/actions.ts";
import { addServer } from "../model/builders.ts";
import type { ServerType } from "../model/catalogue.ts";
import { ApiError, byId, invalid, overQuota } from "../model/errors.ts";
import { planAttachment } from "../model/private-net.ts";
import type { Deprecation, Image, PrimaryIp, Server } from "../model/rows.ts";
import { allImages, assertRoomIn, boot, serverResource } from "../model/server.ts";
import { ids } from "../model/table.ts";
import { hostName, servers } from "./servers.ts";

const USER_DATA_BYTES = 32 * 1024;

function isRetired({ world }: Call, deprecation: Deprecation | null): boolean {
  return deprecation !== null && Date.parse(deprecation.unavailable_after) < world.jobs.now;
}

export function assertOrderable(call: Call, type: ServerType, location: string): void {
  const place = type.locations.find(({ name }) => name === location);
  if (!place) throw invalid("server_type", `${type.name} is not offered in ${location}`);
  if (isRetired(call, place.deprecation)) throw invalid("server_type", `${type.name} is deprecated`);
  if (!place.available)
    throw new ApiError("resource_unavailable", `${type.name} is unavailable in ${location}`);
}

export function readImage(call: Call, type: ServerType, diskSize: number): Image {
  // A name exists once for each architecture.
  const fitting = allImages(call).filter((image) => image.architecture === type.architecture);
  const image = call.body.reference("image", [...fitting, ...allImages(call)]);
  if (!fitting.includes(image)) throw invalid("image", "has another architecture than the server type");
  if (image.status !== "available" || isRetired(call, image.deprecation))
    throw invalid("image", "is unavailable");
  if (image.disk_size > diskSize) throw invalid("image", "does not fit on the disk");
  return image;
}

export function readUserData(body: Input): string {
  const text = body.string("user_data", "");
  if (Buffer.byteLength(text) > USER_DATA_BYTES) throw invalid("user_data", "is larger than 32 KiB");
  return text;
}

/** An existing address, true for a new one, or false for none. */
function readAddress(call: Call, version: PrimaryIp["type"], location: string): PrimaryIp | boolean {
  const net = call.body.object("public_net");
  const enabled = net.boolean(`enable_${version}`, true);
  if (!enabled || !net.has(version)) return enabled;
  const ip = byId(call.project.primary_ips, net.integer(version), "primary_ip");
  if (ip.type !== version) throw new ApiError("primary_ip_version_mismatch", `not an ${version} address`);
  if (ip.assignee_id !== null) throw new ApiError("primary_ip_assigned", "the address is assigned");
  if (ip.location !== location)
    throw new ApiError("primary_ip_datacenter_mismatch", "the address is elsewhere");
  return ip;
}

function readOrder(call: Call) {
  const { body, project, world } = call;
  hostName(call);
  const name = uniqueName(call, project.servers);
  const type = body.reference("server_type", world.catalogue.server_types);
  const image = readImage(call, type, type.disk);
  const anywhere = type.locations.find((place) => place.available) ?? type.locations[0];
  const location = body.reference("location", world.catalogue.locations, anywhere?.name).name;
  assertOrderable(call, type, location);
  if (project.servers.length >= project.serverLimit) throw overQuota("server_limit");

  const group = body.has("placement_group")
    ? byId(project.placement_groups, body.integer("placement_group"), "placement_group")
    : undefined;
  if (group) assertRoomIn(call, group);
  const networks = body.integers("networks", []).map((id) => byId(project.networks, id, "network"));
  for (const network of networks) planAttachment(call, network, location);
  const volumes = body.integers("volumes", []).map((id) => byId(project.volumes, id, "volume"));
  if (volumes.some((volume) => volume.server !== null || volume.location !== location)) {
    throw invalid("volumes", "must be detached and in the server's location");
  }
  const firewalls = body
    .objects("firewalls", [])
    .map((entry) => byId(project.firewalls, entry.integer("firewall"), "firewall"));
  const [ipv4, ipv6] = [readAddress(call, "ipv4", location), readAddress(call, "ipv6", location)];
  const starts = body.boolean("start_after_create", true);
  if (starts && !ipv4 && !ipv6 && networks.length === 0) {
    throw invalid("public_net", "a server needs a public address or a network to start");
  }
  return { name, type, image, location, group, networks, volumes, firewalls, ipv4, ipv6, starts };
}

type Order = ReturnType<typeof readOrder>;

function followUps(call: Call, server: Server, order: Order): Work[] {
  const step = (command: string, type: string, id: number, done: () => void): Work => ({
    command,
    resources: [serverResource(server), { id, type }],
    locks: [`server:${server.id}`],
    done,
  });
  return [
    ...order.networks.map((network) =>
      step("attach_to_network", "network", network.id, () => {
        server.private_net.push(planAttachment(call, network, server.location));
      }),
    ),
    ...order.volumes.map((volume) =>
      step("attach_volume", "volume", volume.id, () => {
        volume.server = server.id;
      }),
    ),
    ...order.firewalls.map((firewall) =>
      step("apply_firewall", "firewall", firewall.id, () => {
        firewall.applied_to.push({ type: "server", server: { id: server.id } });
      }),
    ),
  ];
}

function provision(call: Call, server: Server, order: Order): { action: Action; next_actions: Action[] } {
  const { jobs, initializingMs } = call.world;
  const resources = [serverResource(server)];
  const stop = () => {
    server.status = "off";
  };
  const comeUp = () =>
    jobs.after(initializingMs, () => {
      if (server.status !== "initializing") return;
      if (order.starts) boot(server);
      else stop();
    });

  // A failed create leaves its server behind, and billed.
  const action = enqueue(call, {
    command: "create_server",
    resources,
    done: order.starts ? undefined : comeUp,
    failed: stop,
  });
  const start = order.starts ? [{ command: "start_server", resources, done: comeUp, failed: stop }] : [];
  const next = [...start, ...followUps(call, server, order)];
  return { action, next_actions: next.map((work) => enqueue(call, { ...work, after: action })) };
}

export const createServerRoute = post("/servers", (call) => {
  const { body, project, world } = call;
  const order = readOrder(call);
  const sshKeys = ids(body.references("ssh_keys", project.ssh_keys));
  const rootPassword = sshKeys.length > 0 ? null : world.random.secret(20);
  const server = addServer(call, {
    name: order.name,
    labels: body.labels(),
    status: "initializing",
    server_type: order.type.name,
    location: order.location,
    image: order.image.id,
    placement_group: order.group?.id ?? null,
    ipv4: order.ipv4 === true ? undefined : null,
    ipv6: order.ipv6 === true ? undefined : null,
    sim: { rootPassword, sshKeys, userData: readUserData(body) },
  });
  for (const ip of [order.ipv4, order.ipv6]) if (typeof ip === "object") ip.assignee_id = server.id;
  const actions = provision(call, server, order);
  return { server: servers.render(call, server), ...actions, root_password: rootPassword };
});
