import { type ModelContainer, VOLUMES_DIRECTORY } from "../coolify/host/container.ts";
import type { Engine } from "../coolify/host/engine.ts";
import { isModelHost } from "../coolify/host/model-host.ts";
import type { CoolifySimulator, Server } from "../coolify/index.ts";
import { allResources } from "../coolify/model/resource.ts";
import { type Builders, createBuilders } from "./builders.ts";
import { type DockerOptions, type DockerSimulator, startDocker } from "./index.ts";
import { emitFor } from "./model/events.ts";
import { setHealth } from "./model/health.ts";
import { storeImage } from "./model/images.ts";
import { remove } from "./model/lifecycle.ts";
import { attach, connect, detach, disconnect, getNetwork } from "./model/networks.ts";
import { parseReference } from "./model/reference.ts";
import { ensureVolume } from "./model/volumes.ts";
import type { Container, EngineEvent, Manifest, World } from "./model/world.ts";

const STOPPED_EXIT_CODE = 143;

/** Serves the containers of one of the Coolify simulator's servers through Docker's API. */
export function startDockerOnCoolify(
  coolify: CoolifySimulator,
  server: Server,
  options: DockerOptions = {},
): Promise<DockerSimulator> {
  const host = coolify.hostOf(server);
  if (!isModelHost(host)) throw new Error(`${server.name} has a real Docker engine. Connect to that one.`);
  return startDocker({
    name: server.name,
    ...options,
    follow(world) {
      world.files = host.engine.files;
      const mirror = new Mirror(world, host.engine);
      return () => {
        // A seeded resource gets its containers when they are first asked for.
        for (const resource of allResources(coolify.state))
          if (resource.sim.seeded) coolify.containersOf(resource);
        mirror.update();
      };
    },
  });
}

/** Copies the model's containers into the engine, and passes a start, stop or removal back to the model. */
class Mirror {
  readonly #world: World;
  readonly #model: Engine;
  readonly #builders: Builders;
  readonly #proxy: Container;
  readonly #copies = new Map<ModelContainer, Container>();
  /** By the id of the model's image. */
  readonly #manifests = new Map<string, Manifest>();
  #volumes: string[] = [];
  #isUpdating = false;

  constructor(world: World, model: Engine) {
    this.#world = world;
    this.#model = model;
    this.#builders = createBuilders(world);
    this.#proxy = this.#builders.addContainer({
      name: "coolify-proxy",
      image: "traefik:v3",
      ports: ["80:80", "443:443"],
      restart: "unless-stopped",
    });
    world.listeners.push((event) => this.#passBack(event));
  }

  update(): void {
    const world = this.#world;
    this.#isUpdating = true;
    world.jobs.advance(Math.max(0, this.#model.now() - world.jobs.now));
    const originals = new Set(this.#model.list().reverse());
    for (const [original, copy] of this.#copies) {
      // A container that has ended frees its ports before another one takes them.
      if (original.state !== "running") detach(world, copy);
      if (originals.has(original)) continue;
      this.#copies.delete(original);
      if (world.state.containers.includes(copy)) remove(world, copy, false);
    }
    this.#copyNetworks(
      this.#proxy,
      Object.fromEntries([...this.#model.proxyNetworks].map((name) => [name, []])),
    );
    for (const original of originals) {
      const copy = this.#copies.get(original) ?? this.#create(original);
      this.#copyNetworks(copy, original.config.networks);
      this.#copyState(original, copy);
    }
    this.#copyVolumes();
    this.#isUpdating = false;
  }

  /** A volume outlasts its containers, until Coolify deletes it. */
  #copyVolumes(): void {
    const { state } = this.#world;
    const [before, now] = [this.#volumes, this.#model.files.list(VOLUMES_DIRECTORY)];
    for (const name of now) if (!before.includes(name)) ensureVolume(this.#world, name);
    state.volumes = state.volumes.filter(({ name }) => now.includes(name) || !before.includes(name));
    this.#volumes = now;
  }

  #create(original: ModelContainer): Container {
    const { config, image } = original;
    const { exposedPorts, publishedPorts, healthCheck } = config;
    const manifest =
      this.#manifests.get(image.id) ??
      this.#builders.publish(config.image, { env: image.env, ports: image.exposedPorts });
    this.#manifests.set(image.id, manifest);
    storeImage(this.#world, parseReference(config.image), manifest);
    // The model lists the published ports' targets last among the exposed ports.
    const published = publishedPorts.map(
      (port, index) => `${port}:${exposedPorts.at(index - publishedPorts.length)}`,
    );
    const copy = this.#builders.addContainer({
      ...config,
      state: "created",
      ageMs: this.#world.jobs.now - (original.inspect().startedAt || this.#world.jobs.now),
      ports: [...exposedPorts, ...published],
      volumes: config.mounts.map(({ source, target }) => `${source}:${target}`),
      config: { Healthcheck: healthCheck && { Test: ["CMD", ...healthCheck] } },
      exec(command, env) {
        const { code, output } = original.run(command, env);
        return { code, stdout: output };
      },
    });
    this.#copies.set(original, copy);
    return copy;
  }

  #copyNetworks(copy: Container, networks: Record<string, string[]>): void {
    const world = this.#world;
    for (const name of copy.endpoints.keys())
      if (!networks[name]) disconnect(world, getNetwork(world, name), copy);
    for (const [name, Aliases] of Object.entries(networks))
      if (!copy.endpoints.has(name))
        connect(world, this.#builders.addNetwork(name), copy, { Aliases, IPAMConfig: null, Links: null });
  }

  #copyState(original: ModelContainer, copy: Container): void {
    const world = this.#world;
    const { state, health, restarts, startedAt } = original.inspect();
    const hasStarted = startedAt !== (copy.startedAt ?? 0) || (state === "running" && copy.status !== state);
    const hasEnded = state !== "running" && (hasStarted || copy.status === "running");
    if (hasStarted) {
      detach(world, copy);
      if (state === "running") attach(world, copy);
      Object.assign(copy, { startedAt, exitCode: 0 });
      emitFor(world, copy, "start");
    }
    if (hasEnded) {
      const { exitCode = STOPPED_EXIT_CODE } = original;
      Object.assign(copy, { finishedAt: world.jobs.now, exitCode });
      emitFor(world, copy, "die", { exitCode: `${exitCode}` });
    }
    copy.status = state;
    if (state !== "exited") copy.restarts = restarts;
    copy.log = original.log.map((line) => ({ ...line, stream: "stdout" }));
    if (health && health !== copy.health?.Status) setHealth(world, copy, health);
  }

  #passBack({ id, action }: EngineEvent): void {
    if (this.#isUpdating) return;
    const [original] = [...this.#copies].find(([, copy]) => copy.id === id) ?? [];
    if (!original) return;
    if (action === "kill") original.stop();
    if (action === "start") this.#model.start(original);
    if (action === "destroy") this.#model.remove(original);
  }
}
