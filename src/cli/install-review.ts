import { existsSync, realpathSync } from "node:fs";
import { hasReason, Problem } from "../core/problem.ts";
import type { JsonObject, Reason } from "../core/result.ts";
import { isLink } from "../setup/client-file.ts";
import type { Client } from "../setup/clients.ts";
import type { FileChange } from "../setup/file-change.ts";
import { askYesNo } from "./prompts.ts";
import { hasTerminal, paint, printable, type Style } from "./terminal.ts";

export interface Approval {
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

/** What became of one client's file. */
export interface Report {
  client: string;
  file: string;
  result: "written" | "up to date" | "not written" | "declined" | "cancelled" | "left alone" | "printed";
  diff?: string;
  snippet?: string;
  /** Why it was left alone. */
  reason?: Reason;
  message?: string;
  /** Never shown: it may hold what a person added. */
  entry?: JsonObject;
}

const LINE_STYLES: Record<string, Style> = { "+": "green", "-": "red" };
const FATES = { made: "a new file", deleted: "deleted, since install made it" };

/** Shows one file's change, and makes it if it is approved. One file's fault does not stop the others. */
export async function review(
  client: Client,
  path: string,
  plan: () => FileChange,
  flags: Approval,
): Promise<Report> {
  const about = { client: client.id, file: path };
  const say = (line: string) => flags.json || console.log(line);
  const target = existsSync(path) && isLink(path) ? ` (a link to ${realpathSync(path)})` : "";
  const heading = `${paint("bold", client.title)}  ${printable(path + target)}`;
  try {
    const { diff, fate, entry, write } = plan();
    if (diff.length === 0) {
      if (entry) say(`${heading}  ${paint("dim", "up to date")}`);
      return { ...about, result: "up to date", entry };
    }
    say(`${heading}  ${paint("dim", fate ? FATES[fate] : `under "${client.key}"`)}`);
    for (const line of diff) say(paint(LINE_STYLES[line.charAt(0)] ?? "dim", printable(line)));

    const verdict = await decide(client, flags);
    if (verdict === "written") await write();
    return { ...about, result: verdict, diff: diff.join("\n"), entry };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    say(`${heading}  ${paint("red", "left alone")}\n  ${printable(error.message)}`);
    return { ...about, result: "left alone", reason: error.reason, message: error.message };
  }
}

async function decide(client: Client, { dryRun, yes, json }: Approval): Promise<Report["result"]> {
  if (dryRun) return "not written";
  if (yes) return "written";
  if (json || !hasTerminal()) return "not written";
  try {
    return (await askYesNo(`Change ${client.title}'s file?`, true)) ? "written" : "declined";
  } catch (error) {
    if (!hasReason(error, "interrupted")) throw error;
    return "cancelled";
  }
}
