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
  /** Its status read as up before, so reading so again may be no news. */
  wasUp: boolean;
}

type Verdict = Omit<Check, "receipt">;

/** Takes one look at whether a workload has come up. A status that only lags never fails it. */
export async function checkUp(context: Context, started: Started, before: Watch): Promise<Check<Watch>> {
  const { kind, row, since } = started;
  const data = { status: statusOf(row) };
  if (isStale(row)) {
    const status = isOverdue(context, since, JOB_TIMEOUT) ? "mismatch" : "pending";
    return { status, message: `"${row.name}" may not be up. ${STALE_STATUS}`, receipt: before, data };
  }
  const evidence = await gatherEvidence(context, kind, row, before);
  const { site, doubts, watch } = evidence;
  const verdict = (doubts.length > 0 ? judgeDoubts : judgeQuiet)(context, started, evidence);
  const unseen = site?.state === "unreachable" || site?.state === "unclear";
  const unchecked = unseen ? [{ source: "site", message: `${site.seen}, which proves nothing.` }] : undefined;
  return { ...verdict, receipt: watch, data, unchecked };
}

/** Nothing speaks against it. What is left is whether anything speaks for the new container. */
function judgeQuiet(context: Context, { row, since, wasUp }: Started, evidence: Evidence): Verdict {
  const { status, site, watch } = evidence;
  const reads = `"${row.name}" reads ${statusOf(row)}`;
  const answers = site?.state === "answers";
  // A page speaks for one container, and these have several.
  const siteProves = answers && !row.applications && row.build_pack !== "dockercompose";
  if (status === "lagging" && !siteProves) {
    if (!isOverdue(context, since, STATUS_TIMEOUT)) {
      return {
        status: "pending",
        message: `${reads} so far. Coolify's status follows a start by up to five minutes.`,
      };
    }
    return { status: "unavailable", message: `${reads} still, so it is not known to be up.` };
  }
  if (!isOverdue(context, watch.upSince ?? Date.now(), STABLE_TIME)) {
    return { status: "pending", message: `"${row.name}" seems to be up; watching that it stays so.` };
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

/** One sign can be out of date, or a slow start. It takes two, or one that lasts, to call a workload down. */
function judgeDoubts(context: Context, { kind, row }: Started, evidence: Evidence): Verdict {
  const { status, site, doubts, watch } = evidence;
  const { doubtedSince = Date.now(), reading, faultyReading } = watch;
  // A finished deployment has started its containers. The start of anything else may still be under way.
  const deployed = kind === "application";
  const siteFails = site?.state === "down" || site?.state === "error";
  const agreed = deployed && doubts.length > 1 && isOverdue(context, doubtedSince, STABLE_TIME);
  const seenTwice = status === "faulty" && reading !== faultyReading;
  const lasted =
    isOverdue(context, doubtedSince, STATUS_TIMEOUT) ||
    (isOverdue(context, doubtedSince, JOB_TIMEOUT) && (seenTwice || (deployed && siteFails)));

  const signs = doubts.join(", and ");
  if (!agreed && !lasted) return { status: "pending", message: `"${row.name}" is not up yet: ${signs}.` };
  const next = whereToLook(context, kind, row, status === "up" || statusOf(row).startsWith("running"));
  if (site?.state === "down" && doubts.length === 1) {
    const fix = "The proxy cannot reach it: check that it listens on the exposed port, on all addresses.";
    return { status: "failed", message: `"${row.name}" is not up: ${signs}. ${fix}`, next };
  }
  if (agreed || (status === "faulty" && site?.state !== "answers")) {
    return { status: "failed", message: `"${row.name}" is not up: ${signs}.`, next };
  }
  return { status: "mismatch", message: `"${row.name}" may not be up: ${signs}.`, next };
}

function whereToLook(context: Context, kind: WorkloadKind, row: Workload, hasLog: boolean) {
  const target = context.ref(kind, row.uuid);
  if (kind === "service" || (kind === "database" && !hasLog)) return [{ tool: "get", args: { target } }];
  return [{ tool: "logs", args: hasLog ? { target } : { target, source: "build" } }];
}

export interface Relaunch {
  kind: WorkloadKind;
  uuid: string;
  wasUp: boolean;
  state?: string;
  /** Its status and that status's timestamp before the request. */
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
  const check = await checkUp(context, { kind, row, since, wasUp }, { reading, ...watch });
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
