import type { Readable } from "node:stream";
import type { HostFiles } from "../transport/files/types.ts";

/** A container, as its engine lists it. Labels are unmasked, so never copy them into a result. */
export interface Container {
  id: string;
  name: string;
  /** The image as the container names it, such as `nginx:1.27`. */
  image: string;
  imageId: string;
  labels: Record<string, string>;
  /** `created`, `running`, `paused`, `restarting`, `removing`, `exited` or `dead`. */
  state: string;
  /** Undefined unless the container runs and has a health check. */
  health?: "starting" | "healthy" | "unhealthy";
  /** Milliseconds since the epoch, by the host's clock. */
  createdAt: number;
  /** Set in a list, for a container that has exited or is restarting. */
  lastExitCode?: number;
  /** Set in a list: the container has been running for less than two minutes. */
  hasJustStarted?: boolean;
  networks: { name: string; address?: string; gateway?: string }[];
  /** The id or name of the container whose network this one uses, as with `--network container:NAME`. */
  networkOwner?: string;
  /** `published` is the address and port on the host. */
  ports: { port: number; protocol: string; published?: { address: string; port: number } }[];
  /** `source` is a path on the host, and `target` one in the container. */
  mounts: { type: string; volume?: string; source: string; target: string; readOnly: boolean }[];
}

/**
 * How sure it is that the kernel killed a container for memory:
 * - `certain`: the engine says so.
 * - `probable`: the container was killed, and not on a request to the engine.
 * - `possible`: the container was killed, and the engine no longer knows whether on request.
 */
export type MemoryKill = "certain" | "probable" | "possible";

/** A container, with the facts that need a request of their own. */
export interface InspectedContainer extends Container {
  /** Milliseconds since the epoch, by the host's clock. Undefined if it has not happened. */
  startedAt?: number;
  finishedAt?: number;
  exitCode: number;
  /** How often the restart policy has started it again. */
  restarts: number;
  restartPolicy: string;
  memoryKill?: MemoryKill;
  /** In bytes. */
  memoryLimit?: number;
  /** Why the engine could not start it. */
  error?: string;
  /** The output of the last health check. */
  healthOutput?: string;
  /** The entry point with its arguments. Unmasked. */
  command: string[];
  /** Unmasked. */
  variables: Record<string, string>;
  /** The container's further host names, by network. */
  aliases: Record<string, string[]>;
}

/**
 * A connection that runs containers, as other providers see it. Each method applies that connection's `allow` and
 * `deny`, and tells the redactor of the secrets that it sees.
 */
export interface ContainerHost {
  /** The connection's name. */
  name: string;
  /** The host name or address in the connection's URL. Undefined for a socket, which is on this machine. */
  hostname?: string;
  /** The ref of one of its containers. */
  ref(container: Container): string;
  /** Running and stopped containers that have all these labels. Never cached. */
  list(labels?: Record<string, string>): Promise<Container[]>;
  /** Takes an id or a name. Undefined if there is no such container. */
  inspect(container: string): Promise<InspectedContainer | undefined>;
  /** The last lines of a running or stopped container's output, unmasked. `timestamps` is as in `LogQuery`. */
  logs(container: string, lines: number, timestamps?: boolean): Promise<string>;
  /** The files of a container, or else of the host. */
  files(container?: string): HostFiles;
  /** Throws unless the volume exists and the caller may copy it. Only a write's `send` can read its data. */
  volume(name: string): Promise<VolumeReader>;
  /** The same for a database's dump on the host, whose existence is only known once it is read. */
  dump(file: string): VolumeReader;
}

/** Calls `use` with a tar archive of a volume or a file, as a stream. */
export type VolumeReader = <Value>(use: (archive: Readable) => Promise<Value>) => Promise<Value>;
