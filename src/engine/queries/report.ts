import type { Result } from "../../core/result.ts";
import { mergeUnchecked } from "../../topology/diagnosis/findings.ts";
import { backups } from "../../topology/reports/backups.ts";
import { capacity } from "../../topology/reports/capacity.ts";
import { cost } from "../../topology/reports/cost.ts";
import { exposure } from "../../topology/reports/exposure.ts";
import { overview } from "../../topology/reports/overview.ts";
import { unused } from "../../topology/reports/unused.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import { listDrills } from "./backup-drills.ts";
import { loadTopology } from "./load-topology.ts";

const REPORTS = { overview, cost, unused, exposure, backups, capacity };

export async function runReport(
  scope: CallScope,
  topic: keyof typeof REPORTS,
  connection?: string,
): Promise<Result> {
  const {
    topology,
    unchecked: unlisted,
    problem,
  } = await loadTopology(scope, { connection, everything: true });
  if (problem)
    return { outcome: "failed", reason: problem.reason, message: problem.message, unchecked: unlisted };

  const loadAll = async () => (connection ? (await loadTopology(scope)).topology : topology);
  const report = await REPORTS[topic](topology, loadAll, (ref) => listDrills(scope, ref));
  const unchecked = [...unlisted, ...mergeUnchecked(report.unchecked ?? [])];
  if (unchecked.length === 0) return { outcome: "ok", ...report, unchecked: undefined };
  return { outcome: "ok", ...report, message: `Partial: see unchecked. ${report.message}`, unchecked };
}
