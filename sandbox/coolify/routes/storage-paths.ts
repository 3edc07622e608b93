import { crash, invalid } from "../http/replies.ts";
import type { Call } from "../http/route.ts";
import type { FileInit } from "../model/storage.ts";

const SHELL_CHARACTERS = /[`|&;<>\n\r\t]|\$[({]/;

export const rooted = (path: string) => (path.startsWith("/") ? path : `/${path}`);

/** Whichever path is at fault, the error is filed under `mount_path`. */
function filePath(path: string): string {
  if (SHELL_CHARACTERS.test(path) || /[\0\\]/.test(path)) {
    invalid({ mount_path: `The path ${path} has a character that is not allowed.` });
  }
  if (path.split("/").some((segment) => segment === "." || segment === "..")) {
    invalid({ mount_path: `The path ${path} has a relative segment.` });
  }
  return rooted(path).replace(/\/+/g, "/");
}

/** The paths to store for a new file or directory. Coolify does not catch the error for a directory's path. */
export function readPaths({ request }: Call, sent: FileInit): Pick<FileInit, "mount_path" | "fs_path"> {
  const { mount_path, fs_path = "" } = sent;
  if (sent.is_directory) {
    if ([mount_path, fs_path].some((path) => SHELL_CHARACTERS.test(path))) crash(request);
    return { mount_path: rooted(mount_path), fs_path: rooted(fs_path) };
  }
  if (!sent.is_host_file) return { mount_path: filePath(mount_path) };
  if (!/^\/.*[^/]$/s.test(fs_path)) invalid({ mount_path: "A host file needs the absolute path of a file." });
  return { fs_path: filePath(fs_path), mount_path: filePath(mount_path) };
}
