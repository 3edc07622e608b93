import { toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Capacity } from "../../../provider-api/report-hooks.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import { readMeanCpu } from "../api/metrics.ts";

const GIB = 2 ** 30;

/** Hetzner knows a server's size, and measures only its CPU. The disk includes its volumes, where Docker's data may be. */
export async function readCapacity(
  context: Context,
  { id, status, details, links }: Resource,
): Promise<Capacity> {
  const unknown: string[] = [];
  const note = (what: string) => (error: unknown) =>
    void unknown.push(`${what} unknown. ${toProblem(error).message}`);
  const attached = links.filter(({ kind }) => kind === "volume").map((link) => link.id);
  const [percent, volumes] = await Promise.all([
    status === "running" ? readMeanCpu(context, id).catch(note("Its CPU use is")) : undefined,
    attached.length > 0 ? context.list("volume").catch(note("The sizes of its volumes are")) : [],
  ]);
  const disks = [
    details.disk_gb,
    ...(volumes ?? []).filter((each) => attached.includes(each.id)).map((each) => each.details.size_gb),
  ];
  return {
    disk: { total: disks.reduce((sum: number, size) => sum + Number(size), 0) * 1e9 || undefined },
    memory: { total: Number(details.memory_gb) * GIB || undefined },
    cpu: {
      total: Number(details.cores) || undefined,
      used: typeof percent === "number" ? percent / 100 : undefined,
    },
    resize: { tool: "search_operations", args: { query: "stack.resize_server" } },
    unknown,
  };
}
