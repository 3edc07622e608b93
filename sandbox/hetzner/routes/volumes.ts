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
import { addVolume } from "../model/builders.ts";
import { ApiError, invalid } from "../model/errors.ts";
import type { Server, Volume } from "../model/rows.ts";
import { serverById, serverResource } from "../model/server.ts";
import { locationOf } from "./catalogue.ts";

const MAX_GB = 10_240;

const volumes: Kind<Volume> = {
  path: "/volumes",
  key: "volume",
  filters: ["status"],
  rows: ({ project }) => project.volumes,
  render: (call, volume) => ({
    ...volume,
    assignee: volume.server === null ? null : serverResource({ id: volume.server }),
    location: locationOf(call, volume.location),
    linux_device: `/dev/disk/by-id/scsi-0HC_Volume_${volume.id}`,
  }),
};

function readServer(call: Call): Server | undefined {
  const { body } = call;
  if (body.has("assignee")) return serverById(call, body.object("assignee").integer("id"));
  return body.has("server") ? serverById(call, body.integer("server")) : undefined;
}

function create(call: Call): object {
  const { body, project, world } = call;
  const name = uniqueName(call, project.volumes);
  const server = readServer(call);
  if (server && body.has("location")) throw invalid("location", "give a location or a server, not both");
  if (!server && body.boolean("automount", false)) throw invalid("automount", "needs a server");
  if (server) world.actions.assertUnlocked([lockOf(serverResource(server))]);
  const volume = addVolume(call, {
    name,
    size: body.between("size", 10, MAX_GB),
    location: body.reference("location", world.catalogue.locations, server?.location).name,
    format: body.has("format") ? body.oneOf("format", ["ext4", "xfs"]) : null,
    labels: body.labels(),
    status: "creating",
  });
  const resources = [{ id: volume.id, type: "volume" }];
  const action = enqueue(call, {
    command: "create_volume",
    resources,
    ...sets(volume, { status: "available" }),
  });
  const attach = (host: Server) =>
    enqueue(call, {
      command: "attach_volume",
      resources: [...resources, serverResource(host)],
      after: action,
      ...sets(volume, { server: host.id }),
    });
  return { volume: volumes.render(call, volume), action, next_actions: server ? [attach(server)] : [] };
}

export const volumeRoutes: Route[] = [
  ...readRoutes(volumes),
  ...historyRoutes(volumes),
  post("/volumes", create),
  updateRoute(volumes),
  protectionRoute(volumes),
  deleteRoute(volumes, {
    plan(_, volume) {
      if (volume.server !== null) throw new ApiError("service_error", "the volume must be detached first");
      return {};
    },
  }),
  actionRoute(volumes, "attach", "attach_volume", (call, volume) => {
    const server = readServer(call);
    if (!server) throw invalid("server", "is required");
    if (volume.server !== null) throw new ApiError("volume_already_attached", "the volume is attached");
    if (server.location !== volume.location)
      throw invalid("server", "is in another location than the volume");
    return { ...sets(volume, { server: server.id }), also: [serverResource(server)] };
  }),
  actionRoute(volumes, "detach", "detach_volume", (_, volume) => ({
    ...sets(volume, { server: null }),
    also: volume.server === null ? [] : [serverResource({ id: volume.server })],
  })),
  actionRoute(volumes, "resize", "resize_volume", ({ body }, volume) => {
    const size = body.between("size", 10, MAX_GB);
    if (size <= volume.size) throw invalid("size", "must be larger than the current size");
    return sets(volume, { size });
  }),
];
