import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { readAtMost } from "../../core/limited-file.ts";
import { codeOf, messageOf, Problem } from "../../core/problem.ts";
import { type HostFiles, MAX_FILE_BYTES } from "./types.ts";

const PLACE = "on this machine";
const MISSING = ["ENOENT", "ENOTDIR"];

// The calls are synchronous, so that no other work of this process comes between the steps of a replacement.
export const localFiles: HostFiles = {
  place: PLACE,

  async read(path) {
    try {
      if (!fs.statSync(path).isFile())
        throw new Problem("invalid_arguments", `${path} ${PLACE} is not a file.`);
      const content = readAtMost(path, MAX_FILE_BYTES);
      if (content) return content;
      throw new Problem("unsupported", `${path} ${PLACE} is larger than 1 MiB, which is the limit.`);
    } catch (error) {
      if (MISSING.includes(codeOf(error) ?? "")) return undefined;
      throw toFileProblem("read", path, error);
    }
  },

  async list(folder) {
    try {
      const isFolder = (name: string) =>
        fs.statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
      return fs.readdirSync(folder).map((name) => (isFolder(name) ? `${name}/` : name));
    } catch (error) {
      if (MISSING.includes(codeOf(error) ?? "")) return [];
      throw toFileProblem("list", folder, error);
    }
  },

  async whyReadOnly(path) {
    try {
      fs.accessSync(path, fs.constants.W_OK);
      return undefined;
    } catch (error) {
      return `Stackhand may not write ${path} ${PLACE} (${codeOf(error)}). Give the user that runs it write access to the file.`;
    }
  },

  async replace(path, content, stagingFolder) {
    try {
      const file = fs.realpathSync(path);
      const staging = join(stagingFolder ?? dirname(file), `.stackhand-${randomBytes(6).toString("hex")}`);
      const [copy, link] = [`${staging}.new`, `${staging}.old`];
      if (!trySwapInCopy(file, content, copy, link)) return overwrite(file, content);
      try {
        overwrite(link, content);
      } finally {
        fs.renameSync(link, file);
      }
    } catch (error) {
      throw toFileProblem("write", path, error);
    }
  },
};

/**
 * Renames a copy with the new content over the file, and keeps the file's own inode at `link`. Readers of the path then
 * get the copy while that inode is overwritten. Not possible for a mount point, or without write access to the folder.
 */
function trySwapInCopy(file: string, content: Buffer, copy: string, link: string): boolean {
  try {
    const { mode, uid, gid } = fs.statSync(file);
    fs.linkSync(file, link);
    fs.writeFileSync(copy, content, { mode: 0o600, flag: "wx", flush: true });
    fs.chownSync(copy, uid, gid);
    fs.chmodSync(copy, mode);
    fs.renameSync(copy, file);
    return true;
  } catch {
    for (const leftover of [copy, link]) fs.rmSync(leftover, { force: true });
    return false;
  }
}

/** Leaves a whole text after each call: the file grows by newlines, gets the content in one write, and is cut to size. */
function overwrite(file: string, content: Buffer): void {
  const descriptor = fs.openSync(file, "r+");
  try {
    const { size } = fs.fstatSync(descriptor);
    const padded = Buffer.alloc(Math.max(size, content.length), "\n");
    // A full disk shows here, before any old byte is lost.
    if (fs.writeSync(descriptor, padded, size, padded.length - size, size) < padded.length - size) {
      fs.ftruncateSync(descriptor, size);
      throw new Error("the disk is full");
    }
    content.copy(padded);
    fs.writeSync(descriptor, padded, 0, padded.length, 0);
    fs.ftruncateSync(descriptor, content.length);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function toFileProblem(verb: string, path: string, error: unknown): Problem {
  if (error instanceof Problem) return error;
  const isDenied = ["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "");
  return new Problem(
    isDenied ? "permission_denied" : "upstream_error",
    `Stackhand could not ${verb} ${path} ${PLACE}: ${codeOf(error) ?? messageOf(error)}.${isDenied ? " Give the user that runs it access." : ""}`,
  );
}
