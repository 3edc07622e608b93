import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";
import { isStale, STALE_STATUS, statusOf } from "../api/status.ts";
import { JOB_TIMEOUT, STATUS_TIMEOUT, type Watch } from "../api/watch.ts";
import { readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { type Evidence, gatherEvidence } from "./evidence.ts";

/** How long an observation must last before it counts. */
const STABLE_TIME: Timeout = { settlePeriods: 1 };

/** A workload whose containers have been started, or are about to be. */
export interface Started {
  kind: WorkloadKind;
  row: Workload;
  /** When the deployment finished, or the start was requested. */
  since: number;
  /** The status was up before the start, so an up status may still describe the old container. */
  wasUp: boolean;
}

type Judgement = Omit<Check, "receipt">;

/** Checks once whether a workload has come up. A status that only lags never fails the check. */
export async function checkRunning(context: Context, started: Started, before: Watch): Promise<Check<Watch>> {
  const { kind, row, since } = started;
  const data = { status: statusOf(row) };
  if (isStale(row)) {
    const status = isOverdue(context, since, JOB_TIMEOUT) ? "mismatch" : "pending";
    return { status, message: `"${row.name}" may not be up. ${STALE_STATUS}`, receipt: before, data };
  }
  const evidence = await gatherEvidence(context, kind, row, before);
  const { site, downSigns, watch } = evidence;
  const judgement = (downSigns.length > 0 ? judgeDownSigns : judgeUpSigns)(context, started, evidence);
  const isInconclusive = site?.state === "unreachable" || site?.state === "unclear";
  const unchecked = isInconclusive
    ? [{ source: "site", message: `${site.seen}, which proves nothing.` }]
    : undefined;
  return { ...judgement, receipt: watch, data, unchecked };
}

/** No sign says that the workload is down. Confirms if something proves that the new container is up. */
function judgeUpSigns(context: Context, { row, since, wasUp }: Started, evidence: Evidence): Judgement {
  const { status, site, watch } = evidence;
  const reads = `"${row.name}" reads ${statusOf(row)}`;
  const answers = site?.state === "answers";
  // A page proves only one container, and services and compose applications have several.
  const siteProves = answers && !row.applications && row.build_pack !== "dockercompose";
  if (status === "lagging" && !siteProves) {
    if (!isOverdue(context, since, STATUS_TIMEOUT)) {
      return {
        status: "pending",
        message: `${reads} so far. Coolify's status follows a start by up to five minutes.`,
      };
    }
    return { status: "unavailable", message: `${reads} even now, so it is not known to be up.` };
  }
  if (!isOverdue(context, watch.upSince ?? Date.now(), STABLE_TIME)) {
    return { status: "pending", message: `"${row.name}" seems to be up; checking that it stays up.` };
  }
  const statusProves = status === "up" && (watch.renewed || !wasUp);
  if (statusProves || siteProves) {
    const message = `"${row.name}" is up${statusProves ? ` (${statusOf(row)})` : ""}${answers ? `: ${site.seen}` : ""}.`;
    return { status: "confirmed", message };
  }
  return {
    status: isOverdue(context, since, JOB_TIMEOUT) ? "unavailable" : "pending",
    message: `${reads}, but that may describe the old container.`,
  };
}

/** A single sign may be outdated, or a slow start. A workload counts as down after two signs, or one that lasts. */
function judgeDownSigns(context: Context, { kind, row }: Started, evidence: Evidence): Judgement {
  const { status, site, downSigns, watch } = evidence;
  const { doubtedSince = Date.now(), reading, faultyReading } = watch;
  // A finished deployment has started its containers. A database or service may still be starting.
  const deployed = kind === "application";
  const siteFails = site?.state === "down" || site?.state === "error";
  const agreed = deployed && downSigns.length > 1 && isOverdue(context, doubtedSince, STABLE_TIME);
  const seenTwice = status === "faulty" && reading !== faultyReading;
  const lasted =
    isOverdue(context, doubtedSince, STATUS_TIMEOUT) ||
    (isOverdue(context, doubtedSince, JOB_TIMEOUT) && (seenTwice || (deployed && siteFails)));

  const signs = downSigns.join(", and ");
  if (!agreed && !lasted) return { status: "pending", message: `"${row.name}" is not up yet: ${signs}.` };
  const next = suggestNextCalls(context, kind, row, status === "up" || statusOf(row).startsWith("running"));
  if (site?.state === "down" && downSigns.length === 1) {
    const fix = "The proxy cannot reach it: check that it listens on the exposed port, on all addresses.";
    return { status: "failed", message: `"${row.name}" is not up: ${signs}. ${fix}`, next };
  }
  if (agreed || (status === "faulty" && site?.state !== "answers")) {
    return { status: "failed", message: `"${row.name}" is not up: ${signs}.`, next };
  }
  return { status: "mismatch", message: `"${row.name}" may not be up: ${signs}.`, next };
}

function suggestNextCalls(context: Context, kind: WorkloadKind, row: Workload, hasLog: boolean) {
  const target = context.ref(kind, row.uuid);
  if (kind === "service" || (kind === "database" && !hasLog)) return [{ tool: "get", args: { target } }];
  return [{ tool: "logs", args: hasLog ? { target } : { target, source: "build" } }];
}

export interface Relaunch {
  kind: WorkloadKind;
  uuid: string;
  wasUp: boolean;
  state?: string;
  /** The status and its timestamp before the request. */
  reading?: string;
}

/** A database or service keeps no record of a start, so only a change of its status shows that one happened. */
export async function checkRelaunch(
  context: Context,
  { kind, uuid, wasUp, state, reading }: Relaunch,
  since: number,
  watch: Watch,
): Promise<Check<Watch>> {
  const row = await readWorkload(context, kind, uuid);
  const check = await checkRunning(context, { kind, row, since, wasUp }, { reading, ...watch });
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
