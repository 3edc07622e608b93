import { groupBy } from "../../../core/collections.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import { listContainers } from "../api/containers.ts";

/** The running and stopped containers that use each volume, image or network, by the keys that `keysOf` gives. */
export async function findUsers(context: Context, keysOf: (container: Container) => string[]) {
  const byKey = groupBy(await listContainers(context), (container) => [...new Set(keysOf(container))]);
  return (key: string) => byKey.get(key) ?? [];
}

export function usageStatus(users: unknown[]): string {
  return users.length > 0 ? "in_use" : "unused";
}

/** Leaves out the names of the containers that use a resource, unless the caller may list containers. */
export function withPermittedLinks(context: Context, resource: Resource): Resource {
  return context.permits("docker.list_containers") ? resource : { ...resource, links: [] };
}
