import { Problem } from "../../core/problem.ts";
import type { OperationId } from "../../provider-api/call.ts";
import type { ContainerHost } from "../../provider-api/container-host.ts";
import type { Context } from "../../provider-api/context.ts";
import { findContainer, inspectContainer, listContainers } from "./api/containers.ts";
import { readLog } from "./api/logs.ts";

export function containerHost(context: Context): ContainerHost {
  const { name } = context.connection;

  function requirePermission(operation: OperationId): void {
    if (!context.permits(operation))
      throw new Problem("capability", `The allow and deny lists do not permit ${operation} on "${name}".`);
  }

  return {
    name,
    ref: (container) => context.ref("container", container.name),
    async list(labels) {
      requirePermission("docker.list_containers");
      return listContainers(context, labels);
    },
    async inspect(container) {
      requirePermission("docker.get_container");
      return findContainer(context, container);
    },
    async logs(container, lines) {
      requirePermission("docker.get_container_logs");
      return readLog(context, await inspectContainer(context, container), lines);
    },
    files() {
      throw new Problem("unsupported", `The files of "${name}" cannot be reached.`);
    },
  };
}
