import * as z from "zod";
import { pick } from "../../../../core/collections.ts";
import { ProviderProblem } from "../../../../core/problem.ts";
import type { JsonObject } from "../../../../core/result.ts";
import type { ContainerDetail } from "../../api/container-records.ts";
import { listOf, mapOf, shortId } from "../../api/schema.ts";

const strings = listOf(z.string());
const text = z.string().default("");
/** Podman 4 reports an entry point as one string. */
const command = z.union([z.string().transform((word) => (word ? [word] : [])), strings]).default([]);

/** The settings that a container inherits from its image. Durations are in nanoseconds. */
export const inheritedConfig = z.looseObject({
  Env: strings,
  Labels: mapOf(z.string()),
  Entrypoint: command,
  Cmd: command,
  ExposedPorts: mapOf(z.unknown()),
  Volumes: mapOf(z.unknown()),
  Healthcheck: z
    .looseObject({
      Interval: z.number().optional(),
      Timeout: z.number().optional(),
      StartPeriod: z.number().optional(),
      Retries: z.number().optional(),
    })
    .nullish(),
});
export type InheritedConfig = z.infer<typeof inheritedConfig>;

export const restartPolicy = z.object({ Name: text, MaximumRetryCount: z.number().default(0) });
export type RestartPolicy = z.infer<typeof restartPolicy>;

const endpoint = z.looseObject({
  Aliases: strings,
  IPAMConfig: z
    .object({
      IPv4Address: z.string().optional(),
      IPv6Address: z.string().optional(),
      LinkLocalIPs: z.array(z.string()).optional(),
    })
    .nullish(),
  Links: z.array(z.string()).nullish(),
  DriverOpts: z.record(z.string(), z.string()).nullish(),
  GwPriority: z.number().optional(),
  MacAddress: text,
  NetworkID: text,
  EndpointID: text,
  IPAddress: text,
});
export type Endpoint = z.infer<typeof endpoint>;

const settings = z.object({
  Config: inheritedConfig.extend({ Hostname: text, StopTimeout: z.number().nullish() }),
  HostConfig: z.looseObject({
    AutoRemove: z.boolean().default(false),
    Privileged: z.boolean().default(false),
    NetworkMode: text,
    PidMode: text,
    IpcMode: text,
    UTSMode: text,
    CapAdd: z.array(z.string()).nullish(),
    Devices: z.array(z.looseObject({ PathOnHost: text })).nullish(),
    Binds: strings,
    Mounts: listOf(z.looseObject({ Type: text, Source: z.string().optional(), Target: z.string() })),
    PortBindings: mapOf(z.unknown()),
    RestartPolicy: restartPolicy.nullish().transform((policy) => policy ?? restartPolicy.parse({})),
  }),
  NetworkSettings: z.object({ Networks: mapOf(endpoint) }),
});
export type Settings = z.infer<typeof settings>;

/** The parts of a container's record that only writes need. */
export function settingsOf({ record, name }: ContainerDetail): Settings {
  const parsed = settings.safeParse(record);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".");
  throw new ProviderProblem("unexpected_response", `The engine reports an unexpected ${field} for ${name}.`);
}

/** The aliases that somebody has set. Before version 26, Docker also lists the container's short id. */
export function chosenAliases({ id }: ContainerDetail, { Aliases }: Endpoint): string[] {
  return Aliases.filter((alias) => alias !== shortId(id));
}

/** The settings of a container on one network, without those that the engine assigns. */
export function chosenEndpoint(container: ContainerDetail, current: Endpoint): JsonObject {
  // Before version 28, Docker derives a MAC address from the IP address, which another container may get next.
  const octets = current.IPAddress.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"));
  const isDerivedMac = current.MacAddress === ["02:42", ...octets].join(":");
  return {
    ...pick(current, ["IPAMConfig", "Links", "DriverOpts", "GwPriority"]),
    Aliases: chosenAliases(container, current),
    MacAddress: isDerivedMac ? "" : current.MacAddress,
  };
}

/** Whether a container has a process, or is about to get one from its restart policy. */
export function isActive({ state }: { state: string }): boolean {
  return ["running", "paused", "restarting"].includes(state);
}
