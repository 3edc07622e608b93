import { Files } from "../../coolify/host/files.ts";
import { SeededRandom } from "../../kit/random.ts";
import { Scheduler } from "../../kit/scheduler.ts";
import type { ContainerConfig, EndpointConfig, HostConfig } from "./config.ts";

export interface ExecResult {
  code: number;
  stdout?: string;
  stderr?: string;
}

/** What a container's process does. With no field set, it runs until it is stopped. */
export interface Behaviour {
  /** The lines that each start prints on standard output, and on standard error. */
  log?: string[];
  errorLog?: string[];
  /** The process exits by itself with this code. */
  exitCode?: number;
  /** The kernel kills the process for memory. */
  oomKilled?: boolean;
  /** The engine learns of that kill after the exit, which leaves `OOMKilled` false, or never. */
  oomReport?: "late" | "missing";
  /** How long the process runs before `exitCode` or `oomKilled` applies. */
  exitsAfterMs?: number;
  /** The runtime cannot start the process, since this executable is missing. */
  missingExecutable?: string;
  /** The result of the health check. A seeded image or container with this field gets a quick check. */
  health?: "healthy" | "unhealthy";
  healthyAfterMs?: number;
  /** The output of a failed check. */
  healthOutput?: string;
  /** In bytes. */
  memoryUsage?: number;
  /** Answers a command. Undefined leaves it to a small shell. */
  exec?(
    command: string[],
    env: Record<string, string>,
  ): ExecResult | undefined | Promise<ExecResult | undefined>;
}

/** An image's content, the same in a registry and on a host. */
export interface Manifest {
  id: string;
  digest: string;
  createdAt: number;
  size: number;
  config: ContainerConfig;
  behaviour: Behaviour;
  /** A pull ends with this error, after its reply has begun with status 200. */
  pullError?: string;
}

export interface Image extends Manifest {
  tags: string[];
  /** Each is `repository@sha256:…`. An image that was built on the host has none. */
  digests: string[];
}

export interface Network {
  id: string;
  name: string;
  driver: string;
  createdAt: number;
  labels: Record<string, string>;
  /** The first two numbers of its addresses, such as `172.18`. */
  prefix?: string;
}

export interface Endpoint extends EndpointConfig {
  /** Empty until the container first starts on the network. */
  networkId: string;
  /** Set while the container's process runs. */
  link?: { id: string; address: string };
}

export interface Volume {
  name: string;
  createdAt: number;
  labels: Record<string, string> | null;
  size: number;
  /** By path inside the volume, which itself is "". A folder has no content. */
  files?: Record<string, { mode: number; uid: number; gid: number; content?: Buffer }>;
}

export interface Mount {
  type: string;
  volume?: string;
  isAnonymous?: boolean;
  source: string;
  target: string;
  mode: string;
  readOnly: boolean;
}

export interface Health {
  Status: "starting" | "healthy" | "unhealthy";
  FailingStreak: number;
  Log: { Start: string; End: string; ExitCode: number; Output: string }[];
}

export interface LogLine {
  at: number;
  stream: "stdout" | "stderr";
  text: string;
}

export interface Container {
  id: string;
  name: string;
  createdAt: number;
  imageId: string;
  config: ContainerConfig;
  hostConfig: HostConfig;
  behaviour: Behaviour;
  status: "created" | "running" | "paused" | "restarting" | "exited";
  startedAt?: number;
  finishedAt?: number;
  exitCode: number;
  oomKilled: boolean;
  error: string;
  restarts: number;
  /** How long the restart policy last waited. */
  restartDelayMs: number;
  /** Grows at each start and exit, which cancels the jobs of the earlier process. */
  generation: number;
  health?: Health;
  /** By the network's name. */
  endpoints: Map<string, Endpoint>;
  /** By `port/protocol`. Empty unless the process runs. */
  ports: Record<string, { HostIp: string; HostPort: string }[] | null>;
  mounts: Mount[];
  log: LogLine[];
}

export interface EngineEvent {
  at: number;
  type: "container" | "image" | "network" | "volume";
  action: string;
  id: string;
  attributes: Record<string, string>;
}

export interface Exec {
  id: string;
  container: Container;
  command: string[];
  /** Added to the container's variables. */
  env: Record<string, string>;
  tty: boolean;
  streams: { stdout: boolean; stderr: boolean };
  isRunning: boolean;
  exitCode: number | null;
}

export interface DockerState {
  /** The host's name. */
  name: string;
  /** In bytes. */
  memory: number;
  buildCacheSize: number;
  /** Oldest first. */
  containers: Container[];
  images: Image[];
  networks: Network[];
  volumes: Volume[];
  events: EngineEvent[];
  /** By `repository:tag` and by `repository@digest`. */
  registry: Map<string, Manifest>;
  /** The error that a registry gives for every request, by the start of its images' names. */
  registryErrors: Map<string, { status: number; message: string }>;
}

export interface World {
  state: DockerState;
  /** The host's files. */
  files: Files;
  jobs: Scheduler;
  random: SeededRandom;
  execs: Map<string, Exec>;
  /** Each is called with every event. */
  listeners: ((event: EngineEvent) => void)[];
  isClosed: boolean;
}

export type Settings = Pick<DockerState, "name" | "memory">;

export function createWorld({ name = "docker-1", memory = 8 * 2 ** 30 }: Partial<Settings>): World {
  const jobs = new Scheduler();
  const random = new SeededRandom(`docker:${name}`);
  const network = (fields: Pick<Network, "name" | "driver" | "prefix">) => ({
    ...fields,
    id: random.hex(64),
    createdAt: jobs.now,
    labels: {},
  });
  const state: DockerState = {
    name,
    memory,
    buildCacheSize: 0,
    containers: [],
    images: [],
    networks: [
      network({ name: "none", driver: "null" }),
      network({ name: "host", driver: "host" }),
      network({ name: "bridge", driver: "bridge", prefix: "172.17" }),
    ],
    volumes: [],
    events: [],
    registry: new Map(),
    registryErrors: new Map(),
  };
  return { state, files: new Files(), jobs, random, execs: new Map(), listeners: [], isClosed: false };
}

/** Docker counts a paused container, and one that waits for its restart, as running. */
export const isRunning = ({ status }: Container) => status !== "created" && status !== "exited";

export const shortId = (id: string) => id.replace("sha256:", "").slice(0, 12);

/** RFC 3339 with nanoseconds. Go's zero time stands for never. */
export function formatTime(at: number | undefined): string {
  return at === undefined ? "0001-01-01T00:00:00Z" : new Date(at).toISOString().replace("Z", "000001Z");
}

export function removeFrom<T>(items: T[], item: T): void {
  if (items.includes(item)) items.splice(items.indexOf(item), 1);
}
