import { ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { readProjectLinks } from "../api/project-links.ts";
import { findProjectOf, readProject } from "../api/projects.ts";
import type { SharedValues } from "../api/variable-format/references.ts";
import { serverOf, type Workload } from "../api/workloads.ts";
import { callRoute, records } from "../builders/request.ts";

export const SHARED_PATHS = {
  team: "/team",
  project: "/projects/{uuid}",
  environment: "/projects/{uuid}/environments/{environment_name_or_uuid}",
  server: "/servers/{uuid}",
} as const;

/** The team, project, environment or server whose shared variables a workload gets. */
interface Source {
  /** The name to show in a plan. It includes the uuid, since names are not unique. */
  owner: string;
  address: JsonObject;
}

export async function sourceOf(
  context: Context,
  workload: Workload,
  level: string,
): Promise<Source | undefined> {
  if (level === "team") return { owner: "the team", address: {} };
  if (level === "server") {
    const server = serverOf(workload);
    return server && { owner: `server "${server.name}" (${server.uuid})`, address: { uuid: server.uuid } };
  }
  const known = (await readProjectLinks(context, workload.environment_id))[0]?.id;
  const project = await (known
    ? readProject(context, known)
    : findProjectOf(context, workload.environment_id));
  if (!project) return undefined;
  const { uuid, name, environments } = project;
  const owner = `project "${name}" (${uuid})`;
  if (level === "project") return { owner, address: { uuid } };
  const environment = environments?.find(({ id }) => id === workload.environment_id);
  return (
    environment && {
      owner: `environment "${environment.name}" of ${owner}`,
      address: { uuid, environment_name_or_uuid: environment.uuid },
    }
  );
}

export interface SharedLookup {
  /** The values that Coolify shows to this token. */
  values: SharedValues;
  /** The owner of each reference's variable. */
  owners: ReadonlyMap<string, string>;
  /** The references that name no variable. */
  missing: string[];
}

/** Looks up shared references as they would resolve on this workload. */
export async function readSharedValues(
  context: Context,
  workload: Workload,
  references: string[],
): Promise<SharedLookup> {
  const values = new Map<string, string>();
  const owners = new Map<string, string>();
  const missing: string[] = [];
  for (const [level, path] of Object.entries(SHARED_PATHS)) {
    const wanted = references.filter((reference) => reference.startsWith(`{{${level}.`));
    const source = wanted.length > 0 && (await sourceOf(context, workload, level));
    if (!source) continue;
    for (const reference of wanted) owners.set(reference, source.owner);
    // Before 4.3 there is no route for shared variables.
    const rows = await valueOrProblem(
      callRoute(context, { route: `GET ${path}/envs` }, source.address, records),
    );
    if (rows instanceof ProviderProblem) continue;
    for (const reference of wanted) {
      const row = rows.find(({ key }) => reference === `{{${level}.${key}}}`);
      if (!row) missing.push(reference);
      else if (row.value !== undefined) values.set(reference, String(row.value ?? ""));
    }
  }
  return { values, owners, missing };
}
