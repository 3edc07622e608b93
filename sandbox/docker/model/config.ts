import { z } from "zod";

/** Go reads `null`, and a missing field, as the zero value. */
const orZero = <T>(schema: z.ZodType<T>, zero: T) =>
  schema.nullish().transform((value) => value ?? structuredClone(zero));

const text = orZero(z.string(), "");
const flag = orZero(z.boolean(), false);
const count = orZero(z.number(), 0);
const words = z.array(z.string()).nullable().default(null);
const keySet = z.record(z.string(), z.object({}));
export const labels = z.record(z.string(), z.string());

export const restartPolicy = z.object({ Name: text, MaximumRetryCount: count });

/** Durations are in nanoseconds. */
const healthcheck = z.looseObject({
  Test: z.array(z.string()).optional(),
  Interval: z.number().optional(),
  StartPeriod: z.number().optional(),
  Retries: z.number().optional(),
});

/** Fields that the simulator does not act on are kept as they were sent. */
export const containerConfig = z.looseObject({
  Hostname: text,
  Domainname: text,
  User: text,
  AttachStdin: flag,
  AttachStdout: flag,
  AttachStderr: flag,
  ExposedPorts: keySet.nullish(),
  Tty: flag,
  OpenStdin: flag,
  StdinOnce: flag,
  Env: words,
  Cmd: words,
  Healthcheck: healthcheck.nullish(),
  Image: text,
  Volumes: keySet.nullable().default(null),
  WorkingDir: text,
  Entrypoint: words,
  OnBuild: words,
  Labels: labels.nullable().default(null),
});

const mount = z.looseObject({
  Type: z.string(),
  Source: z.string().optional(),
  Target: z.string(),
  ReadOnly: z.boolean().optional(),
});

export const hostConfig = z.looseObject({
  Binds: words,
  LogConfig: orZero(z.looseObject({ Type: z.string() }), { Type: "json-file", Config: {} }),
  NetworkMode: text.transform((mode) => mode || "default"),
  PortBindings: z
    .record(z.string(), z.array(z.object({ HostIp: text, HostPort: text })).nullable())
    .nullable()
    .default(null),
  RestartPolicy: orZero(restartPolicy, { Name: "", MaximumRetryCount: 0 }),
  AutoRemove: flag,
  VolumesFrom: words,
  CapAdd: words,
  CapDrop: words,
  Links: words,
  PidMode: text,
  Privileged: flag,
  PublishAllPorts: flag,
  ReadonlyRootfs: flag,
  SecurityOpt: words,
  Memory: count,
  MemorySwap: count,
  NanoCpus: count,
  Devices: z.array(z.unknown()).nullable().default(null),
  Mounts: z.array(mount).nullish(),
});

export const endpointConfig = z.object({
  IPAMConfig: z.looseObject({ IPv4Address: z.string().optional() }).nullable().default(null),
  Links: words,
  Aliases: words,
});

/** The body of `POST /containers/create`. */
export const createRequest = containerConfig.extend({
  HostConfig: z.preprocess((given) => given ?? {}, hostConfig),
  NetworkingConfig: z
    .object({ EndpointsConfig: z.record(z.string(), endpointConfig.nullable()).nullish() })
    .nullish(),
});

export type ContainerConfig = z.output<typeof containerConfig>;
export type HostConfig = z.output<typeof hostConfig>;
export type EndpointConfig = z.output<typeof endpointConfig>;
export type CreateRequest = z.output<typeof createRequest>;
