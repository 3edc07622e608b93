import * as z from "zod";
import { toProblem } from "../../../core/problem.ts";
import type { NextCall } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Capacity, Measure } from "../../../provider-api/report-hooks.ts";
import type { Resource } from "../../../provider-api/resource.ts";
import { DAY_MS } from "../../../provider-kit/backups.ts";
import { readMeanCpu, readPeakCpu } from "../api/metrics.ts";
import { fetchAll, routeOf } from "../api/requests.ts";
import { serverType, whyNotOffered } from "./server-type.ts";

const GIB = 2 ** 30;
const PEAK_SPAN_MS = 7 * DAY_MS;

const sizedType = serverType.extend({ cores: z.number(), memory: z.number() });
const SIZE_FIELDS = { disk: "disk", memory: "memory", cpu: "cores" } as const;

/** Hetzner knows a server's size, and measures only its CPU. The disk includes its volumes, where Docker's data may be. */
export async function readCapacity(context: Context, server: Resource): Promise<Capacity> {
  const { id, status, details, links } = server;
  const unknown: string[] = [];
  const note = (what: string) => (error: unknown) =>
    void unknown.push(`${what} unknown. ${toProblem(error).message}`);
  const attached = links.filter(({ kind }) => kind === "volume").map((link) => link.id);
  const [percent, volumes] = await Promise.all([
    status === "running" ? readMeanCpu(context, id).catch(note("Its CPU use is")) : undefined,
    attached.length > 0 ? context.list("volume").catch(note("The sizes of its volumes are")) : [],
  ]);
  // Read last, so that a short request budget goes to the present figures.
  const peak =
    typeof percent === "number"
      ? await readPeakCpu(context, id, new Date(Date.now() - PEAK_SPAN_MS)).catch(note("Its CPU peak is"))
      : undefined;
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
    type: String(details.type),
    peakCpu: typeof peak === "number" ? Math.max(peak, percent ?? 0) / 100 : undefined,
    resize: (short) => suggestResize(context, server, short),
    unknown,
  };
}

/** A dry run of a move to the smallest type in the same series, such as `cx`, that has more of what is short. */
async function suggestResize(
  context: Context,
  { kind, id, details }: Resource,
  short: Measure[],
): Promise<NextCall | undefined> {
  const types = await fetchAll(context, routeOf("list_server_types"), {}, sizedType);
  const present = types.find(({ name }) => name === details.type);
  if (!present) return undefined;
  const seriesOf = (name: string) => name.replace(/\d+$/, "");
  const [larger] = types
    .filter(
      (type) =>
        seriesOf(type.name) === seriesOf(present.name) && !whyNotOffered(type, String(details.location)),
    )
    .filter((type) => Object.values(SIZE_FIELDS).every((field) => type[field] >= present[field]))
    .filter((type) => short.every((measure) => type[SIZE_FIELDS[measure]] > present[SIZE_FIELDS[measure]]))
    .sort((one, other) => one.memory - other.memory || one.cores - other.cores);
  if (!larger) return undefined;
  const args = {
    server: context.ref(kind, id),
    server_type: larger.name,
    upgrade_disk: short.includes("disk") || undefined,
  };
  return { tool: "write_operation", args: { operation: "stack.resize_server", args, dry_run: true } };
}
