import { isIP } from "node:net";
import { isLocal } from "../../provider-kit/addresses.ts";
import { splitEndpoint } from "../addresses.ts";
import type { Topology } from "../graph.ts";
import type { Node } from "../node.ts";
import { compareMachines, type Engine, enginesAt } from "./engines.ts";
import { isolatedProxy, type Placement } from "./placement.ts";
import { accepts, isBareName } from "./ports.ts";

/** A container that a proxy's backend address means. */
export interface Backend {
  container: Node;
  /** The port inside the container. */
  port: number;
  /**
   * Why the proxy cannot reach the container at that address:
   * - `network`: they share no network on which the name resolves.
   * - `outside`: the proxy runs outside the containers' networks, where their names do not resolve.
   * - `own_loopback`: the address is the proxy's own container.
   * - `binding`: the port is published on another address of the host.
   */
  obstacle?: "network" | "outside" | "own_loopback" | "binding";
}

/** The containers that a proxy reaches at `host:port`, or else those that it would reach but for an obstacle. */
export function backendsAt(
  topology: Topology,
  placement: Placement | undefined,
  upstream: string,
): Backend[] {
  const { host, port } = splitEndpoint(upstream);
  if (!port) return [];
  const proxy = isolatedProxy(topology, placement);
  const engine = engineAt(topology, placement, host);
  const found = [
    ...(engine ? publishedAt(topology, engine, host, port, proxy) : []),
    ...(placement && !engine ? namedAt(topology, placement.engine, host, port, proxy) : []),
  ];
  const reached = found.filter(({ obstacle }) => !obstacle);
  return reached.length > 0 ? reached : found;
}

/** The engine whose machine a proxy means by `host`. */
export function engineAt(
  topology: Topology,
  placement: Placement | undefined,
  host: string,
): Engine | undefined {
  if (isLocal(host)) return placement?.engine;
  if (placement) {
    const { containers } = topology;
    const { engine } = placement;
    if (containers.named(engine, host).length > 0) return undefined;
    const isGateway = (container: Node) => {
      const { networks, hostNames } = containers.wiringOf(container);
      return hostNames.includes(host) || networks.some(({ gateway }) => gateway === host);
    };
    if (containers.on(engine).some(isGateway) || compareMachines(topology, engine, host) === "same")
      return engine;
  }
  // Only this machine's ssh may know a name without a dot.
  const [engine, other] = isBareName(host) ? [] : enginesAt(topology, [host]);
  return other ? undefined : engine;
}

function publishedAt(
  { containers }: Topology,
  engine: Engine,
  host: string,
  port: number,
  proxy?: Node,
): Backend[] {
  const found = containers.on(engine).flatMap((container): Backend[] => {
    const { ports, isReplaced } = containers.wiringOf(container);
    const bindings =
      isReplaced || container === proxy ? [] : ports.filter(({ published }) => published?.port === port);
    const fitting = bindings.find(({ published }) => published && accepts(published.address, host));
    const binding = fitting ?? bindings[0];
    if (!binding) return [];
    const backend = { container, port: binding.port };
    if (proxy && isLocal(host)) return [{ ...backend, obstacle: "own_loopback" }];
    return [fitting ? backend : { ...backend, obstacle: "binding" }];
  });
  // Several containers may be set up for one port, but only one can hold it.
  const running = found.filter(({ container }) => containers.isRunning(container));
  const [newest] = containers.newestFirst(
    found.flatMap(({ container, obstacle }) => (obstacle ? [] : container)),
  );
  return running.length > 0 ? running : found.filter(({ container }) => container === newest);
}

function namedAt(
  { containers }: Topology,
  engine: Engine,
  host: string,
  port: number,
  proxy?: Node,
): Backend[] {
  const joined = proxy ? containers.wiringOf(proxy).networks.map(({ name }) => name) : [];
  const isReached = (container: Node) =>
    containers
      .wiringOf(container)
      .networks.some(
        ({ name, names, address }) => joined.includes(name) && (names.includes(host) || address === host),
      );
  const obstacleOf = (container: Node) => {
    // The machine itself has a route to every container's address.
    if (!proxy) return isIP(host) ? undefined : "outside";
    return isReached(container) ? undefined : "network";
  };
  return (
    containers
      .named(engine, host)
      .map((container): Backend => ({ container, port, obstacle: obstacleOf(container) }))
      // A name with a dot that no network resolves is left to DNS.
      .filter(({ obstacle }) => !obstacle || isBareName(host) || isIP(host))
  );
}

/**
 * As `backendsAt`. If the list shows no container that the proxy reaches, this first reads the aliases or the ports that
 * the list omits. `isComplete` says that all of those were read.
 */
export async function readBackendsAt(
  topology: Topology,
  placement: Placement | undefined,
  upstream: string,
): Promise<{ backends: Backend[]; isComplete: boolean }> {
  const { containers } = topology;
  const { host } = splitEndpoint(upstream);
  const backends = () => backendsAt(topology, placement, upstream);
  const isReached = () => backends().some(({ obstacle }) => !obstacle);
  const engine = engineAt(topology, placement, host);
  const proxy = isolatedProxy(topology, placement);

  const searches: Node[][] = [];
  if (engine && !(proxy && isLocal(host))) {
    const hidesPorts = (container: Node) => {
      const { isRunning, usesHostNetwork, isReplaced } = containers.wiringOf(container);
      return !isReplaced && (!isRunning || usesHostNetwork);
    };
    searches.push(containers.on(engine).filter(hidesPorts));
  } else if (proxy && isBareName(host)) {
    const joined = containers.wiringOf(proxy).networks.map(({ name }) => name);
    const isNeighbour = (container: Node) =>
      containers.wiringOf(container).networks.some(({ name }) => joined.includes(name));
    const others = containers.on(proxy.connection).filter((container) => container !== proxy);
    searches.push(others.filter(isNeighbour));
    // A name that a container on another network has is explained already.
    if (backends().length === 0) searches.push(others.filter((container) => !isNeighbour(container)));
  }

  let isComplete = true;
  for (const candidates of searches) {
    if (!isReached() && !(await containers.readWirings(candidates))) isComplete = false;
  }
  return { backends: backends(), isComplete };
}

/** The containers that a route forwards to. A name that several unreachable containers have means none of them. */
export function containersBehind(topology: Topology, route: Node): Node[] {
  const { containers } = topology;
  if (containers.engines.length === 0) return [];
  return (route.resource.wiring?.upstreams ?? []).flatMap((upstream) => {
    const backends = backendsAt(topology, containers.placementOf(route), upstream);
    const isAmbiguous = backends.length > 1 && backends.some(({ obstacle }) => obstacle);
    return isAmbiguous ? [] : backends.map(({ container }) => container);
  });
}
