import { createHash } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import { listImages } from "../api/images.ts";

// The engine only reads and writes a volume through a container that mounts it. Such a helper is never started, so any
// image will do.

const FOLDER = "/stackhand-volume";
const ARCHIVE = "/containers/{name}/archive";

export type HelperRole = "source" | "copy";

export function helperName(role: HelperRole, volume: string): string {
  return `stackhand-${role}-${volume}`;
}

export async function findHelperImage(context: Context): Promise<string> {
  const [image] = (await listImages(context)).toSorted((a, b) => a.Size - b.Size);
  if (image) return image.Id;
  throw new Problem(
    "conflict",
    `"${context.connection.name}" has no image, and its volumes can only be reached through a container. Pull any image there first.`,
  );
}

/** Also creates the volume, if there is none. Keeps a helper that an interrupted copy has left. */
export async function createHelper(context: Context, role: HelperRole, volume: string): Promise<void> {
  const mount = { Type: "volume", Source: volume, Target: FOLDER, ReadOnly: role === "source" };
  await createUnstarted(context, helperName(role, volume), { ...mount, VolumeOptions: { NoCopy: true } });
}

export async function createUnstarted(
  context: Context,
  name: string,
  mount: JsonObject,
  labels: Record<string, string> = { "stackhand.helper": "volume" },
): Promise<void> {
  await context.http.send({
    method: "POST",
    path: "/containers/create",
    query: { name },
    json: {
      Image: await findHelperImage(context),
      Entrypoint: ["/never-started"],
      Labels: labels,
      HostConfig: { NetworkMode: "none", Mounts: [mount] },
    },
    accepts: ({ status }) => status === 409,
  });
}

/** `v` only removes the anonymous volumes that the helper's image declares. */
export async function removeHelper({ http }: Context, role: HelperRole, volume: string): Promise<void> {
  const params = { name: helperName(role, volume) };
  await undefinedOn(
    http.send({ method: "DELETE", path: "/containers/{name}", params, query: { v: true } }),
    "not_found",
  );
}

/** Streams the archive of a helper's volume to `use`. If either side fails, the other ends too. */
export async function readArchive<Value>(
  { http }: Context,
  helper: string,
  use: (archive: Readable) => Promise<Value>,
  path = FOLDER,
): Promise<Value> {
  // The failure that destroys the stream is also thrown, by the request or by `use`.
  const download = new PassThrough().on("error", () => {});
  const reading = http.send({
    method: "GET",
    path: ARCHIVE,
    params: { name: helper },
    query: { path },
    download,
  });
  try {
    return (await Promise.all([use(download), reading]))[0];
  } catch (error) {
    download.destroy(new Error("The copy was given up."));
    throw error;
  }
}

/** With `copyUIDGID`, which is Podman's default, every file would get the helper's user as its owner. */
export async function writeArchive(
  { http }: Context,
  helper: string,
  upload: Readable,
  path = "/",
): Promise<void> {
  await http.send({
    method: "PUT",
    path: ARCHIVE,
    params: { name: helper },
    query: { path, copyUIDGID: false },
    headers: { "content-type": "application/x-tar" },
    upload,
  });
}

export async function exportVolume<Value>(
  context: Context,
  volume: string,
  use: (archive: Readable) => Promise<Value>,
): Promise<Value> {
  await createHelper(context, "source", volume);
  try {
    return await readArchive(context, helperName("source", volume), use);
  } finally {
    // A failure must not hide the outcome. The next copy of the volume uses this helper, and removes it.
    await removeHelper(context, "source", volume).catch(() => {});
  }
}

/** Sums up the names, kinds, owners, modes, links and contents in an archive. Two engines may encode the rest differently. */
export async function summarize(archive: Readable) {
  const { createTarDecoder } = await import("modern-tar");
  const hash = createHash("sha256");
  const total = { entries: 0, bytes: 0 };
  for await (const { header, body } of ReadableStream.from<Uint8Array>(archive).pipeThrough(
    createTarDecoder({ strict: true }),
  )) {
    const { name, type, uid, gid, mode = 0, linkname, size } = header;
    hash.update(JSON.stringify([name, type, uid, gid, mode & 0o7777, linkname, size]));
    for await (const chunk of body) hash.update(chunk);
    total.entries += 1;
    total.bytes += size;
  }
  return { ...total, digest: hash.digest("hex") };
}
