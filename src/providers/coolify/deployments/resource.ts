import { Problem, ProviderProblem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import {
  applicationOf,
  type Deployment,
  HISTORY_LENGTH,
  listLiveDeployments,
  readDeployment,
  readHistory,
} from "../api/deployments.ts";
import { imageOf, readWorkload, type Workload } from "../api/workloads.ts";
import { readBuildLog } from "../logs/build.ts";
import { versionOf } from "./version.ts";

const MAX_HISTORY_LENGTH = 100;
/** Enough rows to get past a few previews. Each row includes its whole build log. */
const LATEST_ROWS = 3;

function triggerOf(row: Deployment): string {
  if (row.rollback) return "rollback";
  if (row.restart_only) return "restart";
  return row.is_webhook ? "push" : "deploy";
}

function factsOf(row: Deployment, application: Deployment["application"]): JsonObject {
  const image = application ? imageOf(application) : undefined;
  return {
    commit: image ? null : row.commit,
    tag: image && (versionOf(row, { image }) ?? null),
    message: row.commit_message?.split("\n")[0],
    trigger: triggerOf(row),
    pull_request: row.pull_request_id || undefined,
    created_at: row.created_at?.replace(/\.\d+Z$/, "Z"),
  };
}

export function summarizeDeployment(
  context: Context,
  row: Deployment,
  application = row.application,
): JsonObject {
  return {
    ref: context.ref("deployment", row.deployment_uuid),
    status: row.status,
    ...factsOf(row, application),
  };
}

export async function summarizeHistory(context: Context, uuid: string, take?: number, skip?: number) {
  const [{ count, deployments }, application] = await Promise.all([
    readHistory(context, uuid, take, skip),
    readWorkload(context, "application", uuid),
  ]);
  const rows = deployments.map(
    (row): JsonObject => ({
      ...summarizeDeployment(context, row, application),
      server: application.additional_networks_count ? row.server_name : undefined,
    }),
  );
  return { count, deployments: rows };
}

export async function listHistorySince(context: Context, uuid: string, since: Date | undefined) {
  const { deployments } = await summarizeHistory(context, uuid, since ? MAX_HISTORY_LENGTH : HISTORY_LENGTH);
  return deployments.filter((row) => !(since && new Date(String(row.created_at)) < since));
}

/** The newest deployment that is not a preview. */
export async function readLatestDeployment(context: Context, uuid: string): Promise<Deployment | undefined> {
  const { deployments } = await readHistory(context, uuid, LATEST_ROWS);
  return deployments.find((row) => !row.pull_request_id);
}

/** The version that a finished deployment put in service. */
function describeLive(row: Deployment, application: Workload): JsonObject {
  const { commit, tag, message, trigger, created_at } = factsOf(row, application);
  return {
    version: tag ?? commit,
    message,
    trigger,
    since: row.finished_at?.replace(/^(\S{10})[ T]([\d:]{8})(\.\d+)?Z?$/, "$1T$2Z") ?? created_at,
  };
}

/** A failed deployment leaves the old container serving, so the application's status does not show it. */
export async function describeLastDeployment(
  context: Context,
  application: Workload,
): Promise<{ status?: string; note?: string; live?: JsonObject }> {
  try {
    const { deployments } = await readHistory(context, application.uuid, LATEST_ROWS);
    const rows = deployments.filter((row) => !row.pull_request_id);
    const [last] = rows;
    const finished = rows.find(({ status }) => status === "finished");
    const live = finished && describeLive(finished, application);
    if (last?.status !== "failed") return { status: last?.status, live };
    const ref = context.ref("deployment", last.deployment_uuid);
    const note = `The last deployment failed, so any running container has an earlier version. Read the logs of ${ref}.`;
    return { status: last.status, note, live };
  } catch (error) {
    if (!(error instanceof ProviderProblem)) throw error;
    return { note: `The last deployment could not be read: ${error.message}` };
  }
}

function describeDeployment(row: Deployment): Resource {
  const application = applicationOf(row);
  const name = row.application_name ?? row.deployment_uuid;
  return {
    kind: "deployment",
    id: row.deployment_uuid,
    name,
    status: row.status,
    domains: [],
    addresses: [],
    links: application ? [{ relation: "application", kind: "application", id: application, name }] : [],
    details: { ...factsOf(row, row.application), finished_at: row.finished_at ?? undefined },
  };
}

export const deploymentKind: ResourceKind = {
  kind: "deployment",
  secondary: true,
  operations: {
    list: "coolify.list_deployments",
    read: "coolify.get_deployment",
    buildLogs: "coolify.get_deployment_logs",
  },
  list: async (context) => (await listLiveDeployments(context)).map(describeDeployment),
  async read(context, id) {
    const row = await readDeployment(context, id);
    // The log and the application are large, and each has its own operation.
    const { logs: _logs, application: _application, ...full } = row;
    return { resource: describeDeployment(row), full };
  },
  async logs(context, id, { source }) {
    if (source !== "runtime") return readBuildLog(context, await readDeployment(context, id));
    throw new Problem(
      "invalid_arguments",
      "A deployment has only a build log. Read the logs of its application instead.",
    );
  },
};
