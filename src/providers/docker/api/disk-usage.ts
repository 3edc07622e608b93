import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { listOf } from "./schema.ts";

/** The engine sends -1 for a size that it does not know, and leaves out a size of 0. */
const bytes = z
  .number()
  .default(0)
  .transform((size) => Math.max(0, size));

const diskUsage = z.object({
  LayersSize: bytes,
  Images: listOf(z.object({ Size: bytes, SharedSize: bytes, Containers: z.number() })),
  Containers: listOf(z.object({ SizeRw: bytes, State: z.string() })),
  Volumes: listOf(z.object({ UsageData: z.object({ Size: bytes, RefCount: z.number() }).nullish() })),
  BuildCache: listOf(z.object({ Size: bytes, InUse: z.boolean(), Shared: z.boolean() })),
});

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

/** The engine measures every volume for this, which can take minutes. */
export async function readDiskUsage(
  { http }: Context,
  deadline = Number.POSITIVE_INFINITY,
): Promise<DiskUse[]> {
  const limits = { attempts: 1, replyBytes: 64 * 1024 * 1024, deadline };
  const usage = await http.json({ method: "GET", path: "/system/df", limits }, diskUsage);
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
