import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readProject } from "../api/projects.ts";
import { statusOf } from "../api/status.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { listWorkloads, WORKLOAD_KINDS } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, record, records } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";

const ENVIRONMENT = "/projects/{uuid}/environments/{environment_name_or_uuid}";
const DETAIL = "GET /projects/{uuid}/{environment_name_or_uuid}";

const projects: ResourceType = {
  noun: "project",
  param: "uuid",
  kind: "project",
  list: "GET /projects",
  get: "GET /projects/{uuid}",
};

/** An environment's name is always resolved to its uuid, because a name such as `envs` would match another route. */
export const environments: ResourceType = {
  noun: "environment",
  param: "environment_name_or_uuid",
  kind: "project",
  // Unlike the list of environments, the project's record has their descriptions.
  list: async (context, { uuid }) => (await readProject(context, String(uuid))).environments ?? [],
};

function environmentsOf(project: JsonObject): JsonObject[] {
  return records.parse(project.environments ?? []);
}

/** Reads the list of each kind, because an environment's own record leaves out three database engines. */
async function resourcesIn(context: Context, places: JsonObject[]) {
  const lists = WORKLOAD_KINDS.map(async (kind) =>
    (await listWorkloads(context, kind))
      .filter((row) => places.some(({ id }) => id === row.environment_id))
      .map((row) => ({ ref: context.ref(kind, row.uuid), name: row.name, status: statusOf(row) })),
  );
  return (await Promise.all(lists)).flat();
}

/** The names of the shared variables at one level. Versions before 4.3 do not list them. */
async function variablesAt(
  context: Context,
  owner: "/projects/{uuid}" | typeof ENVIRONMENT,
  args: JsonObject,
): Promise<unknown[]> {
  if (!isAtLeast(await readVersion(context), "4.3.0")) return [];
  return (await callRoute(context, { route: `GET ${owner}/envs` }, args, records)).map(({ key }) => key);
}

interface Contents {
  resources: string;
  variables: string;
}

/** The resources and shared variables in some environments of a project. `whole` adds the project's own variables. */
async function contentsOf(
  context: Context,
  uuid: unknown,
  places: JsonObject[],
  whole: boolean,
): Promise<Contents> {
  const [resources, ...variables] = await Promise.all([
    resourcesIn(context, places),
    whole ? variablesAt(context, "/projects/{uuid}", { uuid }) : [],
    ...places.map((place) =>
      variablesAt(context, ENVIRONMENT, { uuid, environment_name_or_uuid: place.uuid }),
    ),
  ]);
  return { resources: resources.map(({ name }) => name).join(", "), variables: variables.flat().join(", ") };
}

const inProject = (context: Context, row: JsonObject) =>
  contentsOf(context, row.uuid, environmentsOf(row), true);
const inEnvironment = (context: Context, row: JsonObject, args: { uuid: string }) =>
  contentsOf(context, args.uuid, [row], false);

function whyInUse({ resources, variables }: Contents): string | undefined {
  return resources || variables ? `It now holds ${resources || variables}.` : undefined;
}

function assessDeletion({ name }: JsonObject, { resources, variables }: Contents) {
  return {
    obstacle: resources
      ? { message: `"${name}" still holds ${resources}. Move or delete those first.` }
      : undefined,
    dangers: variables ? [`Its shared variables are deleted: ${variables}.`] : [],
  };
}

export const projectOperations = [
  create(projects, {
    id: "create_project",
    summary: "Create a project, which starts with a production environment",
    keywords: "new add group projects",
    route: "POST /projects",
    undoneBy: "delete_project",
    assess: (_, { name }, similar) => ({
      warnings:
        similar.length > 0 ? [`Another project is named "${name}", so that name will be ambiguous.`] : [],
    }),
    async inUse(context, row) {
      if (environmentsOf(row).length > 1) return "An environment has been added to the project since.";
      return whyInUse(await inProject(context, row));
    },
  }),
  update(projects, {
    id: "update_project",
    summary: "Rename or describe a project",
    keywords: "projects",
    route: "PATCH /projects/{uuid}",
  }),
  remove(projects, {
    id: "delete_project",
    summary: "Delete a project that holds no resources",
    keywords: "remove projects",
    route: "DELETE /projects/{uuid}",
    danger: "The project is deleted, with its environments.",
    assess: async (context, row) => assessDeletion(row, await inProject(context, row)),
  }),
  read({
    id: "list_environments",
    summary: "List a project's environments",
    keywords: "staging production stages",
    route: "GET /projects/{uuid}/environments",
    columns: ["uuid", "name"],
  }),
  read({
    id: "get_environment",
    summary: "Get one environment of a project, with the resources in it",
    keywords: "staging production contents environments verify_app",
    route: DETAIL,
    resourceType: environments,
    async fetch(context, args) {
      const row = await callRoute(context, { route: DETAIL }, args, record);
      return { ...pick(row, ["uuid", "name", "description"]), resources: await resourcesIn(context, [row]) };
    },
  }),
  create(environments, {
    id: "create_environment",
    summary: "Add an environment, such as staging, to a project",
    keywords: "new stage environments",
    route: "POST /projects/{uuid}/environments",
    undoneBy: "delete_environment",
    inUse: async (context, row, args) => whyInUse(await inEnvironment(context, row, args)),
  }),
  update(environments, {
    id: "update_environment",
    summary: "Rename or describe an environment of a project",
    route: `PATCH ${ENVIRONMENT}`,
    since: "4.3.0",
  }),
  remove(environments, {
    id: "delete_environment",
    summary: "Delete an environment that holds no resources",
    keywords: "remove staging environments",
    route: `DELETE ${ENVIRONMENT}`,
    danger: "The environment is deleted from its project.",
    assess: async (context, row, args) => assessDeletion(row, await inEnvironment(context, row, args)),
  }),
];
