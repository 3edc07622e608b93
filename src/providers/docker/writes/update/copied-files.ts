import { posix } from "node:path";
import * as z from "zod";
import { groupBy } from "../../../../core/collections.ts";
import type { Context } from "../../../../provider-api/context.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { listOf } from "../../api/schema.ts";
import { readPathStat } from "../../host/archive.ts";

/** Each file takes a request. */
const MAX_FILES_CHECKED = 100;
/** Compose dates a file by its own machine's clock. */
const CLOCK_MARGIN_MS = 5 * 60_000;
const DELETED = 2;

const changes = listOf(z.object({ Path: z.string(), Kind: z.number() }));

/**
 * Compose copies secrets and configs that have `environment` or `content` into a container, and no setting records that.
 * Such a file is dated to a whole second, at the container's creation. A file that a program writes has nanoseconds.
 */
export async function findCopiedFiles(
  context: Context,
  { id, createdAt, mounts }: ContainerDetail,
): Promise<string[]> {
  const request = { method: "GET", path: "/containers/{id}/changes", params: { id } } as const;
  const paths = (await context.http.json(request, changes)).flatMap(({ Path, Kind }) =>
    Kind === DELETED ? [] : Path,
  );
  const folders = groupBy(paths, (path) => [posix.dirname(path)]);
  const depthOf = (path: string) => path.split("/").length;
  const countSiblings = (path: string) => folders.get(posix.dirname(path))?.length ?? 0;
  // Caches and uploads are deep in the tree, or in crowded folders, so they come last.
  const rankOf = (path: string) =>
    path.startsWith("/run/secrets/") ? 0 : depthOf(path) + countSiblings(path) / 10;
  const files = paths
    .filter((path) => !folders.has(path) && !mounts.some(({ target }) => target === path))
    .sort((a, b) => rankOf(a) - rankOf(b));
  const copied = await Promise.all(
    files.slice(0, MAX_FILES_CHECKED).map(async (path) => {
      const mtime = (await readPathStat(context, id, path))?.mtime;
      return mtime && !mtime.includes(".") && Math.abs(Date.parse(mtime) - createdAt) < CLOCK_MARGIN_MS
        ? path
        : [];
    }),
  );
  return copied.flat();
}
