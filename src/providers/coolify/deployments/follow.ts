import type { Context } from "../../../catalog/context.ts";
import type { Check } from "../../../catalog/operation.ts";
import { toProblem } from "../../../core/problem.ts";
import { unless } from "../../../core/tolerate.ts";
import { type Deployment, isLive, readDeployment, recentDeployments } from "../api/deployments.ts";
import { isLater } from "../api/shapes.ts";
import { isUp, statusOf } from "../api/status.ts";
import { readVariables } from "../api/variables.ts";
import { readWorkload } from "../api/workloads.ts";
import { runsNow } from "../lifecycle/container.ts";
import { awaitDeployed, type Watch } from "../lifecycle/watch.ts";
import { buildLog } from "../logs/build.ts";
import { explainingLines } from "../logs/excerpt.ts";
import { COMMIT, shortCommit } from "./commit.ts";

/** An application as it was before a deployment was requested. */
export interface Baseline {
  uuid: string;
  name: string;
  /** The row number of its newest deployment, or 0. Any higher one came later. */
  newest: number;
  /** The commit of its last finished deployment. */
  lastCommit?: string;
  /** That commit, if the application was up on it and Coolify can go back to it. */
  previous?: string;
  /** Whether its stored status read as up. */
  wasUp?: boolean;
  /** The deployment is to apply variables that have just changed. */
  forVariables?: boolean;
}

export interface Progress extends Watch {
  deployment?: string;
  /** Coolify dropped the request in favour of a like one that was under way. */
  skipped?: boolean;
  /** That other deployment was requested before the variables last changed. */
  outdated?: boolean;
  commit?: string;
  /** When the deployment finished, by Coolify's clock. */
  finishedUpstream?: string;
  /** When the deployment was first seen finished, by our clock. */
  finishedAt?: number;
  /** It ended without replacing anything. */
  abandoned?: boolean;
}

/** The deployment that a request with a lost reply made, if it made one. */
export async function findRequested(context: Context, { uuid, newest }: Baseline) {
  const later = (await recentDeployments(context, uuid)).filter((row) => row.id > newest && !row.is_webhook);
  return later.at(-1)?.deployment_uuid;
}

/** Takes one look at a deployment and, once it has finished, at the application. */
export async function follow(context: Context, app: Baseline, progress: Progress): Promise<Check<Progress>> {
  if (progress.finishedAt !== undefined) return awaitApplication(context, app, progress, progress.finishedAt);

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
  if (row.status === "finished") {
    const finishedAt = Date.now();
    const outdated = progress.skipped && (await predatesVariables(context, app, row));
    const finished = { ...receipt, outdated, finishedAt, finishedUpstream: row.finished_at ?? undefined };
    return awaitApplication(context, app, finished, finishedAt);
  }
  if (row.status === "failed" || row.status.startsWith("cancelled")) {
    return { ...(await explainFailure(context, app, row)), receipt: { ...receipt, abandoned: true } };
  }
  return {
    status: "pending",
    message: `The deployment of "${app.name}" is ${row.status.replace("_", " ")}.`,
    receipt,
    data: { deployment: context.ref("deployment", row.deployment_uuid) },
  };
}

async function locate(context: Context, app: Baseline, progress: Progress): Promise<Deployment | undefined> {
  if (progress.deployment) {
    const row = await unless(readDeployment(context, progress.deployment), "not_found");
    if (row || !progress.skipped) return row;
  }
  const recent = await recentDeployments(context, app.uuid);
  // The deployment that made ours needless may have ended since.
  return recent.find(isLive) ?? recent[0];
}

async function predatesVariables(context: Context, app: Baseline, row: Deployment): Promise<boolean> {
  if (app.forVariables) return true;
  const variables = await readVariables(context, "application", app.uuid);
  return variables.some((variable) => !variable.is_preview && isLater(variable.updated_at, row.created_at));
}

async function awaitApplication(
  context: Context,
  app: Baseline,
  progress: Progress,
  finishedAt: number,
): Promise<Check<Progress>> {
  const row = await readWorkload(context, "application", app.uuid);
  const renewed =
    progress.renewed || app.wasUp === false || isLater(row.last_online_at, progress.finishedUpstream);
  const check = await awaitDeployed(context, row, finishedAt, { ...progress, renewed });
  const failed = check.status === "failed";
  const { commit } = progress;
  const before = app.lastCommit !== commit && app.lastCommit?.match(COMMIT)?.[0];
  const sentences = [
    progress.skipped && "Coolify skipped this request for a like one that was under way.",
    `The deployment finished${failed ? ", but" : ";"} ${check.message}`,
    failed && "No earlier version is serving in its place.",
    before && commit && `Its commit went from ${shortCommit(before)} to ${shortCommit(commit)}.`,
    progress.outdated && "That deployment predates the change of variables, and may lack it. Deploy again.",
  ];
  const result = {
    ...check,
    message: sentences.filter(Boolean).join(" "),
    receipt: { ...progress, ...check.receipt },
    data: {
      ...check.data,
      deployment: progress.deployment && context.ref("deployment", progress.deployment),
      commit,
      previous_commit: before || undefined,
    },
  };
  const target = context.ref("application", app.uuid);
  if (failed) return { ...result, next: [...(check.next ?? []), ...wayOut(target, app, commit)] };
  if (!progress.outdated || check.status === "pending") return result;
  const next = [{ tool: "deploy", args: { targets: [target] } }];
  return { ...result, status: "mismatch", reason: "conflict", next };
}

/** Only a commit that the application was seen up on is offered. Otherwise the choice is the caller's. */
function wayOut(target: string, { previous }: Baseline, commit: string | undefined) {
  if (!previous) return [{ tool: "get", args: { target, view: "history" } }];
  return previous === commit ? [] : [{ tool: "deploy", args: { targets: [target], rollback_to: previous } }];
}

async function explainFailure(context: Context, app: Baseline, row: Deployment): Promise<Check<Progress>> {
  const now = await readWorkload(context, "application", app.uuid);
  const deployment = context.ref("deployment", row.deployment_uuid);
  const serves = isUp(now) && (await runsNow(context, "application", now)) !== false;
  const serving = serves
    ? `The previous version still serves (${statusOf(now)}).`
    : `No healthy version is serving (${isUp(now) ? "exited" : statusOf(now)}).`;
  const data = { deployment, commit: row.commit, previous_version_serves: serves };
  if (row.status !== "failed") {
    return { status: "failed", message: `The deployment of "${app.name}" was cancelled. ${serving}`, data };
  }
  const message = `The deployment of "${app.name}" failed. ${serving}`;
  try {
    const { text } = await buildLog(context, row, app.uuid);
    return {
      status: "failed",
      message,
      data: { ...data, untrusted_log: explainingLines(text) },
      next: [{ tool: "logs", args: { target: deployment } }],
    };
  } catch (error) {
    const { reason, message: why } = toProblem(error);
    return { status: "failed", message, data, unchecked: [{ source: "build log", reason, message: why }] };
  }
}
