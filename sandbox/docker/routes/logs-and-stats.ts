import { encodeOutput, isSet, ok, parseTime, type Routes } from "../http/handler.ts";
import { getContainer } from "../model/containers.ts";
import { Refusal } from "../model/refusal.ts";
import { formatTime } from "../model/world.ts";

export const CPUS = 4;
const CPU_SHARE = 0.02;
const DEFAULT_MEMORY_USAGE = 48 * 2 ** 20;
/** The page cache, which `usage` includes and `docker stats` subtracts. */
const CACHE = 4 * 2 ** 20;
const NO_CPU = { cpu_usage: { total_usage: 0 } };

export const logAndStatsRoutes: Routes = {
  "GET /containers/{name}/logs"({ world, name, query }) {
    if (!isSet(query, "stdout") && !isSet(query, "stderr"))
      throw new Refusal(400, "Bad parameters: you must choose at least one stream");
    const { log, config, hostConfig } = getContainer(world, name);
    if (hostConfig.LogConfig.Type === "none")
      throw new Refusal(501, "configured logging driver does not support reading");
    const tail = /^\d+$/.test(query.get("tail") ?? "") ? Number(query.get("tail")) : log.length;
    const [since = 0, until = Infinity] = [parseTime(query, "since"), parseTime(query, "until")];
    // `tail` counts lines before the other parameters select among them.
    const pieces = log
      .slice(Math.max(0, log.length - tail))
      .filter(({ at, stream }) => at >= since && at <= until && isSet(query, config.Tty ? "stdout" : stream))
      .map(({ at, stream, text }) => ({
        stream,
        text: `${isSet(query, "timestamps") ? `${formatTime(at)} ` : ""}${text}\n`,
      }));
    return ok(encodeOutput(pieces, config.Tty));
  },

  /** Gives one sample, also where the real engine would stream them. */
  "GET /containers/{name}/stats"({ world, name, query }) {
    const { id, status, startedAt = 0, behaviour, hostConfig, ...container } = getContainer(world, name);
    const never = formatTime(undefined);
    const empty = { read: never, preread: never, cpu_stats: NO_CPU, precpu_stats: NO_CPU };
    const stats = { ...empty, pids_stats: {}, memory_stats: {}, name: `/${container.name}`, id };
    if (status !== "running" && status !== "paused") return ok(stats);

    const { now } = world.jobs;
    const cpuAt = (offsetMs: number) => {
      const nanoseconds = (now - startedAt + offsetMs) * 1e6;
      const cpu_usage = { total_usage: Math.round(nanoseconds * CPU_SHARE) };
      return { cpu_usage, system_cpu_usage: nanoseconds * CPUS, online_cpus: CPUS };
    };
    return ok({
      ...stats,
      read: formatTime(now),
      cpu_stats: cpuAt(2000),
      ...(!isSet(query, "one-shot") && { preread: formatTime(now - 1000), precpu_stats: cpuAt(1000) }),
      pids_stats: { current: 1 },
      memory_stats: {
        usage: (behaviour.memoryUsage ?? DEFAULT_MEMORY_USAGE) + CACHE,
        stats: { cache: CACHE, inactive_file: CACHE, total_inactive_file: CACHE },
        limit: hostConfig.Memory || world.state.memory,
      },
      blkio_stats: { io_service_bytes_recursive: [] },
      networks: { eth0: { rx_bytes: 1182, rx_packets: 13, tx_bytes: 640, tx_packets: 8 } },
    });
  },
};
