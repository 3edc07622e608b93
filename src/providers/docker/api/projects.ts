import { groupBy } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { filterContainers, listContainers } from "./containers.ts";
import { sortByName } from "./schema.ts";

export const PROJECT_LABEL = "com.docker.compose.project";
export const SERVICE_LABEL = "com.docker.compose.service";

/** The engine does not know compose projects. A project is the containers that have its name as a label. */
export interface Project {
  name: string;
  /** Sorted by name. Leaves out the containers of `docker compose run`, as `docker compose ps` does. */
  containers: Container[];
}

export function projectOf({ labels }: Container): string | undefined {
  return labels["com.docker.compose.oneoff"] === "True" ? undefined : labels[PROJECT_LABEL] || undefined;
}

export function serviceOf({ labels, name }: Container): string {
  return labels[SERVICE_LABEL] ?? name;
}

function toProjects(containers: Container[]): Project[] {
  const groups = groupBy(sortByName(containers), (container) => [projectOf(container) ?? []].flat());
  return [...groups].map(([name, members]) => ({ name, containers: members }));
}

export async function listProjects(context: Context): Promise<Project[]> {
  return toProjects(await filterContainers(context, { label: [PROJECT_LABEL] }));
}

export async function readProject(context: Context, name: string): Promise<Project> {
  const [project] = toProjects(await listContainers(context, { [PROJECT_LABEL]: name }));
  if (project) return project;
  throw new Problem(
    "not_found",
    `No container on "${context.connection.name}" belongs to a compose project "${name}".`,
  );
}
