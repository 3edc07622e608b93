import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { callTo, controlCall, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { storedContainerWatch } from "../../../provider-kit/containers/start.ts";
import { storedContainers } from "../../../provider-kit/containers/witness.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { isSettled, KIND } from "../api/apps.ts";
import { callRead, callWrite, type HubTool } from "../api/call.ts";
import { wasCancelled } from "./cancellations.ts";
import { learnAppSecrets } from "./logs.ts";

/** After these commands a running app is briefly `stopped`, until the Hub starts it under a new request id. */
const FOLLOWED_BY_A_START = ["update", "reset", "backup", "restore"];
const CANCELLABLE = ["restart", "update", "reset"];
const PAST_CANCELLING = ["finalizing", "committed"];

/** How long an app may keep a status such as `starting` while no job is running. */
const STUCK_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 6 };
const FOLLOW_UP_START_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 2 };
/** How long an app must keep running, since one that crashes at start-up is `running` at first. */
const STAYS_UP_TIMEOUT: Timeout = { settlePeriods: 1 };

const jobStatusReply = z.object({
  inFlight: z.boolean(),
  appStatus: z.string().nullable(),
  command: z.string().optional(),
  phase: z.string().optional(),
  requestId: z.string().optional(),
});
type JobStatus = z.output<typeof jobStatusReply>;

/** An app's status, or null if the app is not installed. */
const appStatus = z.string().nullable();

/** The stored state of a write that the Hub runs in the background. */
export const jobState = z.object({
  urn: z.string(),
  name: z.string(),
  command: z.string(),
  /** The app's status before the job. */
  former: appStatus,
  /** The app's status after a successful job. */
  expected: appStatus,
  containers: storedContainers.optional(),
});
export type BackgroundJob = z.output<typeof jobState>;

/** The observations of a job so far. There is a receipt only once the Hub is known to have accepted the job. */
export const jobReceipt = z.object({
  requestId: z.string().optional(),
  /** The job stopped the app, for a follow-up start. */
  restarted: z.boolean().optional(),
  /** The job was seen in a phase in which it can no longer be cancelled. */
  committed: z.boolean().optional(),
  /** The command of somebody else's job on the same app. */
  overtakenBy: z.string().optional(),
  /** The app's status while no job is running, and when that status was first seen. */
  resting: z.object({ status: appStatus, since: z.number() }).optional(),
  containers: storedContainerWatch.optional(),
});
export type JobReceipt = z.output<typeof jobReceipt>;

/** Evidence of a job's outcome other than the app's status. `done` is undefined if the outcome cannot be determined. */
export interface Evidence {
  done: boolean | undefined;
  message: string;
  data?: JsonObject;
}

export type ReadEvidence = (progress: JobReceipt | undefined) => Promise<Evidence | undefined>;

export function readJobStatus(context: Context, appUrn: string): Promise<JobStatus> {
  return callRead(context, "get_operation_status", { appUrn }, jobStatusReply);
}

export async function startJob(context: Context, tool: HubTool, args: JsonObject): Promise<JobReceipt> {
  const reply = await callWrite(context, tool, args);
  return isJsonObject(reply) && typeof reply.requestId === "string" ? { requestId: reply.requestId } : {};
}

export function describeStatus(name: string, status: string | null): string {
  return `${name} is ${status?.replace("install_failed", "marked install_failed") ?? "not installed"}.`;
}

/**
 * The Hub does not report a job's outcome. This waits until no job is running and the status is stable, and judges by
 * that.
 */
export async function checkJob(
  context: Context,
  { state: job, receipt, delivery, sentAt }: Sent<JsonObject, BackgroundJob, JobReceipt>,
  readEvidence?: ReadEvidence,
): Promise<Check<JobReceipt>> {
  const { name, urn, expected } = job;
  if (delivery === "unneeded") return { status: "confirmed", message: `${name} was already ${expected}.` };

  // The request id is not passed, because it would hide a follow-up start or a newer job.
  const jobStatus = await readJobStatus(context, urn);
  const progress = updateProgress(job, receipt, jobStatus);
  const { appStatus: status, inFlight, command, phase } = jobStatus;
  if (inFlight) {
    return {
      status: "pending",
      message: `The ${command} of ${name} is in the phase "${phase}".`,
      receipt: progress,
    };
  }
  if (!isOverdue(context, progress?.resting?.since ?? sentAt, timeoutFor(job, status))) {
    const message = `${describeStatus(name, status)} Waiting to see whether that status is stable.`;
    return { status: "pending", message, receipt: progress };
  }
  const check = isSettled(status)
    ? await judgeOutcome(context, job, status, progress, await readEvidence?.(progress))
    : reportStuck(context, job, status);
  return { ...check, receipt: progress };
}

/** Returns undefined until a reply or a running job shows that the Hub accepted the write. */
function updateProgress(
  job: BackgroundJob,
  known: JobReceipt | undefined,
  jobStatus: JobStatus,
): JobReceipt | undefined {
  const { inFlight, command, requestId, appStatus: status } = jobStatus;
  const isOurs = inFlight && (known?.requestId ? requestId === known.requestId : command === job.command);
  if (!known && !isOurs) return undefined;

  const progress = { ...known, resting: undefined };
  if (isOurs) progress.requestId ??= requestId;
  if (isOurs && PAST_CANCELLING.includes(String(jobStatus.phase))) progress.committed = true;
  const isFollowUp = awaitsStart(job) && (inFlight ? command === "start" : status === "stopped");
  if (isFollowUp) progress.restarted = true;
  else if (inFlight && !isOurs && command !== "generate_env") progress.overtakenBy = command;
  if (inFlight) return progress;
  return {
    ...progress,
    resting: known?.resting?.status === status ? known.resting : { status, since: Date.now() },
  };
}

function awaitsStart({ command, former }: BackgroundJob): boolean {
  return former === "running" && FOLLOWED_BY_A_START.includes(command);
}

function timeoutFor(job: BackgroundJob, status: string | null): Timeout {
  if (!isSettled(status)) return STUCK_TIMEOUT;
  if (status === "stopped" && awaitsStart(job)) return FOLLOW_UP_START_TIMEOUT;
  return status === "running" && job.expected === "running" ? STAYS_UP_TIMEOUT : {};
}

async function judgeOutcome(
  context: Context,
  job: BackgroundJob,
  status: string | null,
  progress: JobReceipt | undefined,
  evidence: Evidence | undefined,
): Promise<Check<JobReceipt>> {
  const { name, urn, command, former, expected } = job;
  const message = [evidence?.message, describeStatus(name, status)].filter(Boolean).join(" ");
  const { data, done } = evidence ?? {};

  if (!progress && status === former && !done) {
    const leavesNoTrace = expected === former && done === undefined;
    return { status: leavesNoTrace ? "unavailable" : "untouched", message };
  }
  const mayBeCancelled = CANCELLABLE.includes(command) && status === former && !done && !progress?.committed;
  if (mayBeCancelled && progress?.requestId && (await wasCancelled(context, progress.requestId))) {
    return { status: "failed", message: `The ${command} was cancelled. ${describeStatus(name, status)}` };
  }
  // The other job alone would have led to the same status, so the status proves nothing.
  const provesNothing = progress?.overtakenBy && expected === former && !done;
  if (status === expected && done !== false && !provesNothing) {
    return { status: evidence && done === undefined ? "unavailable" : "confirmed", message, data };
  }
  if (progress?.overtakenBy) {
    return {
      status: "mismatch",
      message: `Another operation (${progress.overtakenBy}) took over. ${message}`,
      data,
    };
  }
  if (status === null) {
    return {
      status: "failed",
      message: `The ${command} was cancelled. ${message}`,
      leftNothing: former === null,
    };
  }

  const target = context.ref(KIND, urn);
  const { failure } = await learnAppSecrets(context, urn);
  const cause = failure ? ` The Hub says: ${failure.message}` : "";
  const restart = status === "stopped" && former === "running" ? [controlCall(target, "start")] : [];
  return {
    status: "failed",
    message: `${done ? `${name} did not come back after the ${command}.` : `The ${command} failed.`} ${message}${cause}`,
    data,
    next: [{ tool: "logs", args: { target } }, ...restart],
  };
}

function reportStuck(
  context: Context,
  { name, urn }: BackgroundJob,
  status: string | null,
): Check<JobReceipt> {
  const args = { appUrn: context.ref(KIND, urn) };
  return {
    status: "mismatch",
    message: `${name} stays ${status} although no operation is running, which happens after a restart of the Hub. hub.cancel_operation resets the status.`,
    next: [writeCall(callTo("hub.cancel_operation", args))],
  };
}

/** Whether the app settled in another status than the expected one, which leaves nothing to undo. */
export function missedExpectedStatus({
  state,
  receipt,
}: Sent<JsonObject, BackgroundJob, JobReceipt>): boolean {
  return receipt?.resting !== undefined && receipt.resting.status !== state.expected;
}

export async function describeStatusDrift(
  context: Context,
  { state }: Sent<JsonObject, BackgroundJob, JobReceipt>,
) {
  const { appStatus: status } = await readJobStatus(context, state.urn);
  return status === state.expected ? undefined : describeStatus(state.name, status);
}
