import * as z from "zod";
import type { Container, InspectedContainer } from "../../../provider-api/container-host.ts";
import { listOf, mapOf, parseTime, parseVariables } from "./schema.ts";

const strings = listOf(z.string());

const mount = z.looseObject({
  Type: z.string().optional(),
  Name: z.string().optional(),
  Source: z.string().optional(),
  Destination: z.string(),
  RW: z.boolean().optional(),
});

const addressing = z.object({ IPAddress: z.string().optional(), Gateway: z.string().optional() });
const optionalStrings = z.array(z.string()).nullish();
const endpoint = z.looseObject({ ...addressing.shape, Aliases: optionalStrings, Links: optionalStrings });

/** A row of `GET /containers/json`. */
export const containerRow = z.object({
  Id: z.string(),
  Names: strings,
  Image: z.string(),
  ImageID: z.string(),
  Created: z.number(),
  State: z.string(),
  /** As `docker ps` shows it: `Up 2 hours (healthy)`. */
  Status: z.string(),
  Labels: mapOf(z.string()),
  Ports: listOf(
    z.object({
      IP: z.string().optional(),
      PrivatePort: z.number(),
      PublicPort: z.number().optional(),
      Type: z.string(),
    }),
  ),
  Mounts: listOf(mount),
  HostConfig: z.object({ NetworkMode: z.string().optional() }).nullish(),
  NetworkSettings: z.object({ Networks: mapOf(addressing) }).nullish(),
});
export type ContainerRow = z.infer<typeof containerRow>;

const health = z.looseObject({
  Status: z.string(),
  Log: listOf(z.looseObject({ ExitCode: z.number(), Output: z.string() })),
});

/** The reply to `GET /containers/{container}/json`, with every field that the engine sent. */
export const containerRecord = z.looseObject({
  Id: z.string(),
  Name: z.string(),
  Created: z.string(),
  /** The image's id. */
  Image: z.string(),
  RestartCount: z.number(),
  State: z.looseObject({
    Status: z.string(),
    OOMKilled: z.boolean(),
    ExitCode: z.number(),
    Error: z.string().optional(),
    StartedAt: z.string(),
    FinishedAt: z.string(),
    Health: health.nullish(),
  }),
  Config: z.looseObject({
    Image: z.string(),
    Tty: z.boolean().optional(),
    Env: strings,
    ExposedPorts: z.record(z.string(), z.unknown()).nullish(),
    Entrypoint: strings,
    Cmd: strings,
    Labels: mapOf(z.string()),
  }),
  HostConfig: z.looseObject({
    Memory: z.number().optional(),
    NetworkMode: z.string().optional(),
    ExtraHosts: optionalStrings,
    Links: optionalStrings,
    PortBindings: z
      .record(
        z.string(),
        z.array(z.looseObject({ HostIp: z.string().optional(), HostPort: z.string().optional() })).nullable(),
      )
      .nullish(),
    RestartPolicy: z.looseObject({ Name: z.string() }).nullish(),
    LogConfig: z.looseObject({ Type: z.string() }).nullish(),
  }),
  Mounts: listOf(mount),
  NetworkSettings: z.looseObject({
    Networks: mapOf(endpoint),
    /** By `<port>/<protocol>`. */
    Ports: mapOf(listOf(z.looseObject({ HostIp: z.string(), HostPort: z.string() }))),
  }),
});
export type ContainerRecord = z.infer<typeof containerRecord>;

/** An inspected container, with the engine's own unmasked record. */
export interface ContainerDetail extends InspectedContainer {
  record: ContainerRecord;
}

export const healthStatus = z.enum(["starting", "healthy", "unhealthy"]);

/** Docker's word for each state that only Podman has. */
const PODMAN_STATES: Record<string, string> = {
  configured: "created",
  initialized: "created",
  stopping: "running",
  stopped: "exited",
};

/** The engine keeps the last health status of a container that has stopped. */
function currentHealth(state: string, status: string | undefined): Container["health"] {
  return state === "running" ? healthStatus.safeParse(status).data : undefined;
}

function toNetworks(networks: Record<string, z.infer<typeof addressing>>): Container["networks"] {
  return Object.entries(networks).map(([name, { IPAddress, Gateway }]) => ({
    name,
    address: IPAddress || undefined,
    gateway: Gateway || undefined,
  }));
}

function toNetworkOwner(mode = ""): string | undefined {
  return /^container:(.+)/.exec(mode)?.[1];
}

function toMounts(mounts: z.infer<typeof mount>[]): Container["mounts"] {
  return mounts.map(({ Type = "bind", Name, Source = "", Destination, RW }) => ({
    type: Type,
    volume: Name || undefined,
    source: Source,
    target: Destination,
    readOnly: RW === false,
  }));
}

function toPublished(address: string | undefined, port: number | undefined) {
  return port ? { address: address || "0.0.0.0", port } : undefined;
}

export function fromRow(row: ContainerRow): Container {
  // A legacy link adds a name of the form `/<other container>/<alias>`.
  const name = row.Names.find((each) => each.lastIndexOf("/") <= 0) ?? row.Id;
  const exitCode = /^(?:Exited|Restarting) \((-?\d+)\)/.exec(row.Status)?.[1];
  return {
    id: row.Id,
    name: name.replace(/^\//, ""),
    image: row.Image,
    imageId: row.ImageID,
    labels: row.Labels,
    state: PODMAN_STATES[row.State] ?? row.State,
    health: currentHealth(row.State, /\((?:health: )?(\w+)\)$/.exec(row.Status)?.[1]),
    createdAt: row.Created * 1000,
    lastExitCode: exitCode === undefined ? undefined : Number(exitCode),
    hasJustStarted: /^Up (Less than a second|\d+ seconds?|About a minute)/.test(row.Status),
    networks: toNetworks(row.NetworkSettings?.Networks ?? {}),
    networkOwner: toNetworkOwner(row.HostConfig?.NetworkMode),
    ports: row.Ports.map(({ IP, PrivatePort, PublicPort, Type }) => ({
      port: PrivatePort,
      protocol: Type,
      published: toPublished(IP, PublicPort),
    })),
    mounts: toMounts(row.Mounts),
  };
}

export function fromRecord(record: ContainerRecord): ContainerDetail {
  const { State, Config, HostConfig, NetworkSettings } = record;
  const ports = Object.entries(NetworkSettings.Ports).flatMap(([key, bindings]): Container["ports"] => {
    const [port, protocol = "tcp"] = key.split("/");
    const exposed = { port: Number(port), protocol };
    if (bindings.length === 0) return [exposed];
    return bindings.map(({ HostIp, HostPort }) => ({
      ...exposed,
      published: toPublished(HostIp, Number(HostPort)),
    }));
  });
  return {
    id: record.Id,
    name: record.Name.replace(/^\//, ""),
    image: Config.Image,
    imageId: record.Image,
    labels: Config.Labels,
    state: PODMAN_STATES[State.Status] ?? State.Status,
    health: currentHealth(State.Status, State.Health?.Status),
    createdAt: Date.parse(record.Created),
    networks: toNetworks(NetworkSettings.Networks),
    networkOwner: toNetworkOwner(HostConfig.NetworkMode),
    ports,
    mounts: toMounts(record.Mounts),
    startedAt: parseTime(State.StartedAt),
    finishedAt: parseTime(State.FinishedAt),
    exitCode: State.ExitCode,
    restarts: record.RestartCount,
    restartPolicy: HostConfig.RestartPolicy?.Name || "no",
    memoryKill: State.OOMKilled ? "certain" : undefined,
    memoryLimit: HostConfig.Memory || undefined,
    error: State.Error || undefined,
    healthOutput: State.Health?.Log.at(-1)?.Output.trim(),
    command: [...Config.Entrypoint, ...Config.Cmd],
    variables: parseVariables(Config.Env),
    aliases: Object.fromEntries(
      Object.entries(NetworkSettings.Networks).map(([name, { Aliases }]) => [name, Aliases ?? []]),
    ),
    record,
  };
}
