import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import type { Start } from "../../../provider-kit/containers/start.ts";
import type { ContainersBefore } from "../../../provider-kit/containers/witness.ts";
import { isOverdue } from "../../../provider-kit/deadline.ts";
import { statusOf } from "../api/status.ts";
import { JOB_TIMEOUT, type SiteProbe, STABLE_TIME, STATUS_TIMEOUT } from "../api/watch.ts";
import type { Workload, WorkloadKind } from "../api/workloads.ts";
import type { Evidence } from "./evidence.ts";
import { pageProvesUp } from "./site.ts";

/** A workload whose containers have been started, or are about to be. */
export interface Started {
  kind: WorkloadKind;
  row: Workload;
  /** When the deployment finished, or the start was requested. */
  since: number;
  /** The status was up before the start, so an up status may still describe the old container. */
  wasUp: boolean;
  containers?: ContainersBefore;
  /** Defaults to `all`. */
  replaces?: Start["replaces"];
  /** The commit or the image's tag that was deployed. */
  version?: string;
}

type Judgement = Omit<Check, "receipt">;

export function describeInconclusive(site: SiteProbe | undefined): Check["unchecked"] {
  const isInconclusive = site?.state === "unreachable" || site?.state === "unclear";
  return isInconclusive ? [{ source: "site", message: `${site.seen}, which proves nothing.` }] : undefined;
}

/** No sign says that the workload is down. Confirms if something proves that the new container is up. */
export function judgeUpSigns(
  context: Context,
  { row, since, wasUp }: Started,
  evidence: Evidence,
): Judgement {
  const { status, site, watch } = evidence;
  const reads = `"${row.name}" reads ${statusOf(row)}`;
  const answers = site?.state === "answers";
  const siteProves = pageProvesUp(row, site);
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
export function judgeDownSigns(context: Context, { kind, row }: Started, evidence: Evidence): Judgement {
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
