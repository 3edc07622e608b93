import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Sent } from "../../../provider-api/write.ts";
import { readContainers } from "../../../provider-kit/containers/read.ts";
import { checkStart, judgeWithoutWitness } from "../../../provider-kit/containers/start.ts";
import {
  isActive,
  nameContainers,
  nameHosts,
  readWitness,
  summarizeState,
  toContainersBefore,
  type Witness,
} from "../../../provider-kit/containers/witness.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { KIND } from "../api/apps.ts";
import { containerQueryOf } from "../api/containers.ts";
import { learnGenerated } from "../api/form-secrets.ts";
import { type BackgroundJob, checkJob, type JobReceipt, type ReadEvidence } from "./background-job.ts";
import { learnAppSecrets } from "./logs.ts";

/** How long a container may outlive the job that stopped it. */
const STOP_TIMEOUT: Timeout = { settlePeriods: 2 };

type SentJob = Sent<JsonObject, BackgroundJob, JobReceipt>;

/** Reads an app's containers before a job. `state` is undefined unless a Docker connection leads to the Hub's machine. */
export async function readContainersBefore(context: Context, appUrn: string) {
  const reading = await readContainers(context, containerQueryOf(context, appUrn));
  const { containers } = reading;
  return {
    containers: toContainersBefore(reading),
    state: containers.length > 0 ? summarizeState(containers) : undefined,
  };
}

/** As `checkJob`. Once the job has ended, the app's containers have the last word, if a Docker connection shows them. */
export async function checkWitnessedJob(
  context: Context,
  sent: SentJob,
  readEvidence?: ReadEvidence,
): Promise<Check<JobReceipt>> {
  const { urn, name, expected, containers } = sent.state;
  const check = await checkJob(context, sent, readEvidence);
  const isJobRunning = check.receipt !== undefined && !check.receipt.resting;
  const witness = isJobRunning
    ? undefined
    : await readWitness(context, containerQueryOf(context, urn), containers);
  if (!witness) {
    const watch = sent.receipt?.containers;
    const doubt = check.status === "confirmed" && judgeWithoutWitness(context, name, watch);
    const receipt = watch ? { ...check.receipt, containers: watch } : check.receipt;
    return { ...(doubt || check), receipt };
  }
  return (expected === "running" ? judgeStart : judgeStop)(context, sent, check, witness);
}

async function judgeStart(context: Context, sent: SentJob, byHub: Check<JobReceipt>, witness: Witness) {
  const { urn, name } = sent.state;
  const isUnneeded = sent.delivery === "unneeded";
  const hasNew = witness.containers.some(({ isNew }) => isNew);
  // After a lost reply, only a new container shows that the request arrived.
  if (!byHub.receipt && !isUnneeded && !hasNew && byHub.status !== "confirmed") return byHub;
  const { containers, watch, ...verdict } = await checkStart(
    context,
    witness,
    {
      name,
      target: context.ref(KIND, urn),
      since: byHub.receipt?.resting?.since ?? sent.sentAt,
      isFinished: true,
      replaces: isUnneeded ? "none" : "some",
      learnSecrets: context.permits("hub.get_app_logs")
        ? async (log) => learnGenerated(context, (await learnAppSecrets(context, urn)).info, log)
        : undefined,
    },
    sent.receipt?.containers,
  );
  const receipt = { ...byHub.receipt, containers: watch };
  const data = { ...byHub.data, ...verdict.data };
  const hubFailed = byHub.status === "failed" || byHub.status === "mismatch";
  const both = `${byHub.message} ${verdict.message}`;
  if (hubFailed && hasNew && containers === "faulty") {
    const status = verdict.status === "pending" ? "pending" : byHub.status;
    return { ...byHub, status, message: both, receipt, data } satisfies Check;
  }
  if (byHub.status !== "confirmed" && byHub.status !== "unavailable") return { ...byHub, receipt };
  const areBothConfirmed = byHub.status === "confirmed" && verdict.status === "confirmed" && !isUnneeded;
  return { ...verdict, message: areBothConfirmed ? both : verdict.message, receipt, data };
}

function judgeStop(
  context: Context,
  sent: SentJob,
  byHub: Check<JobReceipt>,
  { hosts, containers }: Witness,
) {
  if (byHub.status !== "confirmed") return byHub;
  const data = { witness: hosts.join(", ") };
  const active = containers.filter(isActive);
  if (active.length === 0)
    return {
      ...byHub,
      message: `${byHub.message} None of its containers runs on ${nameHosts(hosts)}.`,
      data,
    };
  return {
    status: isOverdue(context, byHub.receipt?.resting?.since ?? sent.sentAt, STOP_TIMEOUT)
      ? "mismatch"
      : "pending",
    message: `The Hub calls ${sent.state.name} stopped, but Docker still shows ${nameContainers(active)} running.`,
    receipt: byHub.receipt,
    data,
  } satisfies Check<JobReceipt>;
}
