import type { Context } from "../../../provider-api/context.ts";
import { isUp, stateOf, statusOf } from "../api/status.ts";
import type { SiteProbe, Watch } from "../api/watch.ts";
import { readingOf, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { servesLog } from "./container.ts";
import { probeSite } from "./site.ts";

/** The results of one check of the status, the site and the log route. */
export interface Evidence {
  /** `lagging` means that the status is not up, but may be older than the start. */
  status: "up" | "lagging" | "faulty";
  site?: SiteProbe;
  /** One clause for each sign that the workload is not up. */
  downSigns: string[];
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

  // Until its status changes, a database or service may not have been started, so probing it would prove nothing.
  const shouldProbe = kind === "application" || status !== "lagging";
  const [site, log] = shouldProbe
    ? await Promise.all([before.unreachable ?? probeSite(context, row), servesLog(context, kind, row)])
    : [];
  const downSigns = [
    faulty && (crashed ? "it keeps restarting" : `it reads ${statusOf(row)}`),
    (site?.state === "down" || site?.state === "error") && site.seen,
    log === false && "Coolify finds no running container",
  ].filter((sign) => typeof sign === "string");

  const isGood = downSigns.length === 0 && (status === "up" || site?.state === "answers");
  const watch: Watch = {
    reading,
    renewed,
    restarts,
    sawDown: before.sawDown || !isUp(row),
    upSince: isGood ? (before.upSince ?? Date.now()) : undefined,
    doubtedSince: before.doubtedSince ?? (downSigns.length > 0 ? Date.now() : undefined),
    faultyReading: faulty ? (before.faultyReading ?? reading) : undefined,
    unreachable: site?.state === "unreachable" ? site : before.unreachable,
  };
  return { status, site, downSigns, watch };
}
