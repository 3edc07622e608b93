import type { Connection } from "../../../config/types.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { ResourceLink } from "../../../provider-api/resource.ts";
import { listProjects, readProject } from "./projects.ts";

const MAX_PROJECTS_SEARCHED = 12;

/** Cached without expiry, since an environment never moves to another project. */
const projectByEnvironment = new WeakMap<Connection, Map<number, string>>();

/**
 * Finds a workload's project. A workload only has its environment's id, so this may take a request for each project.
 */
export async function readProjectLinks(
  context: Context,
  environment: number | null | undefined,
): Promise<ResourceLink[]> {
  if (typeof environment !== "number") return [];
  const known = projectByEnvironment.get(context.connection) ?? new Map<number, string>();
  projectByEnvironment.set(context.connection, known);
  try {
    const projects = await listProjects(context);
    for (const { uuid } of projects.length <= MAX_PROJECTS_SEARCHED ? projects : []) {
      if (known.has(environment)) break;
      for (const { id } of (await readProject(context, uuid)).environments ?? []) known.set(id, uuid);
    }
    return projects
      .filter(({ uuid }) => uuid === known.get(environment))
      .map(({ uuid, name }) => ({ relation: "project", kind: "project", id: uuid, name }));
  } catch (error) {
    // The link is optional, so do not fail a read of the workload over it.
    if (error instanceof ProviderProblem) return [];
    throw error;
  }
}
