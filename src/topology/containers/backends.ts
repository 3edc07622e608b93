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
  const { containers } = topology;
  const { host, port } = endpointFor(topology, placement, upstream);
  if (!port) return [];
  const proxy = isolatedProxy(topology, placement);
  const exposesPort = (container: Node) => containers.portsOf(container).includes(port);
  const sidecars = proxy && isLocal(host) ? containers.sidecarsOf(proxy) : [];
  if (proxy && sidecars.length > 0)
    return [proxy, ...sidecars].filter(exposesPort).map((container) => ({ container, port }));

  const engine = engineAt(topology, placement, host);
  const found = [
    ...(engine ? publishedAt(topology, engine, host, port, proxy) : []),
    ...(placement && !engine ? namedAt(topology, placement.engine, host, port, proxy) : []),
  ];
  const reached = found.filter(({ obstacle }) => !obstacle);
  return reached.length > 0 ? reached.flatMap((backend) => listenersOf(topology, backend)) : found;
}

/** A backend address, after the proxy's extra hosts and links have been applied to its name. */
export function endpointFor({ containers }: Topology, placement: Placement | undefined, upstream: string) {
  const { host, port } = splitEndpoint(upstream);
  const proxy = placement?.container && containers.networkOwnerOf(placement.container);
  const entry = proxy && containers.wiringOf(proxy).extraHosts?.find(({ name }) => name === host);
  return { host: entry?.host ?? host, port };
}

/** A port of a container's network may belong to one of its sidecars. */
function listenersOf({ containers }: Topology, backend: Backend): Backend[] {
  const { container, port } = backend;
  const sidecars = containers.sidecarsOf(container).filter((each) => containers.portsOf(each).includes(port));
  return sidecars.length > 0 ? sidecars.map((sidecar) => ({ container: sidecar, port })) : [backend];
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
  const joined = proxy ? containers.networkNamesOf(proxy) : [];
  const isReached = (container: Node) =>
    containers
      .wiringOf(container)
      .networks.some(
        ({ name, names, address }) => joined.includes(name) && (names.includes(host) || address === host),
      );
  const obstacleOf = (container: Node) => {
    // The machine itself has a route to every container's address.
    if (!proxy) return isIP(host) ? undefined : "outside";
    // A link also works on a network that resolves no names.
    const isLinked = containers.wiringOf(proxy).extraHosts?.some((entry) => entry.host === host);
    return isReached(container) || (isLinked && containers.shareNetwork(proxy, container))
      ? undefined
      : "network";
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
 * As `backendsAt`. If the list shows no running container that the proxy reaches, this first reads the hosts file, aliases
 * or ports that the list omits. `isComplete` says that all of those were read.
 */
export async function readBackendsAt(
  topology: Topology,
  placement: Placement | undefined,
  upstream: string,
): Promise<{ backends: Backend[]; isComplete: boolean }> {
  const { containers } = topology;
  const backends = () => backendsAt(topology, placement, upstream);
  const isReached = () =>
    backends().some(({ container, obstacle }) => !obstacle && containers.isRunning(container));
  let isComplete = true;
  const search = async (candidates: Node[]) => {
    if (!isReached() && !(await containers.readWirings(candidates))) isComplete = false;
  };

  if (placement?.container) await search([containers.networkOwnerOf(placement.container)]);
  const { host } = endpointFor(topology, placement, upstream);
  const engine = engineAt(topology, placement, host);
  const proxy = isolatedProxy(topology, placement);
  if (proxy && isLocal(host)) await search(containers.sidecarsOf(proxy));
  else if (engine) {
    const hidesPorts = (container: Node) => {
      const { isRunning, usesHostNetwork, isReplaced } = containers.wiringOf(container);
      return !isReplaced && (!isRunning || usesHostNetwork);
    };
    await search(containers.on(engine).filter(hidesPorts));
  } else if (proxy && isBareName(host)) {
    const others = containers.on(proxy.connection).filter((container) => container !== proxy);
    await search(others.filter((container) => containers.shareNetwork(proxy, container)));
    // A name that a container on another network has is explained already.
    if (backends().length === 0) await search(others);
  }
  await containers.readWirings(backends().flatMap(({ container }) => containers.sidecarsOf(container)));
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
