import { posix } from "node:path";
import type { Engine } from "./engine.ts";
import type { CommandResult, Container } from "./host.ts";
import type { Image } from "./images.ts";
import type { Context, Process } from "./program.ts";
import { runCommand } from "./shell.ts";

export const VOLUMES_DIRECTORY = "/var/lib/docker/volumes";

export interface ContainerConfig {
  name: string;
  image: string;
  command: string[];
  env: Record<string, string>;
  labels: Record<string, string>;
  restart: string;
  healthCheck?: string[];
  exposedPorts: number[];
  publishedPorts: string[];
  /** The container's aliases on each of its networks. */
  networks: Record<string, string[]>;
  /** A source is a volume's name, or a path on the host. */
  mounts: { isVolume: boolean; source: string; target: string }[];
}

/** One container. What changes with time, such as restarts, is worked out when somebody asks. */
export class ModelContainer {
  /** Compose recreates the container when this changes. */
  configHash = "";
  /** Overrides the health check until the next start. */
  forcedHealth: Container["health"];
  log: { at: number; text: string }[] = [];
  readonly config: ContainerConfig;
  readonly image: Image;
  readonly #engine: Engine;
  #process: Process | undefined;
  #startedAt = 0;

  constructor(engine: Engine, config: ContainerConfig, image: Image) {
    this.#engine = engine;
    this.config = config;
    this.image = image;
  }

  /** Where the files that are in no mount are kept on the host. */
  get layer(): string {
    return `/var/lib/docker/containers/${this.config.name}`;
  }

  get state(): Container["state"] {
    if (!this.#process) return this.#startedAt ? "exited" : "created";
    const { exitCode } = this.#process;
    if (exitCode === undefined) return "running";
    const { restart } = this.config;
    const restarts = restart.startsWith("on-failure") ? exitCode !== 0 : restart !== "no";
    return restarts ? "restarting" : "exited";
  }

  /** Undefined unless the process has exited by itself. */
  get exitCode(): number | undefined {
    return this.#process?.exitCode;
  }

  /** The verdict comes at once. Docker gives the same one after its intervals and retries. */
  get health(): Container["health"] {
    const check = this.config.healthCheck;
    if (this.state !== "running") return check && this.#startedAt ? "unhealthy" : undefined;
    if (this.forcedHealth || !check) return this.forcedHealth;
    return this.run(check).code === 0 ? "healthy" : "unhealthy";
  }

  inspect(): Container {
    const { name, image, labels } = this.config;
    const { state, health } = this;
    const startedAt = this.#startedAt;
    const restarts = state === "restarting" ? restartsWithin(this.#engine.now() - startedAt) : 0;
    return { name, image, labels, env: this.#env(), state, ...(health && { health }), restarts, startedAt };
  }

  start(at = this.#engine.now()): void {
    this.#startedAt = at;
    this.forcedHealth = undefined;
    this.#process = this.image.program.start(this.#context(), this.config.command);
    this.log.push(...this.#process.log.map((text) => ({ at, text })));
  }

  stop(): void {
    this.#process = undefined;
  }

  /** From now until the next start, the process exits as soon as it runs. */
  crash(): void {
    this.#startedAt = this.#engine.now();
    this.#process = { exitCode: 1, log: [] };
  }

  listenerOn(port: number): Process | undefined {
    const process = this.#process;
    return process?.port === port || process?.port === "any" ? process : undefined;
  }

  run(words: string[], env: Record<string, string> = {}): CommandResult {
    return runCommand(this.image.program, { ...this.#context(), env: { ...this.#env(), ...env } }, words);
  }

  #env(): Record<string, string> {
    return { ...this.image.env, ...this.config.env };
  }

  #context(): Context {
    const { files } = this.#engine;
    return {
      env: this.#env(),
      pathType: (path) => files.type(this.#hostPath(path)),
      readFile: (path) => files.read(this.#hostPath(path)),
      writeFile: (path, content) => files.write(this.#hostPath(path), content),
      connect: (host, port) => this.#engine.resolve(this, host)?.listenerOn(port),
    };
  }

  #hostPath(path: string): string {
    const absolute = posix.resolve("/", path);
    const [mount] = this.config.mounts
      .filter(({ target }) => !posix.relative(target, absolute).startsWith(".."))
      .sort((a, b) => b.target.length - a.target.length);
    if (!mount) return this.layer + absolute;
    const source = mount.isVolume ? `${VOLUMES_DIRECTORY}/${mount.source}` : mount.source;
    return posix.join(source, posix.relative(mount.target, absolute));
  }
}

/** Docker waits 100 ms before the first restart, and twice as long each time, up to a minute. */
function restartsWithin(ms: number): number {
  const doubling = Math.min(10, Math.floor(Math.log2(Math.max(0, ms) / 100 + 1)));
  return 1 + doubling + Math.max(0, Math.floor((ms - 100 * 2 ** 10) / 60_000));
}
