import type { Connection } from "../../../config/types.ts";
import { ProviderProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Membership, Resource, ResourceKind, ResourceLink } from "../../../provider-api/resource.ts";
import { listProjects, type Project, readAllProjects, readProject } from "../api/projects.ts";
import { listWorkloads, WORKLOAD_KINDS } from "../api/workloads.ts";
import { readForCopy } from "../copy/source.ts";

const MAX_PROJECTS_SEARCHED = 12;

/** Cached without expiry, since an environment never moves to another project. */
const projectByEnvironment = new WeakMap<Connection, Map<number, string>>();

function describeProject(row: Project): Resource {
  return {
    kind: "project",
    id: row.uuid,
    name: row.name,
    domains: [],
    addresses: [],
    links: [],
    details: {
      description: row.description ?? undefined,
      environments: row.environments?.map((environment) => environment.name),
    },
  };
}

export const projectKind: ResourceKind = {
  kind: "project",
  operations: { list: "coolify.list_projects", read: "coolify.get_project" },
  list: async (context) => (await listProjects(context)).map(describeProject),
  async read(context, id) {
    const full = await readProject(context, id);
    return { resource: describeProject(full), full };
  },
  readForCopy,
};

export async function listMemberships(context: Context): Promise<Membership[]> {
  const byEnvironment = new Map(
    (await readAllProjects(context)).flatMap(({ name: project, environments = [] }) =>
      environments.map(({ id, name }) => [id, { project, environment: name }] as const),
    ),
  );
  const lists = WORKLOAD_KINDS.filter((kind) => context.permits(`coolify.list_${kind}s`)).map(async (kind) =>
    (await listWorkloads(context, kind)).flatMap(({ uuid, environment_id }) => {
      const groups = byEnvironment.get(environment_id ?? Number.NaN);
      return groups ? { ref: context.ref(kind, uuid), groups } : [];
    }),
  );
  return (await Promise.all(lists)).flat();
}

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
