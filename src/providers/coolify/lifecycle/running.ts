import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import type { ContainersBefore } from "../../../provider-kit/containers/witness.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { isStale, STALE_STATUS, statusOf } from "../api/status.ts";
import { JOB_TIMEOUT, type Watch } from "../api/watch.ts";
import { readWorkload, type WorkloadKind } from "../api/workloads.ts";
import { gatherEvidence } from "./evidence.ts";
import { describeInconclusive, judgeDownSigns, judgeUpSigns, type Started } from "./signs.ts";
import { checkByContainers } from "./witnessed.ts";

/** Checks once whether a workload has come up: by its containers if Docker shows them, or else by its status. */
export async function checkRunning(context: Context, started: Started, before: Watch): Promise<Check<Watch>> {
  return (await checkByContainers(context, started, before)) ?? checkByStatus(context, started, before);
}

/** A status that only lags never fails the check. */
export async function checkByStatus(
  context: Context,
  started: Started,
  before: Watch,
): Promise<Check<Watch>> {
  const { kind, row, since } = started;
  const data = { status: statusOf(row) };
  if (isStale(row)) {
    const status = isOverdue(context, since, JOB_TIMEOUT) ? "mismatch" : "pending";
    return { status, message: `"${row.name}" may not be up. ${STALE_STATUS}`, receipt: before, data };
  }
  const evidence = await gatherEvidence(context, kind, row, before);
  const { site, downSigns, watch } = evidence;
  const judgement = (downSigns.length > 0 ? judgeDownSigns : judgeUpSigns)(context, started, evidence);
  return { ...judgement, receipt: { ...before, ...watch }, data, unchecked: describeInconclusive(site) };
}

export interface Relaunch {
  kind: WorkloadKind;
  uuid: string;
  wasUp: boolean;
  state?: string;
  /** The status and its timestamp before the request. */
  reading?: string;
  containers?: ContainersBefore;
}

/** A database or service keeps no record of a start, so only a new container or a changed status shows that one happened. */
export async function checkRelaunch(
  context: Context,
  { kind, uuid, wasUp, state, reading, containers }: Relaunch,
  since: number,
  watch: Watch,
): Promise<Check<Watch>> {
  const row = await readWorkload(context, kind, uuid);
  const started = { kind, row, since, wasUp, containers };
  const witnessed = await checkByContainers(context, started, watch);
  if (witnessed) return witnessed;
  const check = await checkByStatus(context, started, { reading, ...watch });
  const looksUp = check.status === "confirmed" || (check.status === "unavailable" && check.receipt?.upSince);
  if (!looksUp || !wasUp || state === "exited" || watch.sawDown) return check;
  return {
    ...check,
    status: isOverdue(context, since, JOB_TIMEOUT) ? "unavailable" : "pending",
    message:
      `"${row.name}" reads ${statusOf(row)}, as it did before. ` +
      `Coolify keeps no record of restarting a ${kind}, so that does not prove that it happened.`,
  };
}
