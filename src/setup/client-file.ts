import { isUtf8 } from "node:buffer";
import { constants, existsSync, lstatSync, statSync } from "node:fs";
import { access, mkdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { MIB, readAtMost } from "../core/limited-file.ts";
import { codeOf, Problem } from "../core/problem.ts";
import { beyondLimit, type Format } from "./formats/format.ts";

/** The text with its byte-order mark, or nothing if there is no such file. */
export function readClientFile(path: string, { name, mostMib }: Format): string | undefined {
  let bytes: Buffer | undefined;
  try {
    // Opening a pipe would wait for a writer.
    if (statSync(path).isFIFO()) throw new Problem("invalid_arguments", "It is a pipe. Remove it.");
    bytes = readAtMost(path, mostMib * MIB);
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Problem(
      "permission_denied",
      `It cannot be read (${codeOf(error)}). Check what it is, and its owner.`,
    );
  }
  if (!bytes) throw beyondLimit(`is larger than ${mostMib} MiB, the limit for ${name}`);
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new Problem("invalid_arguments", "It is not UTF-8. Save it as UTF-8.");
}

/** Replaces the file in one step, or deletes it. Its mode and owner stay, and a link to it stays a link. */
export async function writeClientFile(
  path: string,
  format: Format,
  before: string | undefined,
  after: string | undefined,
) {
  // Some clients keep their state in the same file, and write it at any time.
  if (readClientFile(path, format) !== before) {
    throw new Problem("conflict", "It was changed meanwhile. Run the command again.");
  }
  if (before === undefined && existsSync(dirname(path)) && isLink(path)) {
    throw new Problem(
      "not_found",
      "It is a link to a file that does not exist. Make that file, or remove the link.",
    );
  }
  try {
    // Renaming over a file would get past its being read-only.
    if (before !== undefined) await access(path, constants.W_OK);
    if (after === undefined) return await rm(path);
    await mkdir(dirname(path), { recursive: true });
    // People go on to put tokens in these files.
    await writeFileAtomic(path, after, { mode: before === undefined ? 0o600 : undefined });
  } catch (error) {
    throw new Problem(
      "permission_denied",
      `It cannot be written (${codeOf(error)}). Check its permissions and its folder's, or use --print.`,
    );
  }
}

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}
