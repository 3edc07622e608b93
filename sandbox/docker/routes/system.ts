import { listContainer } from "../http/container-views.ts";
import { API_VERSION, ENGINE_VERSION } from "../http/dispatch.ts";
import { applyFilters } from "../http/filters.ts";
import { jsonLines, ok, parseTime, type Routes, waitUntil } from "../http/handler.ts";
import { Refusal } from "../model/refusal.ts";
import { usersOfVolume } from "../model/volumes.ts";
import { type EngineEvent, formatTime, isRunning } from "../model/world.ts";
import { listImage } from "./images.ts";
import { CPUS } from "./logs-and-stats.ts";
import { showVolume } from "./volumes.ts";

const KERNEL_VERSION = "6.1.0-28-amd64";
const BUILD_CACHE_ID = "k2n8xq4vw7c1r5t9m3b6z0dfh";

const ping = () => ({ ...ok("OK"), headers: { "content-type": "text/plain; charset=utf-8" } });

function showEvent({ at, type, action, id, attributes }: EngineEvent) {
  return {
    ...((type === "container" || type === "image") && { status: action, id, from: attributes.image }),
    Type: type,
    Action: action,
    Actor: { ID: id, Attributes: attributes },
    scope: "local",
    time: Math.floor(at / 1000),
    timeNano: at * 1e6,
  };
}

/** A filter on a name also matches every longer name: `shop` gives the events of `shop-db` too. */
const startsWith = ({ id, attributes }: EngineEvent, value: string) =>
  id.startsWith(value) || (attributes.name ?? "").startsWith(value);

export const systemRoutes: Routes = {
  "GET /_ping": ping,
  "HEAD /_ping": ping,

  "GET /version"() {
    const details = { ApiVersion: API_VERSION, MinAPIVersion: "1.12", Os: "linux", Arch: "amd64" };
    return ok({
      Platform: { Name: "" },
      Components: [{ Name: "Engine", Version: ENGINE_VERSION, Details: details }],
      Version: ENGINE_VERSION,
      ...details,
      KernelVersion: KERNEL_VERSION,
    });
  },

  "GET /info"({ world: { state, jobs } }) {
    const { containers } = state;
    const running = containers.filter(isRunning).length;
    const paused = containers.filter(({ status }) => status === "paused").length;
    return ok({
      ID: Buffer.from(state.name).toString("hex").toUpperCase(),
      Containers: containers.length,
      ContainersRunning: running - paused,
      ContainersPaused: paused,
      ContainersStopped: containers.length - running,
      Images: state.images.length,
      Driver: "overlay2",
      MemoryLimit: true,
      SwapLimit: true,
      SystemTime: formatTime(jobs.now),
      LoggingDriver: "json-file",
      CgroupDriver: "cgroupfs",
      CgroupVersion: "1",
      KernelVersion: KERNEL_VERSION,
      OperatingSystem: "Debian GNU/Linux 12 (bookworm)",
      OSType: "linux",
      Architecture: "x86_64",
      IndexServerAddress: "https://index.docker.io/v1/",
      NCPU: CPUS,
      MemTotal: state.memory,
      DockerRootDir: "/var/lib/docker",
      HttpProxy: "",
      HttpsProxy: "",
      Name: state.name,
      Labels: [],
      ServerVersion: ENGINE_VERSION,
      Swarm: { NodeID: "", NodeAddr: "", LocalNodeState: "inactive", RemoteManagers: null },
      LiveRestoreEnabled: false,
      SecurityOptions: ["name=seccomp,profile=default"],
      Warnings: null,
    });
  },

  "GET /system/df"({ world }) {
    const { images, containers, volumes, buildCacheSize } = world.state;
    const cache = { ID: BUILD_CACHE_ID, Type: "regular", InUse: false, Shared: false, Size: buildCacheSize };
    return ok({
      LayersSize: images.reduce((sum, { size }) => sum + size, 0),
      Images: images.map((image) => ({
        ...listImage(image),
        Containers: containers.filter(({ imageId }) => imageId === image.id).length,
        SharedSize: 0,
      })),
      // `SizeRw` is left out when it is zero, as it is for every simulated container.
      Containers: containers.toReversed().map((container) => ({
        ...listContainer(world, container),
        SizeRootFs: images.find(({ id }) => id === container.imageId)?.size,
      })),
      Volumes: volumes.map((volume) => ({
        ...showVolume(volume),
        UsageData: { RefCount: usersOfVolume(world, volume.name).length, Size: volume.size },
      })),
      BuildCache: buildCacheSize > 0 ? [cache] : null,
      BuilderSize: buildCacheSize,
    });
  },

  "POST /build/prune"({ world: { state } }) {
    const SpaceReclaimed = state.buildCacheSize;
    state.buildCacheSize = 0;
    return ok({ CachesDeleted: SpaceReclaimed > 0 ? [BUILD_CACHE_ID] : null, SpaceReclaimed });
  },

  /** The reply ends only when `until` has passed, and never without it. */
  async "GET /events"({ world, query }) {
    const [since = 0, until = Infinity] = [parseTime(query, "since"), parseTime(query, "until")];
    if (since > until)
      throw new Refusal(
        400,
        `\`since\` time (${query.get("since")}) cannot be after \`until\` time (${query.get("until")})`,
      );
    await waitUntil(world, () => world.jobs.now >= until);
    const inRange = world.state.events.filter(({ at }) => at >= since && at <= until);
    const events = applyFilters(inRange, query, ({ attributes }) => attributes, {
      type: ({ type }, value) => type === value,
      event: ({ action }, value) => action === value || action.startsWith(`${value}:`),
      image: ({ id, attributes }, value) => id === value || attributes.image === value,
      container: startsWith,
      network: startsWith,
      volume: startsWith,
    });
    return jsonLines(events.map(showEvent));
  },
};
