import pLimit from "p-limit";
import { groupBy } from "../../core/collections.ts";
import type { ContainerWiring } from "../../provider-api/container-wiring.ts";
import { roleAs } from "../../provider-api/role.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import type { Engine } from "./engines.ts";
import { findOwnership, type Ownership } from "./ownership.ts";
import { findPlacement, type Placement } from "./placement.ts";

/** Each read takes one request. */
const MAX_WIRINGS_READ = 40;
const READS_AT_ONCE = 8;

const UNWIRED: ContainerWiring = {
  isRunning: false,
  isSuspect: false,
  isReplaced: false,
  usesHostNetwork: false,
  networks: [],
  ports: [],
  createdAt: 0,
  hostNames: [],
  dependsOn: [],
  controlsEngine: false,
};

/** The containers of a topology, by engine, with their owners and the proxies that run in them. */
export class Containers {
  private readonly byEngine = new Map<Engine, Node[]>();
  private readonly hosts = new Map<Engine, Node>();
  private readonly wirings = new Map<Node, ContainerWiring>();
  private readonly reads = new Map<Node, Promise<void>>();
  private readonly readCounts = new Map<Engine, number>();
  private readonly limitConcurrency = pLimit(READS_AT_ONCE);
  private readonly placements = new Map<unknown, Placement | undefined>();
  private readonly names = new Map<Engine, Map<string, Node[]>>();
  private proxies: Set<Node | undefined> | undefined;
  private ownership: Ownership | undefined;

  constructor(
    private readonly topology: Topology,
    private readonly onNewWiring: () => void,
  ) {}

  add(node: Node): void {
    const containers = this.on(node.connection);
    if (hasRole("container")(node)) containers.push(node);
    else this.hosts.set(node.connection, node);
    this.byEngine.set(node.connection, containers);
  }

  /** Drops all that was derived from the resources and wirings known so far. */
  forgetJoins(): void {
    this.ownership = undefined;
    this.forgetPlacements();
    this.names.clear();
  }

  get engines(): Engine[] {
    return [...this.byEngine.keys()];
  }

  on(engine: Engine): Node[] {
    return this.byEngine.get(engine) ?? [];
  }

  /** Undefined if the caller or the engine does not allow reading the host. */
  hostOf(engine: Engine): Node | undefined {
    return this.hosts.get(engine);
  }

  wiringOf(container: Node): ContainerWiring {
    return this.wirings.get(container) ?? container.resource.wiring?.container ?? UNWIRED;
  }

  isRunning(container: Node): boolean {
    return this.wiringOf(container).isRunning;
  }

  /** The containers with this name or address on any network. One that was replaced only keeps its own name. */
  named(engine: Engine, name: string): Node[] {
    const keysOf = (container: Node) => {
      const { networks, isReplaced } = this.wiringOf(container);
      const keys = isReplaced
        ? []
        : networks.flatMap(({ names, address }) => [...names, address ?? []].flat());
      return [...new Set([container.resource.name.toLowerCase(), ...keys])];
    };
    const index = this.names.get(engine) ?? groupBy(this.on(engine), keysOf);
    this.names.set(engine, index);
    return index.get(name) ?? [];
  }

  /** The containers that a platform runs for an application, a database or a proxy. */
  ownedBy(owner: Node): Node[] {
    return this.owned().containers.get(owner) ?? [];
  }

  ownerOf(container: Node): Node | undefined {
    return this.owned().owners.get(container);
  }

  /** Whether a container stands for itself: no platform reports it, and it has not been replaced. */
  isStandalone(container: Node): boolean {
    return !this.ownerOf(container) && !this.wiringOf(container).isReplaced;
  }

  /** The engines on a platform's server. */
  enginesOf(proxy: Node): Engine[] {
    return this.owned().engines.get(proxy) ?? [];
  }

  dependenciesOf(container: Node): Node[] {
    const { dependsOn, networkOwner, routesByLabels } = this.wiringOf(container);
    if (dependsOn.length === 0 && !networkOwner) return [];
    // A proxy is often started after all of its backends, but each site only needs its own.
    const needed = routesByLabels || this.runsProxy(container) ? [] : dependsOn;
    return this.on(container.connection).filter(
      ({ resource: { id } }) => needed.includes(id) || id === networkOwner,
    );
  }

  /** The container that has this one's networks and published ports, which is usually itself. */
  networkOwnerOf(container: Node): Node {
    const { networkOwner } = this.wiringOf(container);
    if (!networkOwner) return container;
    return this.on(container.connection).find(({ resource }) => resource.id === networkOwner) ?? container;
  }

  /** The other containers that use this one's network. */
  sidecarsOf({ connection, resource }: Node): Node[] {
    return this.on(connection).filter((each) => this.wiringOf(each).networkOwner === resource.id);
  }

  networkNamesOf(container: Node): string[] {
    return this.wiringOf(this.networkOwnerOf(container)).networks.map(({ name }) => name);
  }

  shareNetwork(one: Node, other: Node): boolean {
    return this.networkNamesOf(one).some((name) => this.networkNamesOf(other).includes(name));
  }

  /** The distinct ports that a container exposes, lowest first. */
  portsOf(container: Node): number[] {
    return [...new Set(this.wiringOf(container).ports.map(({ port }) => port))].sort((a, b) => a - b);
  }

  /** Where the proxy behind a route, or a proxy itself, runs. Undefined if no engine is known to be there. */
  placementOf(node: Node): Placement | undefined {
    if (this.byEngine.size === 0) return undefined;
    const proxy = hasRole("proxy")(node) ? node : this.topology.linked(node).find(hasRole("proxy"));
    const key = proxy ?? node.connection;
    if (!this.placements.has(key))
      this.placements.set(key, findPlacement(this.topology, node.connection, proxy));
    return this.placements.get(key);
  }

  newestFirst(containers: Node[]): Node[] {
    return containers.toSorted((one, other) => this.wiringOf(other).createdAt - this.wiringOf(one).createdAt);
  }

  /** Reads what the list omits about these containers, up to a limit. Returns whether all are known. */
  async readWirings(containers: Node[]): Promise<boolean> {
    for (const container of this.newestFirst(containers)) {
      const count = this.readCounts.get(container.connection) ?? 0;
      if (this.reads.has(container) || count >= MAX_WIRINGS_READ) continue;
      this.readCounts.set(container.connection, count + 1);
      this.reads.set(
        container,
        this.limitConcurrency(() => this.readWiring(container)),
      );
    }
    await Promise.all(containers.map((container) => this.reads.get(container)));
    return containers.every((container) => this.wirings.has(container));
  }

  private async readWiring(container: Node): Promise<void> {
    const { role, connection, kind, resource } = container;
    if (!connection.permits(kind.operations.read)) return;
    // After a failure the listed wiring stays, and `readWirings` tells its caller.
    const wiring = await roleAs(role, "container")
      ?.readWiring(connection.context(), resource)
      .catch(() => undefined);
    if (!wiring) return;
    this.wirings.set(container, wiring);
    this.forgetPlacements();
    this.names.delete(connection);
    this.onNewWiring();
  }

  private forgetPlacements(): void {
    this.placements.clear();
    this.proxies = undefined;
  }

  private runsProxy(container: Node): boolean {
    this.proxies ??= new Set(
      this.topology.nodes.filter(hasRole("route")).map((route) => this.placementOf(route)?.container),
    );
    return this.proxies.has(container);
  }

  private owned(): Ownership {
    this.ownership ??= findOwnership(this.topology);
    return this.ownership;
  }
}
