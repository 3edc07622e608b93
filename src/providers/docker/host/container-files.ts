import { hasReason, Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { fileTooLarge, notAFile, shellFiles } from "../../../transport/files/shell-files.ts";
import { type HostFiles, MAX_FILE_BYTES } from "../../../transport/files/types.ts";
import type { ContainerDetail } from "../api/container-records.ts";
import { findPath, listFolderIn, readFileIn } from "./archive.ts";
import { containerShell, type Mount, withHelper } from "./container-shell.ts";

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}

/** The innermost bind mount or volume that holds a path without symbolic links. */
export function findMount({ mounts }: ContainerDetail, path: string): Mount | undefined {
  const [mount] = mounts
    .filter(({ target }) => isWithin(path, target))
    .toSorted((a, b) => b.target.length - a.target.length);
  return mount?.type === "bind" || mount?.type === "volume" ? mount : undefined;
}

/** The files of a running or stopped container. Only `replace` runs anything in a container. */
export function containerFiles(context: Context, container: ContainerDetail, place: string): HostFiles {
  const { id, name } = container;
  const inside = shellFiles(containerShell(context, id), place);

  async function findFile(path: string) {
    const found = await findPath(context, id, path);
    if (found && found.type !== "file") throw notAFile(path, place);
    if (found && found.size > MAX_FILE_BYTES) throw fileTooLarge(path, place);
    return found;
  }

  /**
   * A container keeps the inode of a file that is mounted by itself. If an editor has since put a new file in its place
   * on the host, the engine's archive and a helper get the new one, but the container does not.
   */
  async function hasOlderCopy(path: string, content: Buffer): Promise<boolean> {
    if (container.state !== "running") return false;
    const seen = await inside.read(path).catch((error: unknown) => {
      // The container has stopped meanwhile, and mounts the file anew when it starts.
      if (hasReason(error, "conflict", "not_found")) return content;
      throw error;
    });
    return !seen?.equals(content);
  }

  return {
    place,

    async read(path) {
      const file = await findFile(path);
      return file && readFileIn(context, id, file);
    },

    async list(folder) {
      const found = await findPath(context, id, folder);
      return found?.type === "folder" ? listFolderIn(context, id, found) : [];
    },

    async whyReadOnly(path) {
      const [file, shell] = await Promise.all([findFile(path), findPath(context, id, "/bin/sh")]);
      if (!file) return `There is no file ${path} ${place}.`;
      const mount = findMount(container, file.path);
      if (!mount)
        return `${path} ${place} is not mounted, so a change would be lost when the container is recreated. Mount its folder from the host or from a volume.`;
      if (shell) return undefined;
      return `The image of ${name} has no /bin/sh, which Stackhand needs to write ${path}. Name the file by its path on the host, ${mount.source}${file.path.slice(mount.target.length)}, on a connection that is local or uses ssh.`;
    },

    async replace(path, content, stagingFolder) {
      const file = await findFile(path);
      if (!file) throw new Problem("not_found", `There is no file ${path} ${place}.`);
      const mount = findMount(container, file.path);
      if (!mount) return inside.replace(file.path, content, stagingFolder);

      const before = await readFileIn(context, id, file);
      await withHelper(context, container, mount, async (shell) => {
        const source = shellFiles(shell, place);
        await source.replace(file.path, content, stagingFolder);
        if (mount.target !== file.path || !(await hasOlderCopy(file.path, content))) return;
        if (!mount.readOnly) return inside.replace(file.path, content);
        await source.replace(file.path, before);
        throw new Problem(
          "conflict",
          `${mount.source} was replaced on the host after ${name} started, so that container still has the older file and would not see a change. The file is as it was. Restart ${name}, and try again. Mounting the file's folder avoids this.`,
        );
      });
    },
  };
}
