import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { controlCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { withoutContainers } from "../../../provider-kit/containers/witness.ts";
import { idArgument } from "../api/ids.ts";
import { type Project, readProject } from "../api/projects.ts";
import { readServer } from "../api/servers.ts";
import { asStoredTag, readTags } from "../api/tags.ts";
import { serverOf, type WorkloadKind, workload } from "../api/workloads.ts";
import type { SentCreate } from "../builders/create.ts";
import { type ArgsOf, dropEmpty } from "../builders/definition.ts";
import { type FieldRules, sameRule } from "../builders/fields.ts";
import { checkRelaunch } from "../lifecycle/running.ts";
import { resolveDestination, resolveNames } from "./lookups.ts";
import { withArticle } from "./resource-type.ts";

/** The arguments that the creates of applications, databases and services have in common. */
type PlacementArgs = Pick<
  ArgsOf<"create_service">,
  keyof typeof placementArguments | "environment_uuid" | "name" | "type" | "tags" | "instant_deploy"
>;
type PlacedArgs = PlacementArgs & { environment_id: number; place: string };

export const placementArguments = {
  project_uuid: idArgument("project"),
  server_uuid: idArgument("coolify_server"),
  environment_name: z.string().optional().describe("Needed only if the project has several"),
  destination_uuid: z.string().optional().describe("Or its name. Needed only if the server has several"),
};

export const placementFields: FieldRules = {
  ...sameRule("project_uuid server_uuid environment_name environment_uuid destination_uuid", {
    option: true,
  }),
  ...sameRule("instant_deploy autogenerate_domain tags", { option: true }),
  force_domain_override: { option: true, danger: "It may take a domain from another resource." },
};

export function chooseEnvironment({ name, environments = [] }: Project, wanted: unknown) {
  const [match, ...others] = environments.filter(
    (one) => !wanted || one.name === wanted || one.uuid === wanted,
  );
  if (match && others.length === 0) return match;
  throw new Problem(
    match ? "ambiguous" : "not_found",
    `Name the environment as one of those in project "${name}": ${environments.map((one) => one.name).join(", ")}.`,
  );
}

/** Also adds two keys that are not sent: `environment_id`, which is stored for the read-back, and `place`, for titles. */
export async function resolvePlacement(context: Context, args: PlacementArgs) {
  const project = await readProject(context, args.project_uuid);
  const environment = chooseEnvironment(project, args.environment_name ?? args.environment_uuid);
  const server = await readServer(context, args.server_uuid);
  const { destination_uuid: destination } = args;
  return {
    ...(await resolveNames(context, args)),
    environment_name: environment.name,
    environment_uuid: environment.uuid,
    environment_id: environment.id,
    destination_uuid: destination ? await resolveDestination(context, destination, server.uuid) : undefined,
    place: `${project.name}/${environment.name} on ${server.name}`,
  };
}

export function assessPlacement(
  kind: WorkloadKind,
  args: PlacedArgs,
  similar: JsonObject[],
  warnings: unknown[] = [],
) {
  const taken = args.name && similar.length > 0;
  return {
    title: dropEmpty([`create ${kind}`, args.name ?? args.type, `in ${args.place}`]).join(" "),
    warnings: dropEmpty([
      taken && `This environment already has ${withArticle(kind)} named "${args.name}".`,
      ...warnings,
    ]),
  };
}

/** The hooks that the creates of applications, databases and services share. */
export function placementHooks(kind: WorkloadKind) {
  return {
    undoneBy: `delete_${kind}` as const,
    resembles: (row: JsonObject, args: PlacedArgs) =>
      row.environment_id === args.environment_id && (!args.name || row.name === args.name.trim()),
    async alsoDiffering(context: Context, created: JsonObject, args: PlacedArgs) {
      const row = workload.parse(created);
      const server = serverOf(row);
      const tags = (args.tags ?? []).map(asStoredTag);
      const attached = tags.length > 0 ? await readTags(context, kind, row.uuid) : [];
      return dropEmpty([
        row.environment_id !== args.environment_id && "environment",
        server && server.uuid !== args.server_uuid && "server",
        tags.some((tag) => !attached.includes(tag)) && "set of tags",
      ]);
    },
  };
}

/** With `instant_deploy`, a database or service is not done until it runs. */
export function awaitFirstStart(kind: WorkloadKind) {
  return async (
    context: Context,
    { uuid }: JsonObject,
    { args, sentAt, receipt }: SentCreate<PlacementArgs>,
  ) =>
    args.instant_deploy
      ? checkRelaunch(
          context,
          { kind, uuid: String(uuid), wasUp: false, containers: await withoutContainers(context) },
          sentAt,
          receipt?.watch ?? {},
        )
      : undefined;
}

export function describeFirstStart(
  { ref }: Context,
  kind: WorkloadKind,
  row: JsonObject,
  args: PlacementArgs,
) {
  if (args.instant_deploy) return { message: "It is up." };
  return {
    message: "It runs once it is started.",
    next: [controlCall(ref(kind, String(row.uuid)), "start")],
  };
}
