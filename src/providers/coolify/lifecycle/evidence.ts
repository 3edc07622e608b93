import type { Context } from "../../../provider-api/context.ts";
import { isUp, stateOf, statusOf } from "../api/status.ts";
import { readingOf, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { servesLog } from "./container.ts";
import { type SiteVisit, visitSite } from "./site.ts";

/** What was seen of a workload so far. It is kept in the receipt, so that another process can carry on. */
export interface Watch {
  /** Since when nothing has spoken against it. */
  upSince?: number;
  /** When something first spoke against it. */
  doubtedSince?: number;
  restarts?: number;
  sawDown?: boolean;
  /** The status and its timestamp at the last look. */
  reading?: string;
  /** The first such reading that showed a fault. */
  faultyReading?: string;
  /** Coolify has renewed the status since the work was done, so it describes the new container. */
  renewed?: boolean;
  /** The site could not be reached, and asking again would cost a timeout at every look. */
  unreachable?: SiteVisit;
}

/** What the status, the site and the log route say at one look. */
export interface Evidence {
  /** `lagging` is a status that is not up, and may well be older than the start. */
  status: "up" | "lagging" | "faulty";
  site?: SiteVisit;
  /** A clause for each sign that the workload is not up. */
  doubts: string[];
  watch: Watch;
}

export async function gatherEvidence(
  context: Context,
  kind: WorkloadKind,
  row: Workload,
  before: Watch,
): Promise<Evidence> {
  const reading = readingOf(row);
  const renewed = before.renewed || reading !== (before.reading ?? reading);
  const restarts = row.restart_count ?? 0;
  const crashed = restarts > (before.restarts ?? restarts);
  // Restarting a database or service writes `exited` at once, and nothing refreshes that when the start follows.
  const mayBeStarting =
    statusOf(row).split(":").includes("starting") || (kind !== "application" && stateOf(row) === "exited");
  const faulty = crashed || (renewed && !isUp(row) && !mayBeStarting);
  const otherwise = isUp(row) ? "up" : "lagging";
  const status = faulty ? "faulty" : otherwise;

  // Until its status moves, a database or service may not have been started yet, so that asking tells nothing.
  const asks = kind === "application" || status !== "lagging";
  const [site, log] = asks
    ? await Promise.all([before.unreachable ?? visitSite(context, row), servesLog(context, kind, row)])
    : [];
  const doubts = [
    faulty && (crashed ? "it keeps restarting" : `it reads ${statusOf(row)}`),
    (site?.state === "down" || site?.state === "error") && site.seen,
    log === false && "Coolify finds no running container",
  ].filter((doubt) => typeof doubt === "string");

  const isGood = doubts.length === 0 && (status === "up" || site?.state === "answers");
  const watch: Watch = {
    reading,
    renewed,
    restarts,
    sawDown: before.sawDown || !isUp(row),
    upSince: isGood ? (before.upSince ?? Date.now()) : undefined,
    doubtedSince: before.doubtedSince ?? (doubts.length > 0 ? Date.now() : undefined),
    faultyReading: faulty ? (before.faultyReading ?? reading) : undefined,
    unreachable: site?.state === "unreachable" ? site : before.unreachable,
  };
  return { status, site, doubts, watch };
}
