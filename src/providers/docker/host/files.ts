import { posix } from "node:path";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { localFiles } from "../../../transport/files/local.ts";
import { shellFiles } from "../../../transport/files/shell-files.ts";
import type { HostFiles } from "../../../transport/files/types.ts";
import { inspectContainer, listContainers } from "../api/containers.ts";
import { readInfo } from "../api/system.ts";
import { findPath } from "./archive.ts";
import { containerFiles, findMount, isWithin } from "./container-files.ts";
import { isThisMachine } from "./identity.ts";

/** The files that hold a path, and the path among them. */
interface Located {
  files: HostFiles;
  path: string;
}

/** The files of a container, or else of the engine's host, within the caller's permissions. */
export function filesOf(context: Context, container?: string): HostFiles {
  const { name } = context.connection;
  const place = container ? `in the container ${container} of "${name}"` : `on the host of "${name}"`;

  async function locate(path: string): Promise<Located> {
    if (!path.startsWith("/") || path.includes("\0"))
      throw new Problem("invalid_arguments", `${JSON.stringify(path)} ${place} is not an absolute path.`);
    const operation = container ? "docker.get_container" : "docker.get_host";
    if (!context.permits(operation))
      throw new Problem(
        "capability",
        `Reading a file ${place} needs ${operation}, which the allow and deny lists do not permit.`,
      );
    if (container)
      return { files: containerFiles(context, await inspectContainer(context, container), place), path };
    if (context.shell) return { files: shellFiles(context.shell, place), path };
    return isThisMachine(context, await readInfo(context))
      ? { files: localFiles, path }
      : locateInMount(context, posix.resolve(path), place);
  }

  function whyForbidden(): string | undefined {
    if (!context.callerMayWrite) return `Changing a file ${place} needs the capability "write" on "${name}".`;
    if (context.permits("docker.run_command")) return undefined;
    return `Changing a file ${place} needs docker.run_command, which the allow and deny lists do not permit.`;
  }

  return {
    place,
    read: (path) => locate(path).then((at) => at.files.read(at.path)),
    list: (folder) => locate(folder).then((at) => at.files.list(at.path)),
    whyReadOnly: async (path) => whyForbidden() ?? locate(path).then((at) => at.files.whyReadOnly(at.path)),
    async replace(path, content, stagingFolder) {
      const refusal =
        whyForbidden() ?? (context.mayMutate ? undefined : `This call may only read files ${place}.`);
      if (refusal) throw new Problem("capability", refusal);
      const at = await locate(path);
      // Reached through a mount, the staging folder has another path too.
      const staging = stagingFolder && posix.join(at.path, posix.relative(path, stagingFolder));
      await at.files.replace(at.path, content, staging);
    },
  };
}

/** Finds a path of the host in a container that mounts it. */
async function locateInMount(context: Context, hostPath: string, place: string): Promise<Located> {
  const containers = await listContainers(context);
  const candidates = containers
    .flatMap(({ id, mounts }) => mounts.map((mount) => ({ id, mount })))
    .filter(({ mount }) => mount.source !== "" && isWithin(hostPath, mount.source))
    .toSorted((a, b) => b.mount.source.length - a.mount.source.length);
  for (const { id, mount } of candidates) {
    const container = await inspectContainer(context, id);
    const path = posix.join(mount.target, posix.relative(mount.source, hostPath));
    const found = await findPath(context, id, path);
    // A link that leaves the mount, or another mount on top, leads to a different file than on the host.
    if (findMount(container, found?.path ?? path)?.target === mount.target)
      return { files: containerFiles(context, container, `(mounted from ${hostPath} ${place})`), path };
  }
  throw new Problem(
    "unsupported",
    `${hostPath} ${place} cannot be reached: the host is not this machine, and no container mounts that path. Connect with ssh://, or name a container that has the file.`,
  );
}
