import { mapConcurrently } from "../../../core/concurrently.ts";
import { hasReason, toProblem } from "../../../core/problem.ts";
import { callTo, writeCall } from "../../../provider-api/call.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Capacity, Consumer } from "../../../provider-api/report-hooks.ts";
import { listContainers } from "../api/containers.ts";
import { diskUsageOf, readSizes, type Sizes } from "../api/disk-usage.ts";
import { shortId } from "../api/schema.ts";
import { readStats, type Stats } from "../api/stats.ts";
import { readInfo } from "../api/system.ts";
import { readHostUsage } from "./usage.ts";

/** Each sample takes the engine up to two seconds. */
const MAX_SAMPLED = 96;
const SAMPLES_AT_ONCE = 16;
/** The engine measures every volume, which must not hold up the whole report. */
const SIZES_TIMEOUT_MS = 10_000;

/** Volumes hold data, and a stopped container may be wanted again. */
const CLEANUP = writeCall(
  callTo("docker.prune_unused", { categories: ["dangling_images", "unused_images", "build_cache"] }),
);

export async function readCapacity(context: Context): Promise<Capacity> {
  const unknown: string[] = [];
  const note = (what: string) => (error: unknown) =>
    void unknown.push(`${what} unknown. ${toProblem(error).message}`);
  const [info, containers = []] = await Promise.all([
    readInfo(context),
    listContainers(context).catch(note("Its containers are")),
  ]);
  const running = containers.filter(({ state }) => state === "running");
  if (running.length > MAX_SAMPLED)
    unknown.push(`Only ${MAX_SAMPLED} of its ${running.length} running containers were measured.`);
  const sample = (container: Container) =>
    readStats(context, container).catch((error: unknown) =>
      // It has stopped since it was listed.
      hasReason(error, "conflict", "not_found")
        ? undefined
        : note("The memory and CPU use of some containers is")(error),
    );
  const [host, sizes, stats] = await Promise.all([
    readHostUsage(context, info).catch(note("Its free memory and disk space are")),
    readSizes(context, [], Date.now() + SIZES_TIMEOUT_MS).catch(
      note("The size of its images and volumes is"),
    ),
    mapConcurrently(running.slice(0, MAX_SAMPLED), SAMPLES_AT_ONCE, sample),
  ]);

  const consumers = [
    ...containers.map((each) => describeContainer(context, each, stats[running.indexOf(each)], sizes)),
    ...(sizes ? storedIn(context, sizes, containers) : []),
  ];
  const usage = sizes && diskUsageOf(sizes);
  const prunable = usage?.filter(({ type }) => type === "images" || type === "build_cache");
  const { disk, memory } = host ?? {};
  return {
    disk: {
      total: disk?.totalBytes,
      used: disk && disk.totalBytes - disk.freeBytes,
      atLeast: sum(usage?.map(({ bytes }) => bytes)),
    },
    memory: {
      total: memory?.totalBytes ?? info.MemTotal,
      used: memory && memory.totalBytes - memory.availableBytes,
      atLeast: sum(consumers.map((each) => each.memory)),
    },
    cpu: { total: info.NCPU, atLeast: sum(consumers.map((each) => each.cpu)) },
    consumers,
    reclaimable: prunable && {
      bytes: sum(prunable.map((each) => each.reclaimableBytes)) ?? 0,
      cleanup: CLEANUP,
    },
    unknown,
  };
}

/** Undefined if no figure is known. */
function sum(figures: (number | undefined)[] = []): number | undefined {
  const known = figures.filter((figure) => figure !== undefined);
  return known.length > 0 ? known.reduce((total, figure) => total + figure) : undefined;
}

function describeContainer(
  context: Context,
  { id, name }: Container,
  stats: Stats | undefined,
  sizes: Sizes | undefined,
): Consumer {
  return {
    type: "container",
    name,
    containers: [context.ref("container", name)],
    disk: sizes?.Containers.find(({ Id }) => Id === id)?.SizeRw,
    memory: stats?.memoryBytes,
    cpu: stats?.cpuPercent === undefined ? undefined : stats.cpuPercent / 100,
  };
}

function storedIn(context: Context, sizes: Sizes, containers: Container[]): Consumer[] {
  const users = (uses: (container: Container) => boolean) =>
    containers.filter(uses).map(({ name }) => context.ref("container", name));
  const cache = diskUsageOf(sizes).find(({ type }) => type === "build_cache");
  return [
    ...sizes.Volumes.map(
      ({ Name, UsageData }): Consumer => ({
        type: "volume",
        name: Name,
        containers: users(({ mounts }) => mounts.some(({ volume }) => volume === Name)),
        disk: UsageData?.Size,
      }),
    ),
    ...sizes.Images.map(
      ({ Id, RepoTags, Size, SharedSize }): Consumer => ({
        type: "image",
        name: RepoTags.find((tag) => !tag.startsWith("<none>")) ?? shortId(Id),
        containers: users(({ imageId }) => shortId(imageId) === shortId(Id)),
        disk: Size - SharedSize,
      }),
    ),
    { type: "build_cache", containers: [], disk: cache?.bytes },
  ];
}
