import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../core/problem.ts";

/** Whether every user of this machine can write to a file. Windows has no such modes. */
export function isWorldWritable(path: string): boolean {
  const file = statSync(path);
  if (process.platform === "win32" || !file.isFile() || (file.mode & constants.S_IWOTH) === 0) return false;
  return isWorldSearchable(dirname(realpathSync(path))) && !isMountedReadOnly(path);
}

function isWorldSearchable(folder: string): boolean {
  if ((statSync(folder).mode & constants.S_IXOTH) === 0) return false;
  return dirname(folder) === folder || isWorldSearchable(dirname(folder));
}

/** A file that is mounted into a container from Windows has every mode bit set, even if it is read-only. */
function isMountedReadOnly(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return codeOf(error) === "EROFS";
  }
}
