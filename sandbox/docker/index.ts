import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { type Builders, createBuilders } from "./builders.ts";
import { createDispatcher } from "./http/dispatch.ts";
import { getContainer } from "./model/containers.ts";
import { setHealth } from "./model/health.ts";
import { getImage } from "./model/images.ts";
import { crash } from "./model/lifecycle.ts";
import {
  type Behaviour,
  type Container,
  createWorld,
  type DockerState,
  type Health,
  type Image,
  type Settings,
  type World,
} from "./model/world.ts";
import { archiveRoutes } from "./routes/archive.ts";
import { containerRoutes } from "./routes/containers.ts";
import { execRoutes } from "./routes/exec.ts";
import { imageRoutes } from "./routes/images.ts";
import { logAndStatsRoutes } from "./routes/logs-and-stats.ts";
import { networkRoutes } from "./routes/networks.ts";
import { systemRoutes } from "./routes/system.ts";
import { volumeRoutes } from "./routes/volumes.ts";

export interface DockerOptions extends Partial<Settings>, ServerOptions {
  /** Ties the engine to another model. The function that it returns runs whenever the engine is looked at. */
  follow?(world: World): () => void;
}

export interface DockerSimulator extends Simulator, Builders {
  /** `url` as Docker spells it: `tcp://127.0.0.1:<port>`. */
  dockerHost: string;
  /** Live: read it and change it. Reading this property also catches up with background work. */
  readonly state: DockerState;
  /** The host's files. */
  files: World["files"];
  /** Moves the engine's clock ahead of the real one. */
  advance(ms: number): void;
  /** These take a name or an id, and throw if there is no such thing. */
  container(name: string): Container;
  image(name: string): Image;
  /** Ends a container's process once, and its restart policy applies. */
  crash(name: string, how?: Pick<Behaviour, "exitCode" | "oomKilled" | "oomReport">): void;
  /** Holds until the next start. */
  setHealth(name: string, status: Health["Status"]): void;
  addLog(name: string, lines: string[], stream?: "stdout" | "stderr"): void;
}

const ROUTES = {
  ...systemRoutes,
  ...containerRoutes,
  ...archiveRoutes,
  ...logAndStatsRoutes,
  ...execRoutes,
  ...imageRoutes,
  ...networkRoutes,
  ...volumeRoutes,
};

/** A Docker 20.10 engine with an empty host and an empty registry. `seedDemo` fills it for the demo. */
export async function startDocker(options: DockerOptions = {}): Promise<DockerSimulator> {
  const world = createWorld(options);
  const update = options.follow?.(world);
  const catchUp = () => {
    world.jobs.advance();
    update?.();
    return world;
  };
  const server = await startServer(createDispatcher(world, ROUTES, catchUp), options);
  const container = (name: string) => getContainer(catchUp(), name);

  return {
    ...server,
    ...createBuilders(world),
    dockerHost: server.url.replace("http:", "tcp:"),
    get state() {
      return catchUp().state;
    },
    files: world.files,
    advance: (ms) => world.jobs.advance(ms),
    container,
    image: (name) => getImage(catchUp(), name),
    crash: (name, how = {}) => crash(world, container(name), how),
    setHealth: (name, status) => setHealth(world, container(name), status),
    addLog(name, lines, stream = "stdout") {
      const { log } = container(name);
      for (const text of lines) log.push({ at: world.jobs.now, stream, text });
    },
    close() {
      world.isClosed = true;
      return server.close();
    },
  };
}
