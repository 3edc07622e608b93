import type { Result } from "../core/result.ts";
import { mergeUnchecked } from "../estate/diagnosis/findings.ts";
import { backups } from "../estate/reports/backups.ts";
import { cost } from "../estate/reports/cost.ts";
import { exposure } from "../estate/reports/exposure.ts";
import { overview } from "../estate/reports/overview.ts";
import { unused } from "../estate/reports/unused.ts";
import { surveyEstate } from "./estate.ts";
import type { Scope } from "./scope.ts";

const REPORTS = { overview, cost, unused, exposure, backups };

export async function runReport(
  scope: Scope,
  topic: keyof typeof REPORTS,
  connection?: string,
): Promise<Result> {
  const {
    estate,
    unchecked: unlisted,
    problem,
  } = await surveyEstate(scope, { connection, everything: true });
  if (problem)
    return { outcome: "failed", reason: problem.reason, message: problem.message, unchecked: unlisted };

  const report = await REPORTS[topic](estate);
  const unchecked = [...unlisted, ...mergeUnchecked(report.unchecked ?? [])];
  if (unchecked.length === 0) return { outcome: "ok", ...report, unchecked: undefined };
  return { outcome: "ok", ...report, message: `Partial: see unchecked. ${report.message}`, unchecked };
}
