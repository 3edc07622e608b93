import { checkProject } from "./compose-file.ts";
import { composeUp } from "./compose-up.ts";
import { type ContainerConfig, type ModelContainer, VOLUMES_DIRECTORY } from "./container.ts";
import { StoredData } from "./dumps.ts";
import { Engine } from "./engine.ts";
import type { CommandResult, Container, Host } from "./host.ts";
import { ComposeError } from "./interpolate.ts";
import { failed, succeeded } from "./program.ts";
import { createProxy } from "./traefik.ts";

type Immediate<Methods> = {
  [Name in keyof Methods]: Methods[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Awaited<Result>
    : never;
};

export interface NewContainer extends Partial<ContainerConfig> {
  name: string;
  image: string;
  health?: Container["health"];
  startedAt?: number;
}

export interface ModelHost extends Immediate<Omit<Host, "visit">>, Pick<Host, "visit"> {
  engine: Engine;
  /**
   * Runs a container without Compose, and makes its networks as `createNetwork` does. Compose replaces it
   * if it has the labels `com.docker.compose.project` and `com.docker.compose.service`.
   */
  addContainer(container: NewContainer): void;
  /** As `docker kill`: the container stays down, whatever its restart policy. */
  kill(container: string): void;
  /** The process keeps exiting until the next start, so a restart policy makes the container `restarting`. */
  crash(container: string): void;
  /** Holds until the next start. */
  setHealth(container: string, health: Container["health"]): void;
  setLogs(container: string, lines: string[]): void;
}

export const isModelHost = (host: Host): host is ModelHost => "engine" in host;

/** A host in memory, which answers at once and takes the time from `now`. */
export function createModelHost({ now }: { now(): number }): ModelHost {
  const engine = new Engine(now);
  const { files, images } = engine;
  const proxy = createProxy(engine);

  const existing = (name: string) => {
    const container = engine.get(name);
    if (!container) throw new ComposeError(`Error response from daemon: No such container: ${name}`);
    return container;
  };
  const change = (name: string, action: (container: ModelContainer) => void) =>
    attempt(() => {
      action(existing(name));
      return succeeded(`${name}\n`);
    });
  const createNetwork = (name: string) => {
    engine.networks.add(name);
    engine.proxyNetworks.add(name);
  };
  const isUsed = (uses: (config: ContainerConfig, state: Container["state"]) => boolean) =>
    engine.list().some(({ config, state }) => uses(config, state));

  return {
    engine,
    writeFile: (path, content) => files.write(path, content),
    makeDirectory: (path) => void files.makeDirectory(path),
    pathType: (path) => files.type(path),
    readFile: (path) => files.read(path),
    removePath: (path) => files.remove(path),

    createNetwork,
    removeNetwork(name) {
      engine.proxyNetworks.delete(name);
      if (!isUsed(({ networks }, state) => state === "running" && name in networks))
        engine.networks.delete(name);
    },
    connectNetwork: (network, name, alias) =>
      change(name, ({ config }) => {
        if (!engine.networks.has(network)) throw new ComposeError(`network ${network} not found`);
        if (config.networks[network])
          throw new ComposeError(`endpoint with name ${name} already exists in network ${network}`);
        config.networks[network] = alias ? [alias] : [];
      }),
    volumes: () => files.list(VOLUMES_DIRECTORY),
    removeVolume(name) {
      if (!isUsed(({ mounts }) => mounts.some(({ source }) => source === name)))
        files.remove(`${VOLUMES_DIRECTORY}/${name}`);
    },

    images: (repository) => images.tags(repository),
    pull: (image) => images.pull(image),
    build: (image, dockerfile, args) => images.build(image, dockerfile, args),
    removeImage(image) {
      if (!isUsed((config) => config.image === image)) images.remove(image);
    },

    composeCheck: (options) =>
      attempt(() => {
        checkProject(options);
        return succeeded();
      }),
    composeUp: (options) => attempt(() => succeeded(composeUp(engine, options))),
    containers: (labels) => engine.list(labels).map((container) => container.inspect()),
    logs(name, lines, timestamps) {
      const log = engine.get(name)?.log ?? [];
      const stamp = (at: number) => (timestamps ? new Date(at).toISOString().replace("Z", "000000Z ") : "");
      const last = lines < 0 ? log : log.slice(Math.max(0, log.length - lines));
      return last.map(({ at, text }) => `${stamp(at)}${text}\n`).join("");
    },
    start: (name) => change(name, (container) => container.state === "running" || engine.start(container)),
    stop: (name) => change(name, (container) => container.stop()),
    restart: (name) =>
      change(name, (container) => {
        container.stop();
        engine.start(container);
      }),
    remove: (name) => change(name, (container) => engine.remove(container)),
    exec: (name, command) =>
      attempt(() => {
        const container = existing(name);
        if (container.state === "running") return container.run(["sh", "-c", command]);
        return failed(`Error response from daemon: Container ${name} is not running`);
      }),
    saveDump: (name, command, path) =>
      attempt(() => {
        const volume = existing(name).config.mounts.find(({ isVolume }) => isVolume);
        files.write(path, new StoredData(files, volume?.source ?? name).outputOf(command));
        return succeeded();
      }),

    visit: async (url, headers = {}) => proxy(new URL(url), Object.fromEntries(new Headers(headers))),

    addContainer({ health, startedAt, ...given }) {
      const container = engine.create({
        command: [],
        env: {},
        labels: {},
        restart: "unless-stopped",
        exposedPorts: [],
        publishedPorts: [],
        networks: {},
        mounts: [],
        ...given,
      });
      for (const network of Object.keys(container.config.networks)) createNetwork(network);
      engine.start(container, startedAt);
      container.forcedHealth = health;
    },
    kill: (name) => existing(name).stop(),
    crash: (name) => existing(name).crash(),
    setHealth(name, health) {
      existing(name).forcedHealth = health;
    },
    setLogs(name, lines) {
      existing(name).log = lines.map((text) => ({ at: now(), text }));
    },
  };
}

function attempt(work: () => CommandResult): CommandResult {
  try {
    return work();
  } catch (error) {
    if (error instanceof ComposeError) return failed(error.message);
    throw error;
  }
}
