import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import type { Context } from "../../../../provider-api/context.ts";
import type { Obstacle } from "../../../../provider-api/write.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findPlatform, isOrchestrator } from "./platforms.ts";
import { isActive, settingsOf } from "./settings.ts";

const ROOT_CAPABILITY = /^(CAP_)?(ALL|SYS_ADMIN|SYS_MODULE|SYS_RAWIO|SYS_PTRACE|DAC_READ_SEARCH|BPF)$/i;
const DISK_DEVICE = /^\/dev\/(sd|vd|xvd|nvme|md|dm-|mapper|disk|mmcblk|mem)/;
/** The host's system folders and its engines' sockets. A read-only mount of them still gives away secrets or the socket. */
const HOST_PATH =
  /^\/(|etc|home|var|var\/lib|(var\/)?run|(root|proc|sys|boot|var\/lib\/docker)|dev|.*\/\.ssh|.*(docker|podman|containerd)\.sock)$/;
/** Writing below these runs code on the host. */
const HOST_PROGRAMS = /^\/(usr|s?bin|lib|boot|proc|sys|etc\/(cron|systemd|ssh|sudoers|profile))([/.]|$)/;

/** Names the settings that give a container control over its host, if it has any. */
export function describeHostAccess(container: ContainerDetail): string | undefined {
  const { Privileged, PidMode, CapAdd, Devices } = settingsOf(container).HostConfig;
  const binds = container.mounts.filter(({ type, source, readOnly }) => {
    const path = posix.resolve("/", source);
    return type === "bind" && (HOST_PATH.test(path) || (!readOnly && HOST_PROGRAMS.test(path)));
  });
  const access = [
    ...(Privileged ? ["is privileged"] : []),
    ...(PidMode === "host" ? ["shares the host's processes"] : []),
    ...(CapAdd ?? [])
      .filter((name) => ROOT_CAPABILITY.test(name))
      .map((name) => `has the capability ${name}`),
    ...(Devices ?? []).flatMap(({ PathOnHost }) => (DISK_DEVICE.test(PathOnHost) ? `has ${PathOnHost}` : [])),
    ...binds.map(({ source }) => `mounts the host's ${source}`),
  ];
  return access.length > 0
    ? `${container.name} ${access.join(" and ")}, so it can control the host.`
    : undefined;
}

/** Whether a mount table is that of a process in this container. The engine mounts /etc/hostname from a folder named after the id. */
export function isMountTableOf(id: string, mountTable: string): boolean {
  return mountTable.split("\n").some((line) => {
    const [, , , source, target] = line.split(" ");
    return target === "/etc/hostname" && source?.includes(`/${id}/`);
  });
}

/** Refuses to interrupt the container that Stackhand runs in, which could then neither finish nor read back. */
export async function findOwnContainer({ id, name }: ContainerDetail): Promise<Obstacle | undefined> {
  // Only Linux has this file.
  if (!isMountTableOf(id, await readFile("/proc/self/mountinfo", "utf8").catch(() => ""))) return undefined;
  return {
    message: `Stackhand itself runs in ${name}, and would end halfway through. Use docker on the host.`,
  };
}

/** Refuses to stop a proxy in front of the engine, since no later request could start it again. */
export function findEngineProxy({ connection }: Context, container: ContainerDetail): Obstacle | undefined {
  if (connection.socketPath || connection.ssh) return undefined;
  const { name, ports, networks, aliases } = container;
  const url = new URL(connection.url);
  const urlPort = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  const hosts = [name, ...Object.values(aliases).flat(), ...networks.map(({ address }) => address)];
  const publishesPort = ports.some(
    ({ protocol, published }) => protocol === "tcp" && published?.port === urlPort,
  );
  if (!isActive(container) || !(publishesPort || hosts.includes(url.hostname))) return undefined;
  return {
    message: `Stackhand reaches the engine through ${name}, and could not start it again. Use docker on the host.`,
  };
}

export function findOrchestration({ name, labels }: ContainerDetail): Obstacle | undefined {
  const platform = findPlatform(labels);
  if (!isOrchestrator(platform)) return undefined;
  return { message: `${platform.name} starts and replaces ${name} by itself. ${platform.howToUpdate}` };
}
