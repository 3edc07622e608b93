import { findImage } from "../model/images.ts";
import {
  type Container,
  type Endpoint,
  formatTime,
  isRunning,
  type Mount,
  type World,
} from "../model/world.ts";

const commandOf = ({ config }: Container) => [...(config.Entrypoint ?? []), ...(config.Cmd ?? [])];

export function macAddress(address: string): string {
  const bytes = address.split(".").map((number) => Number(number).toString(16).padStart(2, "0"));
  return address && `02:42:${bytes.join(":")}`;
}

function showEndpoint({ IPAMConfig, Links, Aliases, networkId, link }: Endpoint) {
  const address = link?.address ?? "";
  return {
    IPAMConfig,
    Links,
    Aliases,
    NetworkID: networkId,
    EndpointID: link?.id ?? "",
    Gateway: address.replace(/\d+\.\d+$/, "0.1"),
    IPAddress: address,
    IPPrefixLen: address ? 16 : 0,
    IPv6Gateway: "",
    GlobalIPv6Address: "",
    GlobalIPv6PrefixLen: 0,
    MacAddress: macAddress(address),
    DriverOpts: null,
  };
}

function showNetworks({ endpoints }: Container, overrides: Partial<Endpoint> = {}) {
  return Object.fromEntries(
    [...endpoints].map(([name, endpoint]) => [name, showEndpoint({ ...endpoint, ...overrides })]),
  );
}

function showMount({ type, volume, source, target, mode, readOnly }: Mount) {
  return {
    Type: type,
    ...(volume && { Name: volume, Driver: "local" }),
    Source: source,
    Destination: target,
    Mode: mode,
    RW: !readOnly,
    Propagation: type === "bind" ? "rprivate" : "",
  };
}

export function inspectContainer(container: Container) {
  const { id, status } = container;
  const [Path = "", ...Args] = commandOf(container);
  const Networks = showNetworks(container);
  return {
    Id: id,
    Created: formatTime(container.createdAt),
    Path,
    Args,
    State: {
      Status: status,
      Running: isRunning(container),
      Paused: status === "paused",
      Restarting: status === "restarting",
      OOMKilled: container.oomKilled,
      Dead: false,
      Pid: status === "running" || status === "paused" ? 1000 + Number.parseInt(id.slice(0, 3), 16) : 0,
      ExitCode: container.exitCode,
      Error: container.error,
      StartedAt: formatTime(container.startedAt),
      FinishedAt: formatTime(container.finishedAt),
      Health: container.health,
    },
    Image: container.imageId,
    LogPath: container.startedAt ? `/var/lib/docker/containers/${id}/${id}-json.log` : "",
    Name: `/${container.name}`,
    RestartCount: container.restarts,
    Driver: "overlay2",
    Platform: "linux",
    ExecIDs: null,
    HostConfig: container.hostConfig,
    Mounts: container.mounts.map(showMount),
    Config: container.config,
    NetworkSettings: { Ports: container.ports, IPAddress: Networks.bridge?.IPAddress ?? "", Networks },
  };
}

/** A row has no aliases, and tells the health and exit code only inside the text of `Status`. */
export function listContainer(world: World, container: Container) {
  const { config, imageId } = container;
  const [path, ...args] = commandOf(container);
  return {
    Id: container.id,
    Names: [`/${container.name}`],
    // Once the tag has moved to another image, the row has the id in its place.
    Image: findImage(world, config.Image)?.id === imageId ? config.Image : imageId,
    ImageID: imageId,
    Command: [path, ...args.map((arg) => (arg.includes(" ") ? `'${arg}'` : arg))].join(" "),
    Created: Math.floor(container.createdAt / 1000),
    Ports: Object.entries(container.ports).flatMap(([key, bindings]) => {
      const port = { PrivatePort: Number.parseInt(key, 10), Type: key.split("/")[1] };
      return (
        bindings?.map(({ HostIp, HostPort }) => ({ IP: HostIp, PublicPort: +HostPort, ...port })) ?? [port]
      );
    }),
    Labels: config.Labels,
    State: container.status,
    Status: describeStatus(container, world.jobs.now),
    HostConfig: { NetworkMode: container.hostConfig.NetworkMode },
    NetworkSettings: { Networks: showNetworks(container, { Aliases: null, Links: null }) },
    Mounts: container.mounts.map((mount) => showMount(mount.isAnonymous ? { ...mount, source: "" } : mount)),
  };
}

function describeStatus({ status, health, exitCode, startedAt = 0, finishedAt = 0 }: Container, now: number) {
  const up = `Up ${describeDuration(now - startedAt)}`;
  const ended = `(${exitCode}) ${describeDuration(now - finishedAt)} ago`;
  return {
    created: "Created",
    running: health ? `${up} (${health.Status.replace("starting", "health: starting")})` : up,
    paused: `${up} (Paused)`,
    restarting: `Restarting ${ended}`,
    exited: `Exited ${ended}`,
  }[status];
}

function describeDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.round(minutes / 60);
  if (seconds < 1) return "Less than a second";
  if (seconds < 60) return seconds === 1 ? "1 second" : `${seconds} seconds`;
  if (minutes < 60) return minutes === 1 ? "About a minute" : `${minutes} minutes`;
  if (hours < 48) return hours === 1 ? "About an hour" : `${hours} hours`;
  return hours < 14 * 24 ? `${Math.floor(hours / 24)} days` : `${Math.floor(hours / 24 / 7)} weeks`;
}
