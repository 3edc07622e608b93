import type { Context } from "../../../provider-api/context.ts";
import type { Membership, Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { listProjects, type Project, readAllProjects, readProject } from "../api/projects.ts";
import { listWorkloads, WORKLOAD_KINDS } from "../api/workloads.ts";
import { readForCopy } from "../copy/source.ts";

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
