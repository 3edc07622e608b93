import { posix } from "node:path";
import { packTar, unpackTar } from "modern-tar";
import { type Call, ok, type Routes } from "../http/handler.ts";
import { getContainer } from "../model/containers.ts";
import { Refusal } from "../model/refusal.ts";
import { getVolume } from "../model/volumes.ts";

/** Only volumes have files. Returns those of the volume that holds a path, and the path inside it. */
function locate({ world, name }: Call, path: string) {
  const mount = getContainer(world, name).mounts.find(({ target }) => `${path}/`.startsWith(`${target}/`));
  if (!mount?.volume) throw new Refusal(404, `Could not find the file ${path} in container ${name}`);
  const volume = getVolume(world, mount.volume);
  volume.files ??= { "": { mode: 0o755, uid: 0, gid: 0 } };
  return { files: volume.files, inside: posix.relative(mount.target, path), readOnly: mount.readOnly };
}

/** The same for a file of the host that is mounted at the path. */
function locateBoundFile({ world, name }: Call, path: string) {
  const mount = getContainer(world, name).mounts.find(
    ({ type, target }) => type === "bind" && target === path,
  );
  const text = mount && world.files.read(mount.source);
  if (text === undefined) return undefined;
  return { files: { "": { mode: 0o644, uid: 0, gid: 0, content: Buffer.from(text) } }, inside: "" };
}

export const archiveRoutes: Routes = {
  async "GET /containers/{name}/archive"(call) {
    const path = posix.resolve("/", call.query.get("path") ?? "");
    const { files, inside } = locateBoundFile(call, path) ?? locate(call, path);
    const entries = Object.entries(files)
      .filter(([each]) => !posix.relative(inside, each).startsWith(".."))
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .map(([each, { content, ...owner }]) => {
        const name = posix.join(posix.basename(path), posix.relative(inside, each));
        return content
          ? { header: { ...owner, name, type: "file" as const, size: content.length }, body: content }
          : { header: { ...owner, name: `${name}/`, type: "directory" as const, size: 0 } };
      });
    const body = Buffer.from(await packTar(entries));
    return { status: 200, headers: { "content-type": "application/x-tar" }, body };
  },

  async "PUT /containers/{name}/archive"(call) {
    const entries = await unpackTar(call.bytes, { strict: true }).catch(() => {
      throw new Refusal(500, "Error processing tar file(exit status 1): unexpected EOF");
    });
    for (const { header, data } of entries) {
      const { name, type, mode = 0, uid = 0, gid = 0 } = header;
      const { files, inside, readOnly } = locate(
        call,
        posix.resolve("/", call.query.get("path") ?? "", name),
      );
      if (readOnly) throw new Refusal(500, `Error processing tar file(exit status 1): read-only file system`);
      files[inside] = { mode, uid, gid, ...(type === "file" && { content: Buffer.from(data ?? []) }) };
    }
    return ok();
  },
};
