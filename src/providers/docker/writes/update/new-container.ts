import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../../../core/result.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { shortId } from "../../api/schema.ts";
import type { Image } from "../shared/images.ts";
import {
  chosenEndpoint,
  type InheritedConfig,
  isActive,
  type Settings,
  settingsOf,
} from "../shared/settings.ts";
import { UPDATE_LABEL, type UpdateLabel } from "../shared/update-label.ts";
import type { ImageSource } from "./source.ts";

/** Compose recreates a container unless this label holds the id of the image that the service's name points at. */
const COMPOSE_IMAGE_LABEL = "com.docker.compose.image";
const INHERITED_VALUES = ["User", "WorkingDir", "StopSignal", "Shell", "OnBuild", "ArgsEscaped"];

/** The requests that create a container like another. Before API 1.44, a create takes only one network. */
export interface NewContainer {
  body: JsonObject;
  furtherNetworks: [name: string, endpoint: JsonObject][];
}

/** Leaves out the entries that the image has too. */
function subtract<Value>(own: Record<string, Value>, image: JsonObject, isKept = (_key: string) => false) {
  return Object.fromEntries(
    Object.entries(own).filter(([key, value]) => isKept(key) || !isDeepStrictEqual(value, image[key])),
  );
}

function variableName(entry: string): string {
  return entry.split("=", 1)[0] ?? entry;
}

/**
 * The engine lists the user's variables first, and then the image's others in the image's order. That shows who set a
 * value even if both have it, as is common for `PGDATA`.
 */
function chosenVariables(all: string[], image: string[]): string[] {
  let inherited = image;
  for (const [index, entry] of all.entries()) {
    if (isDeepStrictEqual(all.slice(index), inherited)) return all.slice(0, index);
    inherited = inherited.filter((each) => variableName(each) !== variableName(entry));
  }
  // Nothing is inherited if a tool such as Portainer has copied the whole list from an earlier container.
  return all.filter((entry) => !image.includes(entry));
}

/** A container only inherits the image's command together with its entry point, so a cleared command means a chosen one. */
function chosenCommand(own: InheritedConfig, image: InheritedConfig): JsonObject {
  const isCommandCleared = own.Cmd.length === 0 && image.Cmd.length > 0;
  if (isDeepStrictEqual(own.Entrypoint, image.Entrypoint) && !isCommandCleared)
    return { Entrypoint: undefined, Cmd: isDeepStrictEqual(own.Cmd, image.Cmd) ? undefined : own.Cmd };
  // A list with one empty word clears the image's entry point.
  return { Entrypoint: own.Entrypoint.length > 0 ? own.Entrypoint : [""], Cmd: own.Cmd };
}

/** The engine reports a container's settings merged with its image's. This takes the image's out again. */
function chosenConfig(container: ContainerDetail, { Config, HostConfig }: Settings, image: InheritedConfig) {
  const sharesHostname = HostConfig.NetworkMode.startsWith("container:") || HostConfig.UTSMode === "host";
  const isHostnameAssigned = sharesHostname || Config.Hostname === shortId(container.id);
  return {
    ...subtract(Config, image, (key) => !INHERITED_VALUES.includes(key)),
    ...chosenCommand(Config, image),
    Hostname: isHostnameAssigned ? "" : Config.Hostname,
    Env: chosenVariables(Config.Env, image.Env),
    // An image that Compose has built carries the labels of its project and service.
    Labels: subtract(Config.Labels, image.Labels, (key) => key.startsWith("com.docker.compose.")),
    ExposedPorts: subtract(
      Config.ExposedPorts,
      image.ExposedPorts,
      (port) => port in HostConfig.PortBindings,
    ),
    Volumes: subtract(Config.Volumes, image.Volumes),
    Healthcheck: Config.Healthcheck && subtract(Config.Healthcheck, image.Healthcheck ?? {}),
  };
}

/**
 * Names every volume that the container has, since the engine would give the new one empty anonymous volumes.
 * The mounts of `--volumes-from` are named too, because their container may have been replaced since.
 */
function keptMounts({ mounts }: ContainerDetail, { HostConfig }: Settings): JsonObject {
  const isAt = (target: string) => (path: string) => posix.resolve("/", path) === posix.resolve("/", target);
  const Binds = HostConfig.Binds.filter((bind) => bind.includes(":"));
  const declared = HostConfig.Mounts.map((mount) => {
    if (mount.Type !== "volume" || mount.Source) return mount;
    return { ...mount, Source: mounts.find(({ target }) => isAt(target)(mount.Target))?.volume };
  });
  const targets = [...Binds.map((bind) => bind.split(":")[1] ?? ""), ...declared.map(({ Target }) => Target)];
  const implied = mounts
    .filter(({ type, target }) => ["volume", "bind"].includes(type) && !targets.some(isAt(target)))
    .map(({ type, volume, source, target, readOnly }) => ({
      Type: type,
      Source: volume ?? source,
      Target: target,
      ReadOnly: readOnly,
    }));
  return { Binds, Mounts: [...declared, ...implied], VolumesFrom: null };
}

/** The container's networks, led by the one that its network mode names. It may have been disconnected from that one. */
function keptNetworks(container: ContainerDetail, { HostConfig, NetworkSettings }: Settings) {
  const mode = HostConfig.NetworkMode === "default" ? "bridge" : HostConfig.NetworkMode;
  const all = Object.entries(NetworkSettings.Networks);
  const named = all.find(([name, { NetworkID }]) => name === mode || NetworkID === mode);
  const ordered = named ? [named, ...all.filter((each) => each !== named)] : all;
  const networks = ordered.map(([name, endpoint]): [string, JsonObject] => [
    name,
    chosenEndpoint(container, endpoint),
  ]);
  return { NetworkMode: (!named && all[0]?.[0]) || HostConfig.NetworkMode, networks };
}

/** Describes a container that has the settings of the old one, and takes everything else from the new image. */
export function describeNewContainer(
  old: ContainerDetail,
  images: { old: Image; new: Image },
  { name, tagWas }: ImageSource,
): NewContainer {
  const settings = settingsOf(old);
  const config = chosenConfig(old, settings, images.old.Config);
  const { NetworkMode, networks } = keptNetworks(old, settings);
  const label: UpdateLabel = {
    replaces: old.id,
    previous: { name: old.image, id: old.imageId },
    tagWas,
    wasRunning: isActive(old),
    restartPolicy: settings.HostConfig.RestartPolicy,
  };
  const Labels = {
    ...config.Labels,
    ...(COMPOSE_IMAGE_LABEL in config.Labels && { [COMPOSE_IMAGE_LABEL]: images.new.Id }),
    [UPDATE_LABEL]: JSON.stringify(label),
  };
  return {
    body: {
      ...config,
      Image: name,
      Labels,
      HostConfig: { ...settings.HostConfig, ...keptMounts(old, settings), NetworkMode },
      NetworkingConfig: { EndpointsConfig: Object.fromEntries(networks.slice(0, 1)) },
    },
    furtherNetworks: networks.slice(1),
  };
}
