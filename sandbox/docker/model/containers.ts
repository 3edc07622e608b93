import type { ContainerConfig, CreateRequest, HostConfig } from "./config.ts";
import { emitFor } from "./events.ts";
import { getImage } from "./images.ts";
import { checkAliases, findNetwork, newEndpoint } from "./networks.ts";
import { Refusal } from "./refusal.ts";
import { ensureVolume, volumePath } from "./volumes.ts";
import { type Container, type Mount, shortId, type World } from "./world.ts";

const MIN_MEMORY = 6 * 2 ** 20;

/** Takes a name, an id, or the start of an id. */
export function findContainer({ state }: World, name: string): Container | undefined {
  const named = state.containers.find((one) => one.name === name.replace(/^\//, ""));
  return named ?? state.containers.find(({ id }) => name && id.startsWith(name));
}

export function getContainer(world: World, name: string): Container {
  const container = findContainer(world, name);
  if (!container) throw new Refusal(404, `No such container: ${name}`);
  return container;
}

export const hasRestartPolicy = ({ Name }: HostConfig["RestartPolicy"]) => Name !== "" && Name !== "no";

export function createContainer(
  world: World,
  givenName: string | undefined,
  request: CreateRequest,
): Container {
  const { HostConfig: hostConfig, NetworkingConfig, ...given } = request;
  const endpoints = NetworkingConfig?.EndpointsConfig ?? {};
  checkRequest(given, hostConfig, Object.keys(endpoints));
  const image = getImage(world, given.Image);
  const id = world.random.hex(64);
  const name = claimName(world, givenName || `container_${id.slice(0, 6)}`);
  const config = withImageDefaults(given, image.config);
  const mounts = createMounts(world, config, hostConfig);

  const [, sharedWith] = /^container:(.*)/.exec(hostConfig.NetworkMode) ?? [];
  const owner = sharedWith === undefined ? undefined : findContainer(world, sharedWith);
  if (owner) hostConfig.NetworkMode = `container:${owner.id}`;
  config.Hostname ||= owner?.config.Hostname ?? shortId(id);
  hostConfig.MemorySwap ||= hostConfig.Memory * 2;
  const mode = hostConfig.NetworkMode === "default" ? "bridge" : hostConfig.NetworkMode;
  const network = findNetwork(world, mode)?.name ?? mode;
  const endpoint = endpoints[mode] ?? endpoints[network];
  checkAliases(network, endpoint);

  const container: Container = {
    id,
    name,
    createdAt: world.jobs.now,
    imageId: image.id,
    config,
    hostConfig,
    behaviour: image.behaviour,
    status: "created",
    exitCode: 0,
    oomKilled: false,
    error: "",
    restarts: 0,
    restartDelayMs: 0,
    generation: 0,
    endpoints: new Map(sharedWith === undefined ? [[network, newEndpoint(endpoint)]] : []),
    ports: {},
    mounts,
    log: [],
  };
  for (const { volume } of mounts) if (volume) ensureVolume(world, volume);
  world.state.containers.push(container);
  emitFor(world, container, "create");
  return container;
}

export function renameContainer(world: World, container: Container, name: string): void {
  const oldName = `/${container.name}`;
  const newName = name.replace(/^\/?/, "/");
  if (newName === oldName)
    throw new Refusal(400, "Renaming a container with the same name as its current name");
  container.name = claimName(world, newName, "Error when allocating new name: ");
  emitFor(world, container, "rename", { oldName });
}

function claimName({ state }: World, given: string, prefix = ""): string {
  if (!/^\/?[a-zA-Z0-9][\w.-]+$/.test(given))
    throw new Refusal(
      400,
      `${prefix}Invalid container name (${given}), only [a-zA-Z0-9][a-zA-Z0-9_.-] are allowed`,
    );
  const name = given.replace(/^\//, "");
  const holder = state.containers.find((other) => other.name === name);
  if (holder)
    throw new Refusal(
      409,
      `${prefix}Conflict. The container name "/${name}" is already in use by container "${holder.id}". You have to remove (or rename) that container to be able to reuse that name.`,
    );
  return name;
}

function checkRequest(config: ContainerConfig, host: HostConfig, networks: string[]): void {
  const sharesNetwork = host.NetworkMode.startsWith("container:");
  const problems: [boolean, string][] = [
    [config.Image === "", "Config cannot be empty in order to create a container"],
    [sharesNetwork && config.Hostname !== "", "conflicting options: hostname and the network mode"],
    [
      sharesNetwork && Object.keys(config.ExposedPorts ?? {}).length > 0,
      "conflicting options: port exposing and the container type network mode",
    ],
    [
      host.AutoRemove && hasRestartPolicy(host.RestartPolicy),
      "can't create 'AutoRemove' container with restart policy",
    ],
    [host.Memory > 0 && host.Memory < MIN_MEMORY, "Minimum memory limit allowed is 6MB"],
    [networks.length > 1, `Container cannot be connected to network endpoints: ${networks.join(", ")}`],
  ];
  for (const [applies, message] of problems) if (applies) throw new Refusal(400, message);
}

/** Afterwards nothing tells which values the user gave and which came from the image. */
function withImageDefaults(given: ContainerConfig, image: ContainerConfig): ContainerConfig {
  const nameOf = (variable: string) => variable.split("=")[0];
  const own = given.Env ?? [];
  const inherited = (image.Env ?? []).filter((one) => !own.some((other) => nameOf(other) === nameOf(one)));
  const merge = <T extends object>(first?: T | null, second?: T | null) =>
    first && second ? { ...first, ...second } : (second ?? first ?? undefined);
  const hasEntrypoint = Boolean(given.Entrypoint?.length);
  return structuredClone({
    ...given,
    User: given.User || image.User,
    WorkingDir: given.WorkingDir || image.WorkingDir,
    Env: [...own, ...inherited],
    Cmd: hasEntrypoint || given.Cmd?.length ? given.Cmd : image.Cmd,
    Entrypoint: given.Entrypoint ?? image.Entrypoint,
    Labels: { ...image.Labels, ...given.Labels },
    ExposedPorts: merge(image.ExposedPorts, given.ExposedPorts),
    Volumes: merge(image.Volumes, given.Volumes) ?? null,
    Healthcheck: merge(image.Healthcheck, given.Healthcheck),
  });
}

/** Each path in `Volumes` that no bind or mount covers gets a new anonymous volume. */
function createMounts(world: World, config: ContainerConfig, host: HostConfig): Mount[] {
  const describe = (type: string, source: string, target: string, mode: string, readOnly: boolean): Mount => {
    if (type !== "volume") return { type, source, target, mode, readOnly };
    const volume = source || world.random.hex(64);
    const named = source ? { mode: mode || "z" } : { mode, isAnonymous: true };
    return { type, volume, source: volumePath(volume), target, readOnly, ...named };
  };
  const mounts = [
    ...(host.Binds ?? []).map((bind) => {
      const [source = "", target = "", mode = ""] = bind.split(":");
      const type = source.startsWith("/") ? "bind" : "volume";
      return describe(type, source, target, mode, mode.split(",").includes("ro"));
    }),
    ...(host.Mounts ?? []).map(({ Type, Source = "", Target, ReadOnly = false }) =>
      describe(Type, Source, Target, "", ReadOnly),
    ),
  ];
  const targets = mounts.map(({ target }) => target);
  const duplicate = targets.find((target, index) => targets.indexOf(target) < index);
  if (duplicate) throw new Refusal(400, `Duplicate mount point: ${duplicate}`);
  const uncovered = Object.keys(config.Volumes ?? {}).filter((target) => !targets.includes(target));
  return [...mounts, ...uncovered.map((target) => describe("volume", "", target, "", false))];
}
