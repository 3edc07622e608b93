import type { Slow } from "../../kit/job.ts";

export interface CommandResult {
  code: number;
  /** Standard output and standard error together. */
  output: string;
}

export interface Container {
  name: string;
  image: string;
  labels: Record<string, string>;
  env: Record<string, string>;
  state: "created" | "running" | "restarting" | "paused" | "exited";
  /** Absent without a health check. */
  health?: "starting" | "healthy" | "unhealthy";
  restarts: number;
  /** Milliseconds since the epoch. */
  startedAt: number;
}

/** `docker compose up --detach` on the `docker-compose.yaml` and `.env` in `directory`. */
export interface ComposeUp {
  directory: string;
  project: string;
  /** All of them, unless given. */
  services?: string[];
  /** Leaves alone the services that these depend on. */
  noDeps?: boolean;
  forceRecreate?: boolean;
  removeOrphans?: boolean;
  /** Added to Compose's own environment. */
  env?: Record<string, string>;
}

/** What `docker compose build` does first: it expands and validates a file, but reads no service's `env_file`. */
export interface ComposeCheck extends Pick<ComposeUp, "project" | "env"> {
  /** The text of the compose file, and of the file that `--env-file` names. Neither stays on the host. */
  file: string;
  envFile: string;
}

export interface Visit {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string;
}

/**
 * A server as Coolify sees it over SSH: files, Docker and Compose, with Traefik in front. It knows nothing of
 * Coolify's records. `npm test` uses a model of one, and the lab the real programs.
 */
export interface Host {
  writeFile(path: string, content: string): void;
  makeDirectory(path: string): void;
  pathType(path: string): "file" | "directory" | undefined;
  readFile(path: string): string | undefined;
  removePath(path: string): void;

  /** Makes the network unless it exists, and connects the proxy to it. */
  createNetwork(name: string): Slow<void>;
  removeNetwork(name: string): Slow<void>;
  connectNetwork(network: string, container: string, alias?: string): Slow<CommandResult>;
  volumes(): string[];
  removeVolume(name: string): Slow<void>;

  /** The tags of a repository that are on the host, newest first. */
  images(repository: string): { tag: string; createdAt: number }[];
  pull(image: string): Slow<CommandResult>;
  build(image: string, dockerfile: string, args: Record<string, string>): Slow<CommandResult>;
  removeImage(image: string): Slow<void>;

  composeCheck(options: ComposeCheck): Slow<CommandResult>;
  composeUp(options: ComposeUp): Slow<CommandResult>;
  /** As `docker ps --all`, newest first: those that have each of these labels. */
  containers(labels?: Record<string, string>): Container[];
  logs(container: string, lines: number, timestamps?: boolean): string;
  start(container: string): Slow<CommandResult>;
  stop(container: string): Slow<CommandResult>;
  restart(container: string): Slow<CommandResult>;
  remove(container: string): Slow<CommandResult>;
  /** `docker exec <container> sh -c <command>` */
  exec(container: string, command: string): Slow<CommandResult>;
  /** `docker exec <container> <command> > <path>`, for a database's dump. A path that ends in `.gz` gets it compressed. */
  saveDump(container: string, command: string[], path: string): Slow<CommandResult>;

  /** A visitor's request through the proxy. Redirects are not followed, and any certificate is taken. */
  visit(url: string, headers?: Record<string, string>): Promise<Visit>;
}
