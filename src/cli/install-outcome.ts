import { counted } from "../core/counted.ts";
import { type Result, toTable } from "../core/result.ts";
import type { Finding } from "../provider-api/health-check.ts";
import { renderCheck } from "./doctor.ts";
import type { Approval, Report } from "./install-review.ts";
import type { Shell } from "./shell.ts";

export interface Outcome {
  reports: Report[];
  findings: Finding[];
  /** What to say if there is no report. */
  idle?: string;
}

export function resultOf({ reports, findings, idle }: Outcome, { dryRun }: Approval): Result {
  const count = (result: Report["result"]) => reports.filter((report) => report.result === result).length;
  const [written, waiting, faulty] = [count("written"), count("not written"), count("left alone")];
  const sentences = [
    written > 0
      ? `Changed ${counted(written, "file")}. Restart the client to see it.`
      : "No client's file was changed.",
    reports.length === 0 && idle,
    waiting > 0 && !dryRun && "Without a terminal to ask at, add --yes.",
    faulty > 0 && `Left ${counted(faulty, "file")} alone.`,
  ];
  const data = {
    clients: toTable(reports.map(({ entry, reason, ...shown }) => shown)),
    findings: toTable(findings.map((finding) => ({ ...finding }))),
  };
  const told = { message: sentences.filter(Boolean).join(" "), data };
  const reason = reports.find((report) => report.reason)?.reason;
  if (reason) return { outcome: written > 0 ? "failed" : "refused", reason, ...told };
  if (count("cancelled") > 0)
    return { outcome: written > 0 ? "failed" : "refused", reason: "interrupted", ...told };
  if (waiting > 0 && !dryRun) return { outcome: "refused", reason: "invalid_arguments", ...told };
  return { outcome: waiting > 0 ? "planned" : "ok", ...told };
}

export function showOutcome(shell: Shell, outcome: Outcome, flags: Approval): void {
  const result = resultOf(outcome, flags);
  if (flags.json) {
    shell.show(result, true);
    return;
  }
  for (const line of outcome.findings.flatMap(renderCheck)) console.error(line);
  const onlyPrinted =
    outcome.reports.length > 0 && outcome.reports.every((report) => report.result === "printed");
  if (!onlyPrinted) shell.show({ ...result, data: undefined });
}
