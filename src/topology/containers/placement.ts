import { isIP } from "node:net";
import { isLocal } from "../../provider-kit/addresses.ts";
import { splitEndpoint } from "../addresses.ts";
import { resolveInZones } from "../dns.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node, type NodeConnection } from "../node.ts";
import { compareMachines, type Engine, enginesAt } from "./engines.ts";
import { accepts, isBareName } from "./ports.ts";

/** Where a proxy runs: in a container, or else directly on the engine's machine. */
export interface Placement {
  engine: Engine;
  container?: Node;
}

/** Finds a proxy by its admin API, which is the connection's own unless the connection manages the resource `proxy`. */
export function findPlacement(
  topology: Topology,
  connection: NodeConnection,
  proxy?: Node,
): Placement | undefined {
  const { containers } = topology;
  const routes = topology.nodes.filter(
    (node) =>
      node.connection === connection &&
      hasRole("route")(node) &&
      (!proxy || topology.linked(node).includes(proxy)),
  );
  const admin = proxy
    ? { host: proxy.resource.addresses[0] ?? "", port: proxy.resource.wiring?.adminPort }
    : connection.endpoint;

  const stated = containers.engines.filter(({ name }) => name === connection.runsOn?.connection);
  const statedContainer = stated
    .flatMap((engine) => containers.on(engine))
    .find(({ resource }) => resource.name === connection.runsOn?.container);
  if (statedContainer) return inContainer(statedContainer);

  // The manager of a proxy uses a loopback address or a container's name only on its own machine.
  const isBesideManager = proxy !== undefined && (isLocal(admin.host) || isBareName(admin.host));
  const atAdmin = enginesAt(topology, [isBesideManager ? connection.endpoint.host : admin.host]);
  const recorded = routes
    .flatMap(({ resource }) => resource.domains)
    .flatMap((domain) => resolveInZones(topology, domain).addresses.map(({ ip }) => ip));
  const mayBeTunnelled = !isIP(admin.host) || isLocal(admin.host);
  const atRecords = mayBeTunnelled ? enginesAt(topology, [...new Set(recorded)]) : [];
  const near = [stated, atAdmin, atRecords].find((engines) => engines.length > 0) ?? [];

  const withAdmin = (engine: Engine) => {
    const bound = atAdmin.includes(engine) && !isBesideManager ? admin.host : undefined;
    const isAddressed = isBareName(admin.host) || atAdmin.includes(engine) || !engine.endpoint.port;
    const named = isAddressed ? containers.named(engine, admin.host) : [];
    return named.length > 0 ? named : publishing(topology, engine, admin.port, bound);
  };
  // Through a tunnel the address says nothing, but backends that are named after an engine's containers do.
  const backendNames = routes
    .flatMap(({ resource }) => resource.wiring?.upstreams ?? [])
    .map((upstream) => splitEndpoint(upstream).host)
    .filter(isBareName);
  const likely = containers.engines.filter(
    (engine) =>
      stated.length === 0 &&
      compareMachines(topology, engine, admin.host) !== "other" &&
      backendNames.some((name) => containers.named(engine, name).length > 0),
  );
  // An admin API on a socket or behind a tunnel need not be published, but the sites' port is.
  const sitePort = routes.map(({ resource }) => resource.wiring?.entrance?.port).find(Boolean);
  const withSitePort = (engine: Engine) =>
    !admin.port || !atAdmin.includes(engine) ? publishing(topology, engine, sitePort) : [];

  const searches = [near.flatMap(withAdmin), likely.flatMap(withAdmin), near.flatMap(withSitePort)];
  const found = searches.find((some) => some.length > 0) ?? [];
  const running = found.filter((container) => containers.isRunning(container));
  // A proxy whose routes were read is running, so a stopped container with its port is an old one.
  const [container, other] = running.length > 0 || (routes.length > 0 && !proxy) ? running : found;
  if (container) return other ? undefined : inContainer(container);
  const [engine, otherEngine] = near;
  return engine && !otherEngine && !isBareName(admin.host) ? { engine } : undefined;
}

function inContainer(container: Node): Placement {
  return { engine: container.connection, container };
}

function publishing(
  { containers }: Topology,
  engine: Engine,
  port: number | undefined,
  address?: string,
): Node[] {
  return containers.on(engine).filter((container) => {
    const { ports, isReplaced } = containers.wiringOf(container);
    return (
      !isReplaced &&
      ports.some(
        ({ published }) =>
          published && published.port === port && (!address || accepts(published.address, address)),
      )
    );
  });
}

/** The container whose network a proxy uses. Undefined if the proxy uses the network of its machine. */
export function isolatedProxy({ containers }: Topology, placement: Placement | undefined): Node | undefined {
  const container = placement?.container;
  return container && !containers.wiringOf(container).usesHostNetwork ? container : undefined;
}
