import type { Context } from "../../../provider-api/context.ts";
import { isUp, stateOf, statusOf } from "../api/status.ts";
import type { SiteProbe, Watch } from "../api/watch.ts";
import { readingOf, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { servesLog } from "./container.ts";
import { visitSite } from "./site.ts";

/** What the status, the site and the log route say at one look. */
export interface Evidence {
  /** `lagging` is a status that is not up, and may well be older than the start. */
  status: "up" | "lagging" | "faulty";
  site?: SiteProbe;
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
