import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineSequence } from "../../../provider-api/operation.ts";
import type { Sequence } from "../../../provider-api/sequence.ts";
import { idArgument } from "../api/ids.ts";
import { readProject } from "../api/projects.ts";
import { readServer } from "../api/servers.ts";
import { isStale, stateOf } from "../api/status.ts";
import {
  listWorkloads,
  serverOf,
  WORKLOAD_KINDS,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";
import { dropEmpty } from "../builders/definition.ts";
import { chooseEnvironment } from "./placement.ts";

interface Selection {
  project_uuid?: string;
  environment_name?: string;
  server_uuid?: string;
  kinds: WorkloadKind[];
}

const APPLICATIONS: WorkloadKind[] = ["application"];
/** Databases are stopped last, so that an undo starts them first. */
const DATABASES_LAST: WorkloadKind[] = ["application", "service", "database"];

const environmentName = z.string().optional().describe("All of the project's unless given");
const kinds = z.array(z.enum(WORKLOAD_KINDS)).min(1).optional();

async function select(context: Context, { project_uuid, environment_name, server_uuid, kinds }: Selection) {
  if (environment_name && !project_uuid)
    throw new Problem("invalid_arguments", "environment_name needs a project as uuid.");
  const project = project_uuid ? await readProject(context, project_uuid) : undefined;
  const server = server_uuid ? await readServer(context, server_uuid) : undefined;
  const environment = project && environment_name ? chooseEnvironment(project, environment_name) : undefined;
  const environments = environment ? [environment] : project?.environments;
  const isInside = (row: Workload) =>
    (!project || environments?.some(({ id }) => id === row.environment_id)) &&
    (!server || serverOf(row)?.uuid === server.uuid);

  const members: { kind: WorkloadKind; row: Workload }[] = [];
  for (const kind of new Set(kinds)) {
    members.push(...(await listWorkloads(context, kind)).filter(isInside).map((row) => ({ kind, row })));
  }
  const place = dropEmpty([
    project && `in ${dropEmpty([project.name, environment?.name]).join("/")}`,
    server && `on ${server.name}`,
  ]).join(" ");
  return { members, place: place || `of ${context.connection.name}` };
}

/** Makes one step for each running resource, so that each is checked and undone separately. */
async function forAllRunning(
  context: Context,
  verb: "restart" | "deploy" | "stop",
  selection: Selection,
  force?: boolean,
): Promise<Sequence> {
  const { members, place } = await select(context, selection);
  const unreachable = members.filter(({ row }) => isStale(row));
  const stopped = members.filter(({ row }) => !isStale(row) && stateOf(row) === "exited");
  const running = members.filter((member) => !unreachable.includes(member) && !stopped.includes(member));

  const namesOf = (some: typeof members) => some.map(({ row }) => row.name).join(", ");
  const warnings = dropEmpty([
    stopped.length > 0 && `Left out, because they are stopped: ${namesOf(stopped)}.`,
    unreachable.length > 0 && `Left out, because Coolify cannot reach their server: ${namesOf(unreachable)}.`,
  ]);
  const what = [...new Set(selection.kinds)].map((kind) => `${kind}s`).join(", ");
  if (running.length === 0) {
    throw new Problem("not_found", [`There are no running ${what} ${place}.`, ...warnings].join(" "));
  }
  return {
    title: `${force ? "rebuild" : verb} all running ${what} ${place} (${running.length})`,
    together: true,
    warnings,
    calls: running.map(({ kind, row }) => ({
      ...(force && kind === "application"
        ? callTo("coolify.deploy_application", { uuid: row.uuid, force })
        : callTo(`coolify.${verb}_${kind}`, { uuid: row.uuid })),
      dangers: [
        `It ${verb}s everything ${place} at once${verb === "deploy" ? ", with the newest code" : ""}.`,
      ],
    })),
  };
}

const ofProject = {
  uuid: idArgument("project"),
  environment_name: environmentName,
  kinds: kinds.describe("Only applications unless given"),
};

export const batchOperations = [
  defineSequence({
    id: "coolify.restart_project",
    summary: "Restart every running application of a project or of one of its environments",
    keywords: "restart_project_apps all bulk bounce",
    method: "POST",
    path: "/applications/{uuid}/restart",
    effect: "destructive",
    args: z.strictObject(ofProject),
    sequence: (context, { uuid, environment_name, kinds = APPLICATIONS }) =>
      forAllRunning(context, "restart", { project_uuid: uuid, environment_name, kinds }),
  }),
  defineSequence({
    id: "coolify.redeploy_project",
    summary: "Deploy every running application of a project or of one of its environments again",
    keywords: "all bulk rebuild",
    method: "POST",
    path: "/deploy",
    effect: "destructive",
    args: z.strictObject({
      ...ofProject,
      force: z.boolean().optional().describe("Rebuild without the cache"),
    }),
    sequence: (context, { uuid, environment_name, kinds = APPLICATIONS, force }) =>
      forAllRunning(context, "deploy", { project_uuid: uuid, environment_name, kinds }, force),
  }),
  defineSequence({
    id: "coolify.stop_all_resources",
    summary: "Stop everything that runs: in the whole team, in one project or on one server",
    keywords: "stop_all_apps emergency shut down kill switch bulk",
    method: "POST",
    path: "/applications/{uuid}/stop",
    effect: "destructive",
    args: z.strictObject({
      uuid: idArgument("project").optional().describe("A project, to stop only what is in it"),
      environment_name: environmentName,
      server_uuid: idArgument("coolify_server").optional(),
      kinds: kinds.describe("All three unless given"),
    }),
    sequence: (context, { uuid, kinds = DATABASES_LAST, ...place }) =>
      forAllRunning(context, "stop", { ...place, project_uuid: uuid, kinds }),
  }),
];
