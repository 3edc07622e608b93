import type { Context } from "../../provider-api/context.ts";
import type { ReportHooks } from "../../provider-api/report-hooks.ts";
import type { Resource } from "../../provider-api/resource.ts";
import { readDiskUsage } from "./api/disk-usage.ts";
import { formatSize } from "./faults/disk.ts";
import { readCapacity } from "./host/capacity.ts";

/** The engine measures every volume, which must not hold up the whole report. */
const DISK_USAGE_TIMEOUT_MS = 10_000;
const MIN_BYTES = 2 ** 20;

async function describeReclaimable(context: Context): Promise<string | undefined> {
  const usage = await readDiskUsage(context, Date.now() + DISK_USAGE_TIMEOUT_MS);
  const parts = usage
    .filter(({ reclaimableBytes }) => reclaimableBytes >= MIN_BYTES)
    .map(({ type, reclaimableBytes }) => `${formatSize(reclaimableBytes)} of ${type.replace("_", " ")}`);
  return parts.length > 0 ? `the host is in use, but pruning could free ${parts.join(", ")}` : undefined;
}

/** Leaves out the unnamed volumes that removed containers left behind. */
async function listVolumesWithData(context: Context): Promise<Resource[]> {
  const all = await context.list("docker_volume");
  return all.filter(({ name, links }) => links.length > 0 || !/^[0-9a-f]{64}$/.test(name));
}

export const reportHooks: Record<string, ReportHooks> = {
  container: { removal: "docker.remove_container" },
  docker_host: {
    idle: (_, context) => describeReclaimable(context),
    removal: "docker.prune_unused",
    capacity: readCapacity,
    volumes: { operation: "docker.list_volumes", read: listVolumesWithData },
  },
};
