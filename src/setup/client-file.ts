import { isUtf8 } from "node:buffer";
import { constants, existsSync, lstatSync, statSync } from "node:fs";
import { access, mkdir, rm } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { MIB, readAtMost } from "../core/limited-file.ts";
import { codeOf, Problem } from "../core/problem.ts";
import { type Format, limitExceeded } from "./formats/format.ts";

/** The file's text, with its byte-order mark, or undefined if there is no such file. */
export function readClientFile(path: string, { name, maxMib }: Format): string | undefined {
  let bytes: Buffer | undefined;
  try {
    // Opening a pipe would wait for a writer.
    if (statSync(path).isFIFO())
      throw new Problem("invalid_arguments", "The file is a named pipe. Remove it.");
    bytes = readAtMost(path, maxMib * MIB);
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Problem(
      "permission_denied",
      `The file cannot be read (${codeOf(error)}). Check its type, owner and permissions.`,
    );
  }
  if (!bytes) throw limitExceeded(`is larger than ${maxMib} MiB, the limit for ${name}`);
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new Problem("invalid_arguments", "The file is not UTF-8. Save it as UTF-8.");
}

/** Replaces the file atomically, or deletes it. Keeps its mode and owner, and follows a symbolic link. */
export async function writeClientFile(
  path: string,
  format: Format,
  before: string | undefined,
  after: string | undefined,
) {
  // Some clients keep their state in the same file, and write it at any time.
  if (readClientFile(path, format) !== before) {
    throw new Problem(
      "conflict",
      "The file was changed meanwhile by another program. Run the command again.",
    );
  }
  if (before === undefined && existsSync(dirname(path)) && isLink(path)) {
    throw new Problem(
      "not_found",
      "The path is a link to a file that does not exist. Create that file, or remove the link.",
    );
  }
  try {
    // An atomic rename would replace even a read-only file, so check first.
    if (before !== undefined) await access(path, constants.W_OK);
    if (after === undefined) return await rm(path);
    await mkdir(dirname(path), { recursive: true });
    // A new file is private, because users may add tokens to it later.
    await writeFileAtomic(path, after, { mode: before === undefined ? 0o600 : undefined });
  } catch (error) {
    throw new Problem(
      "permission_denied",
      `The file cannot be written (${codeOf(error)}). Check its permissions and its folder's, or use --print.`,
    );
  }
}

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}
