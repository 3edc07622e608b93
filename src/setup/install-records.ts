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
 * Records what `uninstall` cannot see in a file: whether an empty parent key, or the file itself, existed before
 * `install`. Only the difference between the original file and the file with the entry removed is stored, so a record
 * holds no copy and no secret.
 */
const INSTALL_RECORD = z.object({
  /** The digest of the text without the entry. */
  leftover: z.string(),
  /** The edits that turn that text into the original, last first. Undefined if there was no file. */
  splices: z.array(z.tuple([z.int(), z.int(), z.string()])).optional(),
  /** The folders that were created for the file, innermost first. */
  folders: z.array(z.string()),
});
export type InstallRecord = z.infer<typeof INSTALL_RECORD>;

/** Call this before the file is written. Returns undefined if removing the entry already restores the original. */
export function createInstallRecord(
  file: string,
  before: string | undefined,
  leftover: string,
): InstallRecord | undefined {
  if (before === leftover) return undefined;
  const splices = before === undefined ? undefined : splicesBetween(leftover, before);
  return { leftover: digest(leftover), splices, folders: missingFolders(dirname(file)) };
}

/** The text from before `install`, or undefined if there was no file. A file that was edited since is not restored. */
export function restoreOriginal(leftover: string, record: InstallRecord | undefined): string | undefined {
  if (record?.leftover !== digest(leftover)) return leftover;
  return record.splices?.reduce((text, [from, to, insert]) => splice(text, from, to, insert), leftover);
}

export class InstallRecords {
  private readonly folder: string;

  constructor(dataDir: string) {
    this.folder = join(dataDir, "installs");
  }

  read(file: string): InstallRecord | undefined {
    const path = this.pathFor(file);
    return existsSync(path) ? tryParse(readFileSync(path, "utf8"), INSTALL_RECORD) : undefined;
  }

  async save(file: string, record: InstallRecord): Promise<void> {
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await writeFileAtomic(this.pathFor(file), JSON.stringify(record), { mode: 0o600 });
    } catch (error) {
      throw new Problem(
        "store_unavailable",
        `${this.folder} cannot be written (${codeOf(error)}). Check its permissions, or set STACKHAND_DATA_DIR.`,
      );
    }
  }

  /** Deletes the record, and the folders that were created for the file if they are empty again. */
  async discard(file: string): Promise<void> {
    const record = this.read(file);
    if (!record) return;
    await rm(this.pathFor(file));
    for (const folder of [...record.folders, this.folder]) {
      if (existsSync(folder) && readdirSync(folder).length === 0) await rmdir(folder);
    }
  }

  private pathFor(file: string): string {
    return join(this.folder, `${digest(file)}.json`);
  }
}

function splicesBetween(from: string, to: string): NonNullable<InstallRecord["splices"]> {
  const splices: NonNullable<InstallRecord["splices"]> = [];
  // Skip the common start and end, since `diffChars` allocates memory for every character.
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
