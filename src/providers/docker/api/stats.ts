import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { parseReply } from "../../../transport/reply.ts";
import { mapOf, parseTime } from "./schema.ts";

const SAMPLE_GAP_MS = 1000;

/** `total_usage` is in nanoseconds. */
const cpu = z.object({ cpu_usage: z.object({ total_usage: z.number() }) });

const sample = z.object({
  read: z.string(),
  preread: z.string().optional(),
  cpu_stats: cpu,
  precpu_stats: cpu,
  memory_stats: z.object({
    usage: z.number().optional(),
    limit: z.number().optional(),
    stats: mapOf(z.number()),
  }),
  pids_stats: z.object({ current: z.number().optional() }).optional(),
  networks: mapOf(z.object({ rx_bytes: z.number(), tx_bytes: z.number() })),
});
type Sample = z.infer<typeof sample>;

/** A figure is undefined if the host's cgroups do not provide it. */
export interface Stats {
  /** 100 is one core. */
  cpuPercent?: number;
  memoryBytes?: number;
  /** The engine did not report the page cache, so it could not be subtracted. */
  mayIncludeCache: boolean;
  /** The host's memory, if the container has no limit. */
  memoryLimitBytes?: number;
  processes?: number;
  /** Since the container started. Undefined on the host's network. */
  network?: { receivedBytes: number; sentBytes: number };
}

/** Measures a running container for about a second. */
export async function readStats(context: Context, container: Container): Promise<Stats> {
  const first = await readSample(context, container);
  if (parseTime(first.preread)) return toStats(first);
  // Docker takes two samples for one request, and Podman only one.
  await sleep(SAMPLE_GAP_MS);
  return toStats({
    ...(await readSample(context, container)),
    preread: first.read,
    precpu_stats: first.cpu_stats,
  });
}

async function readSample({ http, connection }: Context, { id, name }: Container): Promise<Sample> {
  const path = "/containers/{id}/stats";
  const reply = await http.send({ method: "GET", path, params: { id }, query: { stream: false } });
  // For a container that has stopped, Podman sends nothing, and Docker a sample without a time.
  const found = reply.text === "" ? undefined : parseReply(reply, sample, connection.name);
  if (found && parseTime(found.read)) return found;
  throw new Problem(
    "conflict",
    `${name} is not running, so it has no metrics. Its summary and its log say why.`,
  );
}

function toStats({
  read,
  preread = "",
  cpu_stats,
  precpu_stats,
  memory_stats,
  pids_stats,
  networks,
}: Sample): Stats {
  const used = cpu_stats.cpu_usage.total_usage;
  const usedMs = (used - precpu_stats.cpu_usage.total_usage) / 1e6;
  const elapsedMs = Date.parse(read) - Date.parse(preread);
  const { usage, limit, stats } = memory_stats;
  // As in `docker stats`: the first key is that of cgroup v1, and the second that of v2.
  const cache = stats.total_inactive_file ?? stats.inactive_file;
  const interfaces = Object.values(networks);
  const sum = (key: "rx_bytes" | "tx_bytes") => interfaces.reduce((total, each) => total + each[key], 0);
  return {
    cpuPercent: used > 0 && usedMs >= 0 && elapsedMs > 0 ? (100 * usedMs) / elapsedMs : undefined,
    memoryBytes: usage ? usage - (cache !== undefined && cache < usage ? cache : 0) : undefined,
    mayIncludeCache: cache === undefined,
    memoryLimitBytes: limit || undefined,
    processes: pids_stats?.current || undefined,
    network:
      interfaces.length > 0 ? { receivedBytes: sum("rx_bytes"), sentBytes: sum("tx_bytes") } : undefined,
  };
}
