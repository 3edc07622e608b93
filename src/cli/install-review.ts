import { existsSync, realpathSync } from "node:fs";
import { hasReason, Problem } from "../core/problem.ts";
import type { JsonObject, Reason } from "../core/result.ts";
import { isLink } from "../setup/client-file.ts";
import type { Client } from "../setup/clients.ts";
import type { FileChange } from "../setup/file-change.ts";
import { askYesNo } from "./prompts.ts";
import { hasTerminal, paint, printable, type Style } from "./terminal.ts";

export interface WriteFlags {
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

/** The result for one client's file. */
export interface FileReport {
  client: string;
  file: string;
  result: "written" | "up to date" | "not written" | "declined" | "cancelled" | "left alone" | "printed";
  diff?: string;
  snippet?: string;
  /** The reason for the result "left alone". */
  reason?: Reason;
  message?: string;
  /** Never printed, since it may hold secrets that the user added. */
  entry?: JsonObject;
}

const LINE_STYLES: Record<string, Style> = { "+": "green", "-": "red" };
const FILE_ACTION_LABELS = { created: "a new file", deleted: "deleted, since install created it" };

/** Shows one file's change, and writes it if it is approved. An error in one file does not stop the others. */
export async function reviewFileChange(
  client: Client,
  path: string,
  plan: () => FileChange,
  flags: WriteFlags,
): Promise<FileReport> {
  const about = { client: client.id, file: path };
  const say = (line: string) => flags.json || console.log(line);
  const target = existsSync(path) && isLink(path) ? ` (a link to ${realpathSync(path)})` : "";
  const heading = `${paint("bold", client.title)}  ${printable(path + target)}`;
  try {
    const { diff, fileAction, entry, write } = plan();
    if (diff.length === 0) {
      if (entry) say(`${heading}  ${paint("dim", "up to date")}`);
      return { ...about, result: "up to date", entry };
    }
    say(`${heading}  ${paint("dim", fileAction ? FILE_ACTION_LABELS[fileAction] : `under "${client.key}"`)}`);
    for (const line of diff) say(paint(LINE_STYLES[line.charAt(0)] ?? "dim", printable(line)));

    const result = await decideOnWrite(client, flags);
    if (result === "written") await write();
    return { ...about, result, diff: diff.join("\n"), entry };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    say(`${heading}  ${paint("red", "left alone")}\n  ${printable(error.message)}`);
    return { ...about, result: "left alone", reason: error.reason, message: error.message };
  }
}

async function decideOnWrite(
  client: Client,
  { dryRun, yes, json }: WriteFlags,
): Promise<FileReport["result"]> {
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
