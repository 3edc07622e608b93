import type { Container } from "../../../provider-api/container-host.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { PROJECT_LABEL } from "../api/projects.ts";
import { parseTime, sortByName } from "../api/schema.ts";
import { maskLabels } from "../api/secrets.ts";
import { inspectVolume, listVolumes, type Volume } from "../api/volumes.ts";
import { formatTime, linksTo } from "./format.ts";
import { findUsers, usageStatus, withPermittedLinks } from "./usage.ts";

const volumesOf = ({ mounts }: Container) => mounts.flatMap(({ volume }) => volume ?? []);

function describeVolume(volume: Volume, users: Container[]): Resource {
  return {
    kind: "docker_volume",
    id: volume.Name,
    name: volume.Name,
    status: usageStatus(users),
    domains: [],
    addresses: [],
    labels: maskLabels(volume.Labels),
    links: linksTo(users),
    details: {
      driver: volume.Driver,
      containers: users.length,
      project: volume.Labels[PROJECT_LABEL],
      path: volume.Mountpoint,
      created: formatTime(parseTime(volume.CreatedAt)),
    },
  };
}

export const volumes: ResourceKind = {
  kind: "docker_volume",
  secondary: true,
  columns: ["status", "driver", "containers"],
  operations: { list: "docker.list_volumes", read: "docker.get_volume" },
  async list(context) {
    const [all, usersOf] = await Promise.all([listVolumes(context), findUsers(context, volumesOf)]);
    return sortByName(all.map((volume) => describeVolume(volume, usersOf(volume.Name))));
  },
  async read(context, id) {
    const [volume, usersOf] = await Promise.all([inspectVolume(context, id), findUsers(context, volumesOf)]);
    return {
      resource: withPermittedLinks(context, describeVolume(volume, usersOf(volume.Name))),
      full: volume,
    };
  },
};
