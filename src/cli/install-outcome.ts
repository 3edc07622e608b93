import { counted } from "../core/counted.ts";
import { type Result, toTable } from "../core/result.ts";
import type { Finding } from "../provider-api/health-check.ts";
import type { Cli } from "./cli.ts";
import { renderCheck } from "./doctor.ts";
import type { FileReport, WriteFlags } from "./install-review.ts";

export interface InstallOutcome {
  reports: FileReport[];
  findings: Finding[];
  /** The message for when there are no reports. */
  emptyMessage?: string;
}

export function resultOf(
  { reports, findings, emptyMessage }: InstallOutcome,
  { dryRun }: WriteFlags,
): Result {
  const count = (result: FileReport["result"]) => reports.filter((report) => report.result === result).length;
  const [written, waiting, skipped] = [count("written"), count("not written"), count("left alone")];
  const sentences = [
    written > 0
      ? `Changed ${counted(written, "file")}. Restart the client to load the change.`
      : "No client's file was changed.",
    reports.length === 0 && emptyMessage,
    waiting > 0 && !dryRun && "Without a terminal, add --yes.",
    skipped > 0 && `Could not edit ${counted(skipped, "file")}.`,
  ];
  const data = {
    clients: toTable(reports.map(({ entry, reason, ...shown }) => shown)),
    findings: toTable(findings.map((finding) => ({ ...finding }))),
  };
  const details = { message: sentences.filter(Boolean).join(" "), data };
  const reason = reports.find((report) => report.reason)?.reason;
  if (reason) return { outcome: written > 0 ? "failed" : "refused", reason, ...details };
  if (count("cancelled") > 0)
    return { outcome: written > 0 ? "failed" : "refused", reason: "interrupted", ...details };
  if (waiting > 0 && !dryRun) return { outcome: "refused", reason: "invalid_arguments", ...details };
  return { outcome: waiting > 0 ? "planned" : "ok", ...details };
}

export function showOutcome(cli: Cli, outcome: InstallOutcome, flags: WriteFlags): void {
  const result = resultOf(outcome, flags);
  if (flags.json) {
    cli.show(result, true);
    return;
  }
  for (const line of outcome.findings.flatMap(renderCheck)) console.error(line);
  const onlyPrinted =
    outcome.reports.length > 0 && outcome.reports.every((report) => report.result === "printed");
  if (!onlyPrinted) cli.show({ ...result, data: undefined });
}
