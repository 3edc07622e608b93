import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { diffChars } from "diff";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { codeOf, Problem } from "../core/problem.ts";
import { tryParse } from "../transport/reply.ts";
import { splice } from "./formats/format.ts";

/**
 * A file does not show whether an empty parent key, or the file itself, was there before `install`. A receipt does.
 * It holds only the difference between the file as it was and as it is with the entry taken out: no copy, no secret.
 */
const RECEIPT = z.object({
  /** The digest of the text without the entry. */
  leftover: z.string(),
  /** What turns that text into the earlier one, last first. Absent if there was no file. */
  splices: z.array(z.tuple([z.int(), z.int(), z.string()])).optional(),
  /** Made for the file, innermost first. */
  folders: z.array(z.string()),
});
export type Receipt = z.infer<typeof RECEIPT>;

/** To be taken before the file is written. There is none where taking the entry out is enough. */
export function receiptFor(file: string, before: string | undefined, leftover: string): Receipt | undefined {
  if (before === leftover) return undefined;
  const splices = before === undefined ? undefined : splicesBetween(leftover, before);
  return { leftover: digest(leftover), splices, folders: missingFolders(dirname(file)) };
}

/** The text from before `install`, or nothing for no file. A file that was edited since stays as it is. */
export function restored(leftover: string, receipt: Receipt | undefined): string | undefined {
  if (receipt?.leftover !== digest(leftover)) return leftover;
  return receipt.splices?.reduce((text, [from, to, insert]) => splice(text, from, to, insert), leftover);
}

export class Receipts {
  private readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, "installs");
  }

  read(file: string): Receipt | undefined {
    const path = this.pathFor(file);
    return existsSync(path) ? tryParse(readFileSync(path, "utf8"), RECEIPT) : undefined;
  }

  async keep(file: string, receipt: Receipt): Promise<void> {
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFileAtomic(this.pathFor(file), JSON.stringify(receipt), { mode: 0o600 });
    } catch (error) {
      throw new Problem(
        "store_unavailable",
        `${this.folder} cannot be written (${codeOf(error)}). Check its permissions, or set STACKHAND_DATA_DIR.`,
      );
    }
  }

  /** Drops the receipt, and the folders that were made for the file if they are empty again. */
  async settle(file: string): Promise<void> {
    const receipt = this.read(file);
    if (!receipt) return;
    await rm(this.pathFor(file));
    for (const folder of [...receipt.folders, this.folder]) {
      if (existsSync(folder) && readdirSync(folder).length === 0) await rmdir(folder);
    }
  }

  private pathFor(file: string): string {
    return join(this.folder, `${digest(file)}.json`);
  }
}

function splicesBetween(from: string, to: string): NonNullable<Receipt["splices"]> {
  const splices: NonNullable<Receipt["splices"]> = [];
  // Only the part that differs is compared, since the comparison holds each character by itself.
  const shorter = Math.min(from.length, to.length);
  let [offset, tail] = [0, 0];
  while (offset < shorter && from[offset] === to[offset]) offset++;
  while (offset + tail < shorter && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
  const middle = (text: string) => text.slice(offset, text.length - tail);
  for (const { added, removed, value } of diffChars(middle(from), middle(to))) {
    if (added) splices.unshift([offset, offset, value]);
    if (removed) splices.unshift([offset, offset + value.length, ""]);
    if (!added) offset += value.length;
  }
  return splices;
}

function missingFolders(folder: string): string[] {
  return existsSync(folder) || folder === dirname(folder) ? [] : [folder, ...missingFolders(dirname(folder))];
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
