import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Inspection } from "../../../provider-api/role.ts";
import { readInfo } from "../api/system.ts";
import { type HostUsage, readHostUsage } from "../host/usage.ts";

const MIB = 2 ** 20;
const GIB = 2 ** 30;
/** Both the share and the amount must be low: 5% of a large disk is plenty, and 100 MiB of a small one may be too. */
const FULL = { share: 0.02, bytes: 100 * MIB, inodes: 100 };
const NEARLY_FULL = { share: 0.1, bytes: 2 * GIB, inodes: 10_000 };

/** Leaves out stopped containers, since the one that the full disk ended is among them. */
export const PRUNE = writeCall(
  callTo("docker.prune_unused", { categories: ["dangling_images", "build_cache"] }),
);

/** Node.js reports the limit on watched files with the code of a full disk. */
export function mentionsFullDisk(text = ""): boolean {
  return /no space left on device|\bENOSPC\b/i.test(text) && !/watch/i.test(text);
}

export function formatSize(bytes: number): string {
  return bytes < GIB ? `${Math.round(bytes / MIB)} MiB` : `${(bytes / GIB).toFixed(1)} GiB`;
}

export async function inspectHost(context: Context): Promise<Inspection> {
  const info = await readInfo(context);
  const disk = (await readHostUsage(context, info))?.disk;
  if (!disk)
    return {
      unchecked: [
        "Its free disk space is unknown. That needs a socket on the host itself, or an ssh:// url that may run commands.",
      ],
    };
  const full = describeShortage(disk, FULL);
  const shortage = full ?? describeShortage(disk, NEARLY_FULL);
  if (!shortage) return {};
  const evidence = `The disk of ${info.Name} is ${full ? "full" : "nearly full"}: ${disk.path} has ${shortage} free.`;
  return { faults: [{ evidence, fix: PRUNE, warning: !full }] };
}

function describeShortage(
  { freeBytes, totalBytes, inodes }: NonNullable<HostUsage["disk"]>,
  limit: typeof FULL,
): string | undefined {
  if (freeBytes < Math.min(limit.bytes, totalBytes * limit.share))
    return `${formatSize(freeBytes)} of ${formatSize(totalBytes)}`;
  return inodes && inodes.free < Math.min(limit.inodes, inodes.total * limit.share)
    ? `${inodes.free} of ${inodes.total} inodes`
    : undefined;
}
