import { counted } from "../core/counted.ts";
import { toTable } from "../core/result.ts";
import { providers } from "../providers/registry.ts";
import type { Check, Level } from "../setup/doctor/check.ts";
import { runChecks } from "../setup/doctor/run-checks.ts";
import { runningScript } from "../setup/launch-entry.ts";
import { thisMachine } from "../setup/locate.ts";
import type { Cli } from "./cli.ts";
import { paint, printable, printJson, type Style } from "./terminal.ts";

const STYLES: Record<Level, Style> = { ok: "green", note: "cyan", warning: "yellow", critical: "red" };
const EXIT_CODES: Record<Level, number> = { ok: 0, note: 0, warning: 1, critical: 2 };
const WIDTH = "critical".length;

export async function doctor(cli: Cli, { json, withClients }: { json: boolean; withClients: boolean }) {
  const clientContext = withClients ? { machine: thisMachine(cli.env), script: runningScript() } : undefined;
  const checks = await runChecks(cli.env, providers, clientContext);
  const message = summaryOf(checks);
  if (json) {
    const tableOf = (wanted: (check: Check) => boolean, columns: string[]) =>
      toTable(
        checks.filter(wanted).map((check) => ({ ...check })),
        columns,
      );
    const findings = tableOf(({ level }) => level !== "ok", ["level", "subject", "message", "fix"]);
    const passed = tableOf(({ level }) => level === "ok", ["subject", "message"]);
    printJson({ outcome: "ok", message, data: { findings, passed } });
  } else {
    const lines = checks.flatMap((check, index) => [
      ...(check.subject === checks[index - 1]?.subject ? [] : [paint("bold", printable(check.subject))]),
      ...renderCheck(check),
    ]);
    console.log([...lines, "", message].join("\n"));
  }
  cli.exitCode = Math.max(...checks.map(({ level }) => EXIT_CODES[level]));
}

export function renderCheck({ level, message, fix }: Omit<Check, "subject">): string[] {
  return [
    `  ${paint(STYLES[level], level.padEnd(WIDTH))}  ${printable(message)}`,
    ...(fix ? [`  ${" ".repeat(WIDTH)}  ${paint("dim", "fix:")} ${printable(fix)}`] : []),
  ];
}

function summaryOf(checks: Check[]): string {
  const count = (level: Level, noun: string) => {
    const { length } = checks.filter((check) => check.level === level);
    return length === 0 ? [] : [counted(length, noun)];
  };
  const counts = [...count("critical", "exposed credential"), ...count("warning", "warning")];
  return counts.length > 0 ? `${counts.join(", ")}.` : "No problems found.";
}
