import { posix } from "node:path";
import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { tryParse } from "../../../transport/reply.ts";

/** The engine sends a folder only with everything in it. */
const MAX_ARCHIVE_BYTES = 32 * 1024 * 1024;

const ARCHIVE = "/containers/{id}/archive";
const pathStat = z.object({
  size: z.number(),
  mode: z.number(),
  mtime: z.string(),
  linkTarget: z.string().optional(),
});

/** Bits of Go's `FileMode`: a folder, and any of a link, device, pipe, socket or other irregular file. */
const FOLDER_BIT = 0x8000_0000;
const SPECIAL_BITS = 0x0f28_0000;

export interface FoundPath {
  /** Without symbolic links. */
  path: string;
  type: "file" | "folder" | "other";
  size: number;
}

/**
 * Looks a path up in a running or stopped container. Undefined if nothing is there. Goes folder by folder, because the
 * engine reports a link only at a path's end, and the real path decides which mount holds a file.
 */
export async function findPath(context: Context, id: string, path: string): Promise<FoundPath | undefined> {
  let found: FoundPath | undefined = { path: "/", type: "folder", size: 0 };
  for (const name of path.split("/").filter(Boolean)) {
    if (found?.type !== "folder") return undefined;
    found = await statPath(context, id, posix.join(found.path, name));
  }
  return found;
}

/** The engine's description of a path. Undefined if nothing is there. */
export async function readPathStat(context: Context, id: string, path: string) {
  const { status, headers } = await context.http.send({
    method: "HEAD",
    path: ARCHIVE,
    params: { id },
    query: { path },
    accepts: (reply) => reply.status === 404,
  });
  if (status === 404) return undefined;
  const stat = tryParse(
    Buffer.from(String(headers["x-docker-container-path-stat"]), "base64").toString(),
    pathStat,
  );
  if (stat) return stat;
  throw new Problem("unexpected_response", `"${context.connection.name}" did not describe ${path}.`);
}

/** The engine resolves a whole chain of links in `linkTarget`. */
async function statPath(
  context: Context,
  id: string,
  path: string,
  followsLink = true,
): Promise<FoundPath | undefined> {
  const stat = await readPathStat(context, id, path);
  if (!stat) return undefined;
  const target = posix.resolve(posix.dirname(path), stat.linkTarget || path);
  if (followsLink && target !== path) return statPath(context, id, target, false);
  if (stat.mode & FOLDER_BIT) return { path, type: "folder", size: stat.size };
  return { path, type: stat.mode & SPECIAL_BITS ? "other" : "file", size: stat.size };
}

async function readArchive({ http }: Context, id: string, path: string) {
  const { bytes } = await http
    .send({
      method: "GET",
      path: ARCHIVE,
      params: { id },
      query: { path },
      // A tar starts with a file's name, which may look like a web page.
      accepts: ({ status }) => status === 200,
      limits: { attempts: 3, replyBytes: MAX_ARCHIVE_BYTES, deadline: Infinity },
    })
    .catch((error: unknown) => {
      if (!hasReason(error, "too_large")) throw error;
      const message = `${path} holds more than ${MAX_ARCHIVE_BYTES / 2 ** 20} MiB, too much to list through the Engine API. Keep config files in a folder of their own.`;
      throw new Problem("too_large", message);
    });
  const { unpackTar } = await import("modern-tar");
  return unpackTar(bytes, { strict: true });
}

export async function readFileIn(context: Context, id: string, file: FoundPath): Promise<Buffer> {
  const [entry] = await readArchive(context, id, file.path);
  if (entry?.header.type === "file") return Buffer.from(entry.data ?? []);
  throw new Problem("conflict", `${file.path} changed while it was being read. Try again.`);
}

export async function listFolderIn(context: Context, id: string, folder: FoundPath): Promise<string[]> {
  // The first entry is the folder itself.
  const [own, ...entries] = await readArchive(context, id, folder.path);
  const children = entries
    .map(({ header }) => ({
      type: header.type,
      name: posix.relative(`/${own?.header.name}`, `/${header.name}`),
    }))
    .filter(({ name }) => !name.includes("/"));
  return Promise.all(
    children.map(async ({ type, name }) => {
      const target =
        type === "symlink" ? await statPath(context, id, posix.join(folder.path, name)) : undefined;
      return type === "directory" || target?.type === "folder" ? `${name}/` : name;
    }),
  );
}
