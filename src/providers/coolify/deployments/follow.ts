import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { type Deployment, isLive, listRecentDeployments, readDeployment } from "../api/deployments.ts";
import { isLater } from "../api/shapes.ts";
import { readVariables } from "../api/variables.ts";
import { imageOf, readWorkload, type Workload } from "../api/workloads.ts";
import { checkAdditionalServers } from "./additional-servers.ts";
import { explainFailure } from "./failure.ts";
import { checkFinished } from "./finished.ts";
import { checkLoadedFile } from "./loaded-file.ts";
import { checkPostCommand, postCommandLog } from "./post-command.ts";
import type { Baseline, Progress } from "./state.ts";
import { versionOf } from "./version.ts";

/** After a lost reply, finds the deployment that the request created, if any. */
export async function findRequestedDeployment(context: Context, { uuid, newest }: Baseline) {
  const later = (await listRecentDeployments(context, uuid)).filter(
    (row) => row.id > newest && !row.is_webhook,
  );
  return later.at(-1)?.deployment_uuid;
}

/** Checks a deployment once and, if it has finished, the application. */
export async function followDeployment(
  context: Context,
  app: Baseline,
  progress: Progress,
): Promise<Check<Progress>> {
  const readApplication = () => readWorkload(context, "application", app.uuid);
  if (progress.finishedAt !== undefined)
    return checkFinished(context, app, await readApplication(), progress);

  // Near the rate limit, all changes that are waiting share one cached list of live deployments.
  const live = context.isNearRateLimit && progress.deployment ? await context.list("deployment") : [];
  const listed = live.find(({ id }) => id === progress.deployment);
  if (listed) return pendingCheck(context, listed.id, describeLive(app, listed.status), progress);

  const row = await findDeployment(context, app, progress);
  if (!row) {
    return {
      status: "failed",
      reason: "rate_limited",
      message: `Coolify acknowledged a deployment of "${app.name}" but stored none, as it does when the server's queue is full. Try again when the queue is shorter.`,
      receipt: { abandoned: true },
      next: [{ tool: "find", args: { kind: "deployment" } }],
    };
  }
  const receipt = { ...progress, deployment: row.deployment_uuid, commit: row.commit ?? undefined };
  if (row.status === "finished") return followFinished(context, app, await readApplication(), row, receipt);
  if (row.status === "failed" || row.status.startsWith("cancelled")) {
    return { ...(await explainFailure(context, row, app)), receipt: { ...receipt, abandoned: true } };
  }
  return pendingCheck(context, row.deployment_uuid, describeLive(app, row.status), receipt);
}

function describeLive({ name }: Baseline, status = "under way"): string {
  return `The deployment of "${name}" is ${status.replace("_", " ")}.`;
}

function pendingCheck(context: Context, id: string, message: string, receipt: Progress): Check<Progress> {
  return {
    status: "pending",
    message,
    receipt,
    data: { deployment: context.ref("deployment", id) },
  };
}

async function findDeployment(
  context: Context,
  app: Baseline,
  progress: Progress,
): Promise<Deployment | undefined> {
  if (progress.deployment) {
    const row = await undefinedOn(readDeployment(context, progress.deployment), "not_found");
    if (row || !progress.skipped) return row;
  }
  const recent = await listRecentDeployments(context, app.uuid);
  // The identical deployment for which ours was skipped may have ended by now.
  return recent.find(isLive) ?? recent[0];
}

async function followFinished(
  context: Context,
  app: Baseline,
  application: Workload,
  row: Deployment,
  progress: Progress,
): Promise<Check<Progress>> {
  const image = imageOf(application);
  const seenFinishedAt = progress.seenFinishedAt ?? Date.now();
  const receipt = { ...progress, seenFinishedAt, commit: versionOf(row, { image }) ?? image?.tag };
  const faults = [
    checkLoadedFile(application),
    await checkPostCommand(context, application, row),
    await checkAdditionalServers(context, application, row, seenFinishedAt),
  ].filter((fault) => fault !== undefined);
  const waiting = faults.find(({ status }) => status === "pending");
  if (waiting)
    return pendingCheck(
      context,
      row.deployment_uuid,
      `The deployment of "${app.name}" finished. ${waiting.message}`,
      receipt,
    );

  return checkFinished(context, app, application, {
    ...receipt,
    faults,
    outdated: progress.skipped && (await predatesChanges(context, app, row)),
    finishedAt: Date.now(),
    finishedUpstream: postCommandLog(row)[0]?.timestamp ?? row.finished_at ?? row.updated_at ?? undefined,
  });
}

async function predatesChanges(context: Context, app: Baseline, row: Deployment): Promise<boolean> {
  if (app.forVariables || app.changedMidway) return true;
  const variables = await readVariables(context, "application", app.uuid);
  return variables.some((variable) => !variable.is_preview && isLater(variable.updated_at, row.created_at));
}
