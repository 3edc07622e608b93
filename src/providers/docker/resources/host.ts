import { Problem, ProviderProblem } from "../../../core/problem.ts";
import { type JsonObject, toTable } from "../../../core/result.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceDetail, ResourceKind } from "../../../provider-api/resource.ts";
import { type DiskUse, readDiskUsage } from "../api/disk-usage.ts";
import { listEvents } from "../api/events.ts";
import { describeEngine, type Info, readInfo } from "../api/system.ts";
import { readHostUsage } from "../host/usage.ts";
import { eventRow, toMb, toMib, unlessEmpty } from "./format.ts";

/** How long the host's summary waits for the engine to measure its images and volumes. */
const DISK_USAGE_TIMEOUT_MS = 5000;

/** A part of the host's summary. `unknown` says which figures are missing, and why. */
interface Figures {
  figures: JsonObject;
  unknown?: string;
}

export function describeHost(info: Info): Resource {
  return {
    kind: "docker_host",
    id: info.Name,
    name: info.Name,
    status: "running",
    domains: [],
    addresses: [],
    links: [],
    details: {
      engine: describeEngine(info),
      os: info.OperatingSystem,
      architecture: info.Architecture,
      cores: info.NCPU,
      memory_mib: toMib(info.MemTotal),
      running: `${info.ContainersRunning}/${info.Containers}`,
    },
  };
}

export function diskUseRow({ type, count, unused, bytes, reclaimableBytes }: DiskUse): JsonObject {
  return { type, count, unused, size_mb: toMb(bytes), reclaimable_mb: toMb(reclaimableBytes) };
}

async function readFreeSpace(context: Context, info: Info): Promise<Figures> {
  const usage = await readHostUsage(context, info);
  const { memory, disk } = usage ?? {};
  const figures = {
    memory_available_mib: toMib(memory?.availableBytes) ?? null,
    disk_mb: toMb(disk?.totalBytes) ?? null,
    disk_free_mb: toMb(disk?.freeBytes) ?? null,
    inodes_free: disk?.inodes?.free,
  };
  if (disk) return { figures };
  const unknown = usage
    ? `The free disk space is unknown, because ${info.DockerRootDir} could not be examined.`
    : "The free memory and disk space are unknown. The Engine API does not report them: they need a socket on the host itself, or an ssh:// url that may run commands.";
  return { figures, unknown };
}

async function readReclaimable(context: Context): Promise<Figures> {
  if (!context.permits("docker.get_disk_usage")) return { figures: {} };
  const usage = await valueOrProblem(readDiskUsage(context, Date.now() + DISK_USAGE_TIMEOUT_MS));
  if (!(usage instanceof ProviderProblem)) return { figures: { disk_usage: toTable(usage.map(diskUseRow)) } };
  const cause =
    usage.reason === "timeout"
      ? "The engine is still measuring; docker.get_disk_usage waits longer."
      : usage.message;
  return { figures: {}, unknown: `The space that Docker could free is unknown. ${cause}` };
}

/** The host's summary with its free memory and disk space. */
export async function readHostFigures(context: Context, info: Info): Promise<JsonObject> {
  const { figures, unknown } = await readFreeSpace(context, info);
  return { ...describeHost(info).details, ...figures, note: unknown };
}

async function readHost(context: Context, id: string): Promise<ResourceDetail> {
  const info = await readInfo(context);
  if (info.Name !== id)
    throw new Problem("not_found", `The host of "${context.connection.name}" is ${info.Name}, not "${id}".`);
  const [free, reclaimable] = await Promise.all([readFreeSpace(context, info), readReclaimable(context)]);
  const listed = describeHost(info);
  const warnings = unlessEmpty(info.Warnings.map((warning) => warning.replace(/\s+/g, " ")));
  return {
    resource: {
      ...listed,
      details: { ...listed.details, ...free.figures, ...reclaimable.figures, warnings },
    },
    full: info,
    note: [free.unknown, reclaimable.unknown].filter(Boolean).join(" ") || undefined,
  };
}

export const hosts: ResourceKind = {
  kind: "docker_host",
  borrowsNames: true,
  columns: ["engine", "running", "cores", "memory_mib"],
  operations: {
    list: "docker.get_host",
    read: "docker.get_host",
    metrics: "docker.get_host",
    history: "docker.list_events",
  },
  list: async (context) => [describeHost(await readInfo(context))],
  read: readHost,
  metrics: async (context) => readHostFigures(context, await readInfo(context)),
  history: async (context, _id, since) => (await listEvents(context, since)).map(eventRow),
};
