import { groupBy } from "../../../../core/collections.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { findContainer } from "../../api/containers.ts";
import { readProject, serviceOf } from "../../api/projects.ts";

/** An entry of a service's `depends_on`. */
export interface Dependency {
  service: string;
  /** `service_started`, `service_healthy` or `service_completed_successfully`. */
  condition: string;
}

/** Compose writes them as `db:service_healthy:false,cache:service_started:false`. */
export function dependenciesOf({ labels }: ContainerDetail): Dependency[] {
  const entries = labels["com.docker.compose.depends_on"]?.split(",").filter(Boolean) ?? [];
  return entries.map((entry) => {
    const [service = "", condition = "service_started"] = entry.split(":");
    return { service, condition };
  });
}

/** The containers of a project's services, by name. Those of `docker compose run` are left out. */
export async function inspectProject(context: Context, project: string): Promise<ContainerDetail[]> {
  const { containers } = await readProject(context, project);
  const found = await Promise.all(containers.map(({ id }) => findContainer(context, id)));
  return found.filter((container) => container !== undefined);
}

/** Groups containers so that each only depends on those in earlier groups. */
export function groupByDependency(containers: ContainerDetail[]): ContainerDetail[][] {
  const waiting = groupBy(containers, (container) => [serviceOf(container)]);
  const groups: ContainerDetail[][] = [];
  while (waiting.size > 0) {
    const free = [...waiting].filter(
      ([, replicas]) => !replicas.flatMap(dependenciesOf).some(({ service }) => waiting.has(service)),
    );
    // Containers from different versions of a compose file can depend on each other in a cycle.
    const next = free.length > 0 ? free : [...waiting];
    groups.push(next.flatMap(([, replicas]) => replicas));
    for (const [service] of next) waiting.delete(service);
  }
  return groups;
}
