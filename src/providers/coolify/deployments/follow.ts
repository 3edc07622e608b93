import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { type Deployment, isLive, readDeployment, recentDeployments } from "../api/deployments.ts";
import { isLater } from "../api/shapes.ts";
import { readVariables } from "../api/variables.ts";
import { imageOf, readWorkload, type Workload } from "../api/workloads.ts";
import { explainFailure } from "./failure.ts";
import { checkFinished } from "./finished.ts";
import { checkFurtherServers } from "./further-servers.ts";
import { checkLoadedFile } from "./loaded-file.ts";
import { checkPostCommand, postCommandLog } from "./post-command.ts";
import type { Baseline, Progress } from "./state.ts";
import { versionOf } from "./version.ts";

/** The deployment that a request with a lost reply made, if it made one. */
export async function findRequested(context: Context, { uuid, newest }: Baseline) {
  const later = (await recentDeployments(context, uuid)).filter((row) => row.id > newest && !row.is_webhook);
  return later.at(-1)?.deployment_uuid;
}

/** Takes one look at a deployment and, once it has finished, at the application. */
export async function follow(context: Context, app: Baseline, progress: Progress): Promise<Check<Progress>> {
  const readApplication = () => readWorkload(context, "application", app.uuid);
  if (progress.finishedAt !== undefined)
    return checkFinished(context, app, await readApplication(), progress);

  // One list of all that are under way serves every change that is being watched.
  const live = context.isNearRateLimit && progress.deployment ? await context.list("deployment") : [];
  const listed = live.find(({ id }) => id === progress.deployment);
  if (listed) return pending(context, listed.id, describeLive(app, listed.status), progress);

  const row = await locate(context, app, progress);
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
  return pending(context, row.deployment_uuid, describeLive(app, row.status), receipt);
}

function describeLive({ name }: Baseline, status = "under way"): string {
  return `The deployment of "${name}" is ${status.replace("_", " ")}.`;
}

function pending(context: Context, id: string, message: string, receipt: Progress): Check<Progress> {
  return {
    status: "pending",
    message,
    receipt,
    data: { deployment: context.ref("deployment", id) },
  };
}

async function locate(context: Context, app: Baseline, progress: Progress): Promise<Deployment | undefined> {
  if (progress.deployment) {
    const row = await undefinedOn(readDeployment(context, progress.deployment), "not_found");
    if (row || !progress.skipped) return row;
  }
  const recent = await recentDeployments(context, app.uuid);
  // The deployment that made ours needless may have ended since.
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
    await checkFurtherServers(context, application, row, seenFinishedAt),
  ].filter((fault) => fault !== undefined);
  const waiting = faults.find(({ status }) => status === "pending");
  if (waiting)
    return pending(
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
