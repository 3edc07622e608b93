import * as z from "zod";
import type { Context } from "../../provider-api/context.ts";
import type { Capacity } from "../../provider-api/report-hooks.ts";
import { callRead } from "./api/call.ts";

const GIB = 2 ** 30;

/** Sizes are in whole GiB, and a size of 0 means that the Hub could not measure it. */
const load = z.object({
  diskUsed: z.number(),
  diskSize: z.number(),
  cpuLoad: z.number(),
  cpuCores: z.number(),
  memoryTotal: z.number(),
  percentUsedMemory: z.number(),
});

export async function readCapacity(context: Context): Promise<Capacity> {
  const { diskUsed, diskSize, cpuLoad, cpuCores, memoryTotal, percentUsedMemory } = await callRead(
    context,
    "system_load",
    {},
    load,
  );
  const share = (total: number, percent: number) =>
    total > 0 ? { total, used: (total * percent) / 100 } : undefined;
  return {
    disk: diskSize > 0 ? { total: diskSize * GIB, used: diskUsed * GIB } : undefined,
    memory: share(memoryTotal * GIB, percentUsedMemory),
    cpu: share(cpuCores, cpuLoad),
  };
}
