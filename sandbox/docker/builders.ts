import { containerConfig, createRequest, endpointConfig } from "./model/config.ts";
import { createContainer } from "./model/containers.ts";
import { hasHealthCheck, setHealth } from "./model/health.ts";
import { findImage, storeImage } from "./model/images.ts";
import { crash, exitsByItself, restartDelay, start, stop } from "./model/lifecycle.ts";
import { connect, createNetwork, findNetwork } from "./model/networks.ts";
import { parseReference } from "./model/reference.ts";
import { ensureVolume } from "./model/volumes.ts";
import type { Behaviour, Container, Image, Manifest, Network, Volume, World } from "./model/world.ts";

interface CommonInit extends Behaviour {
  env?: Record<string, string>;
  labels?: Record<string, string>;
  command?: string[];
  /** How long ago it was made. */
  ageMs?: number;
  /** Further fields of `Config`, as the API spells them. */
  config?: Record<string, unknown>;
}

export interface ImageInit extends CommonInit, Partial<Pick<Manifest, "size" | "pullError">> {
  /** The TCP ports that it exposes. */
  ports?: number[];
  /** The paths that get an anonymous volume. */
  volumes?: string[];
}

export interface ContainerInit extends CommonInit {
  name: string;
  /** Pulled if the host lacks it, and published first if the registry lacks it too. */
  image?: string;
  state?: "running" | "created" | "exited";
  /** As `docker run --publish` takes them, such as `127.0.0.1:8080:80`. A bare port is only exposed. */
  ports?: (string | number)[];
  /** As `docker run --volume` takes them, such as `data:/data` or `/srv:/srv:ro`. */
  volumes?: string[];
  /** Names, or the aliases by name. A missing network is made. */
  networks?: string[] | Record<string, string[]>;
  /** As `docker run --restart` takes it. */
  restart?: string;
  /** The restarts so far, which also set the wait before the next one. */
  restarts?: number;
  memory?: number;
  /** Adds Compose's labels. */
  compose?: { project: string; service: string };
  /** Further fields of `HostConfig`. */
  hostConfig?: Record<string, unknown>;
}

const QUICK_CHECK_MS = 20;

const keySet = (keys: string[]) =>
  keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, {}])) : undefined;
const withProtocol = (port: string | number) => (`${port}`.includes("/") ? `${port}` : `${port}/tcp`);

function commonConfig({ env = {}, labels, command, health, healthyAfterMs }: CommonInit) {
  const timing = { Interval: QUICK_CHECK_MS * 1e6, StartPeriod: (healthyAfterMs ?? 0) * 1e6, Retries: 3 };
  return {
    Env: Object.entries(env).map((pair) => pair.join("=")),
    Labels: labels,
    Cmd: command,
    Healthcheck: health || healthyAfterMs ? { Test: ["CMD", "healthcheck"], ...timing } : undefined,
  };
}

function composeLabels({ project, service }: NonNullable<ContainerInit["compose"]>) {
  return {
    "com.docker.compose.project": project,
    "com.docker.compose.service": service,
    "com.docker.compose.container-number": "1",
    "com.docker.compose.oneoff": "False",
    "com.docker.compose.project.working_dir": `/srv/${project}`,
    "com.docker.compose.project.config_files": `/srv/${project}/compose.yaml`,
  };
}

function parsePorts(ports: (string | number)[]) {
  const PortBindings: Record<string, { HostIp: string; HostPort: string }[]> = {};
  const exposed = ports.map((text) => {
    const [port = "", HostPort, HostIp = ""] = `${text}`.split(":").reverse();
    const key = withProtocol(port);
    if (HostPort !== undefined) PortBindings[key] = [...(PortBindings[key] ?? []), { HostIp, HostPort }];
    return key;
  });
  return { ExposedPorts: keySet(exposed), PortBindings };
}

/** The ways to fill a simulated engine. */
export function createBuilders(world: World) {
  const { state, jobs, random } = world;

  /** Pushes new content to the registry under this name. The host's copy stays as it is. */
  function publish(name: string, init: ImageInit = {}): Manifest {
    const { full, repository } = parseReference(name);
    const env = { PATH: "/usr/local/bin:/bin", ...init.env };
    const manifest = {
      id: `sha256:${random.hex(64)}`,
      digest: `sha256:${random.hex(64)}`,
      createdAt: jobs.now - (init.ageMs ?? 0),
      size: init.size ?? 50_000_000,
      config: containerConfig.parse({
        ...commonConfig({ command: ["serve"], ...init, env }),
        ExposedPorts: keySet((init.ports ?? []).map(withProtocol)),
        Volumes: keySet(init.volumes ?? []),
        ...init.config,
      }),
      behaviour: init,
      pullError: init.pullError,
    };
    state.registry.set(full, manifest).set(`${repository}@${manifest.digest}`, manifest);
    return manifest;
  }

  /** Publishes an image and pulls it. An image that had the name stays on the host without it. */
  function addImage(name: string, init?: ImageInit): Image {
    return storeImage(world, parseReference(name), publish(name, init));
  }

  function addNetwork(name: string, labels?: Record<string, string>): Network {
    return findNetwork(world, name) ?? createNetwork(world, name, labels);
  }

  function addVolume(name: string, fields?: Partial<Volume>): Volume {
    return Object.assign(ensureVolume(world, name), fields);
  }

  /** Makes a container and leaves it stopped. Its own behaviour is added to its image's. */
  function addStoppedContainer(init: ContainerInit): Container {
    const { image = `${init.name.toLowerCase()}:latest`, networks = [], compose } = init;
    const reference = parseReference(image);
    if (!findImage(world, image))
      storeImage(
        world,
        reference,
        state.registry.get(reference.full) ?? publish(image, { ageMs: init.ageMs }),
      );
    const aliases = Array.isArray(networks)
      ? Object.fromEntries(networks.map((name) => [name, null]))
      : networks;
    const [first, ...others] = Object.entries(aliases).map(([name, Aliases]) => ({
      network: addNetwork(name),
      endpoint: endpointConfig.parse({ Aliases }),
    }));
    const { ExposedPorts, PortBindings } = parsePorts(init.ports ?? []);
    const [policy, retries = 0] = (init.restart ?? "no").split(":");
    const request = createRequest.parse({
      ...commonConfig({ ...init, labels: { ...(compose && composeLabels(compose)), ...init.labels } }),
      Image: image,
      ExposedPorts,
      ...init.config,
      HostConfig: {
        Binds: init.volumes,
        NetworkMode: first?.network.name,
        PortBindings,
        RestartPolicy: { Name: policy, MaximumRetryCount: Number(retries) },
        Memory: init.memory,
        ...init.hostConfig,
      },
      NetworkingConfig: first && { EndpointsConfig: { [first.network.name]: first.endpoint } },
    });
    const container = createContainer(world, init.name, request);
    container.behaviour = { ...container.behaviour, ...init };
    container.createdAt -= init.ageMs ?? 0;
    for (const { network, endpoint } of others) connect(world, network, container, endpoint);
    return container;
  }

  /** Runs a container. Unless its behaviour names a delay, it has its health, or has exited, on return. */
  function addContainer(init: ContainerInit): Container {
    jobs.advance();
    const container = addStoppedContainer(init);
    if (init.state === "created") return container;
    const { behaviour } = container;
    const { restarts = 0 } = init;
    start(world, container);
    container.restarts = restarts;
    if (exitsByItself(behaviour) && behaviour.exitsAfterMs === undefined) {
      container.restartDelayMs = restarts && restartDelay(restarts - 1);
      crash(world, container, behaviour);
      container.restarts = restarts || container.restarts;
    } else {
      container.startedAt = container.createdAt;
      if (hasHealthCheck(container) && !behaviour.healthyAfterMs)
        setHealth(world, container, behaviour.health ?? "healthy");
    }
    if (init.state === "exited" && container.status !== "exited") stop(world, container);
    if (container.status === "exited") container.startedAt = container.finishedAt = container.createdAt;
    backdateHistory(container);
    return container;
  }

  /** Moves a seeded container's log and events to the times that `ageMs` has given it. */
  function backdateHistory({ id, log, createdAt, startedAt = createdAt }: Container): void {
    for (const line of log) line.at = startedAt;
    for (const event of state.events)
      if (event.id === id) event.at = event.action === "create" ? createdAt : startedAt;
    state.events.sort((one, other) => one.at - other.at);
  }

  return { publish, addImage, addNetwork, addVolume, addContainer };
}

export type Builders = ReturnType<typeof createBuilders>;
