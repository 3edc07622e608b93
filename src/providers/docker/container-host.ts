import { Problem } from "../../core/problem.ts";
import type { OperationId } from "../../provider-api/call.ts";
import type { ContainerHost } from "../../provider-api/container-host.ts";
import type { Context } from "../../provider-api/context.ts";
import { findContainer, inspectContainer, listContainers } from "./api/containers.ts";
import { readLog } from "./api/logs.ts";
import { learnLabels } from "./api/secrets.ts";
import { inspectVolume } from "./api/volumes.ts";
import { exportDump } from "./host/dump-archive.ts";
import { filesOf } from "./host/files.ts";
import { exportVolume } from "./host/volume-archive.ts";

export function containerHost(context: Context): ContainerHost {
  const { name } = context.connection;

  function requirePermission(operation: OperationId): void {
    if (!context.permits(operation))
      throw new Problem("capability", `The allow and deny lists do not permit ${operation} on "${name}".`);
  }

  function requireMayCopy(operation: OperationId, what: string): void {
    requirePermission(operation);
    if (!context.callerMayWrite)
      throw new Problem("capability", `Copying a ${what} from "${name}" needs the capability "write" there.`);
  }

  return {
    name,
    hostname: context.connection.socketPath ? undefined : new URL(context.connection.url).hostname,
    ref: (container) => context.ref("container", container.name),
    async list(labels) {
      requirePermission("docker.list_containers");
      const containers = await listContainers(context, labels);
      for (const container of containers) learnLabels(context, container.labels);
      return containers;
    },
    async inspect(container) {
      requirePermission("docker.get_container");
      return findContainer(context, container);
    },
    async logs(container, lines, timestamps) {
      requirePermission("docker.get_container_logs");
      return (await readLog(context, await inspectContainer(context, container), lines, { timestamps })).text;
    },
    files: (container) => filesOf(context, container),
    async volume(volume) {
      requireMayCopy("docker.copy_volume", "volume");
      await inspectVolume(context, volume);
      return (use) => exportVolume(context, volume, use);
    },
    dump(file) {
      requireMayCopy("docker.copy_dump", "dump");
      return (use) => exportDump(context, file, use);
    },
  };
}
