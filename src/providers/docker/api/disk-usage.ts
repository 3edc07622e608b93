import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { listOf, mapOf } from "./schema.ts";

/** The engine sends -1 for a size that it does not know, and leaves out a size of 0. */
const bytes = z
  .number()
  .default(0)
  .transform((size) => Math.max(0, size));

const imageSizes = listOf(
  z.object({
    Id: z.string(),
    RepoTags: listOf(z.string()),
    Size: bytes,
    SharedSize: bytes,
    Containers: z.number(),
  }),
);
const containerSizes = listOf(z.object({ Id: z.string(), SizeRw: bytes, State: z.string() }));
const volumeSizes = listOf(
  z.object({
    Name: z.string(),
    Labels: mapOf(z.string()),
    UsageData: z.object({ Size: bytes, RefCount: z.number() }).nullish(),
  }),
);
const cacheSizes = listOf(z.object({ ID: z.string(), Size: bytes, InUse: z.boolean(), Shared: z.boolean() }));

/** The reply to `GET /system/df`. API 1.52 moved each list into an object, such as `ImageUsage`. */
export const sizes = z
  .object({
    LayersSize: bytes,
    Images: imageSizes,
    Containers: containerSizes,
    Volumes: volumeSizes,
    BuildCache: cacheSizes,
    ImageUsage: z.object({ TotalSize: bytes, Items: imageSizes }).nullish(),
    ContainerUsage: z.object({ Items: containerSizes }).nullish(),
    VolumeUsage: z.object({ Items: volumeSizes }).nullish(),
    BuildCacheUsage: z.object({ Items: cacheSizes }).nullish(),
  })
  .transform((reply) => ({
    LayersSize: reply.ImageUsage?.TotalSize ?? reply.LayersSize,
    Images: reply.ImageUsage?.Items ?? reply.Images,
    Containers: reply.ContainerUsage?.Items ?? reply.Containers,
    Volumes: reply.VolumeUsage?.Items ?? reply.Volumes,
    BuildCache: reply.BuildCacheUsage?.Items ?? reply.BuildCache,
  }));
export type Sizes = z.infer<typeof sizes>;

/** The engine measures every volume for this, which can take minutes. From API 1.42, `type` limits what it measures. */
export function readSizes({ http }: Context, type: string[], deadline = Infinity): Promise<Sizes> {
  const limits = { attempts: 1, replyBytes: 64 * 1024 * 1024, deadline };
  // Without `verbose`, API 1.53 and later send only totals.
  return http.json({ method: "GET", path: "/system/df", query: { type, verbose: true }, limits }, sizes);
}

/** One row of `docker system df`. */
export interface DiskUse {
  type: "images" | "containers" | "volumes" | "build_cache";
  count: number;
  unused: number;
  bytes: number;
  /** A lower bound for images, since it leaves out layers that several unused images share. */
  reclaimableBytes: number;
}

function addUp(type: DiskUse["type"], items: { size: number; isUsed: boolean }[]): DiskUse {
  const unused = items.filter(({ isUsed }) => !isUsed);
  const sum = (some: typeof items) => some.reduce((total, { size }) => total + size, 0);
  return {
    type,
    count: items.length,
    unused: unused.length,
    bytes: sum(items),
    reclaimableBytes: sum(unused),
  };
}

export async function readDiskUsage(context: Context, deadline?: number): Promise<DiskUse[]> {
  return diskUsageOf(await readSizes(context, [], deadline));
}

export function diskUsageOf(usage: Sizes): DiskUse[] {
  const images = addUp(
    "images",
    usage.Images.map(({ Size, SharedSize, Containers }) => ({
      size: Size - SharedSize,
      isUsed: Containers !== 0,
    })),
  );
  const containers = usage.Containers.map(({ SizeRw, State }) => ({
    size: SizeRw,
    isUsed: ["running", "paused", "restarting"].includes(State),
  }));
  const volumes = usage.Volumes.map(({ UsageData }) => ({
    size: UsageData?.Size ?? 0,
    isUsed: UsageData?.RefCount !== 0,
  }));
  // A shared record's layers belong to an image, and are counted there.
  const cache = usage.BuildCache.map(({ Size, InUse, Shared }) => ({
    size: Shared ? 0 : Size,
    isUsed: InUse,
  }));
  return [
    // Podman 4 reports a `LayersSize` of 0.
    { ...images, bytes: Math.max(usage.LayersSize, images.bytes) },
    addUp("containers", containers),
    addUp("volumes", volumes),
    addUp("build_cache", cache),
  ];
}
