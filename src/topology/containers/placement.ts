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

/** The known facts about a proxy that is to be found. */
interface Clues {
  topology: Topology;
  routes: Node[];
  admin: NodeConnection["endpoint"];
  /** The engines on the machine that the admin API's address leads to. */
  atAdmin: Engine[];
  /** The address on that machine where the admin API listens, if it is known. */
  adminBinding?: string;
}

/** Finds a proxy by its admin API, which is the connection's own unless the connection manages the resource `proxy`. */
export function findPlacement(
  topology: Topology,
  connection: NodeConnection,
  proxy?: Node,
): Placement | undefined {
  const { containers } = topology;
  const stated = containers.engines.filter(({ name }) => name === connection.runsOn?.connection);
  const statedContainer = stated
    .flatMap((engine) => containers.on(engine))
    .find(({ resource }) => resource.name === connection.runsOn?.container);
  if (statedContainer) return { engine: statedContainer.connection, container: statedContainer };

  const clues = gatherClues(topology, connection, proxy);
  const near = [stated, clues.atAdmin, enginesAtRecords(clues)].find((engines) => engines.length > 0) ?? [];
  const likely = stated.length > 0 ? [] : enginesWithBackends(clues);
  const searches = [
    near.flatMap((engine) => withAdminApi(clues, engine)),
    likely.flatMap((engine) => withAdminApi(clues, engine)),
    near.flatMap((engine) => withSitePort(clues, engine)),
  ];
  const found = searches.find((some) => some.length > 0) ?? [];
  const running = found.filter((container) => containers.isRunning(container));
  // A proxy that has just reported its own routes is running, so a stopped container with its port is an old one.
  const isUp = running.length > 0 || (clues.routes.length > 0 && !proxy);
  const [container, other] = isUp ? running : found;
  if (container) return other ? undefined : { engine: container.connection, container };
  const [engine, otherEngine] = near;
  return engine && !otherEngine && !isBareName(clues.admin.host) ? { engine } : undefined;
}

function gatherClues(topology: Topology, connection: NodeConnection, proxy: Node | undefined): Clues {
  const routes = topology.nodes
    .filter((node) => node.connection === connection && hasRole("route")(node))
    .filter((route) => !proxy || topology.linked(route).includes(proxy));
  const admin = proxy
    ? { host: proxy.resource.addresses[0] ?? "", port: proxy.resource.wiring?.adminPort }
    : connection.endpoint;
  // The manager of a proxy uses a loopback address or a container's name only on its own machine.
  const isBesideManager = proxy !== undefined && (isLocal(admin.host) || isBareName(admin.host));
  const atAdmin = enginesAt(topology, [isBesideManager ? connection.endpoint.host : admin.host]);
  return { topology, routes, admin, atAdmin, adminBinding: isBesideManager ? undefined : admin.host };
}

/** An admin API is often reached through a tunnel. Then the sites' DNS records lead to the proxy's machine. */
function enginesAtRecords({ topology, routes, admin }: Clues): Engine[] {
  if (isIP(admin.host) && !isLocal(admin.host)) return [];
  const recorded = routes
    .flatMap(({ resource }) => resource.domains)
    .flatMap((domain) => resolveInZones(topology, domain).addresses.map(({ ip }) => ip));
  return enginesAt(topology, [...new Set(recorded)]);
}

/** The engines that have containers with the names of the proxy's backends. */
function enginesWithBackends({ topology, routes, admin }: Clues): Engine[] {
  const { containers } = topology;
  const names = routes
    .flatMap(({ resource }) => resource.wiring?.upstreams ?? [])
    .map((upstream) => splitEndpoint(upstream).host)
    .filter(isBareName);
  return containers.engines.filter(
    (engine) =>
      compareMachines(topology, engine, admin.host) !== "other" &&
      names.some((name) => containers.named(engine, name).length > 0),
  );
}

/** The containers that have the admin API's name or address, or else publish its port. */
function withAdminApi({ topology, admin, atAdmin, adminBinding }: Clues, engine: Engine): Node[] {
  const named = topology.containers.named(engine, admin.host);
  if (named.length > 0) return named;
  return publishing(topology, engine, admin.port, atAdmin.includes(engine) ? adminBinding : undefined);
}

/** An admin API on a socket or behind a tunnel need not be published, but the sites' port is. */
function withSitePort({ topology, routes, admin, atAdmin }: Clues, engine: Engine): Node[] {
  if (admin.port && atAdmin.includes(engine)) return [];
  const entrance = routes.map(({ resource }) => resource.wiring?.entrance).find(Boolean);
  // A proxy that listens on one address of the machine leaves the port free for a container on the others.
  const address = entrance?.host === "127.0.0.1" || !atAdmin.includes(engine) ? undefined : entrance?.host;
  return publishing(topology, engine, entrance?.port, address);
}

function publishing(
  { containers }: Topology,
  engine: Engine,
  port: number | undefined,
  address?: string,
): Node[] {
  return containers.on(engine).filter((container) => {
    const { ports, isReplaced } = containers.wiringOf(container);
    const bindings = isReplaced ? [] : ports.flatMap(({ published }) => published ?? []);
    return bindings.some(
      (binding) => binding.port === port && (!address || accepts(binding.address, address)),
    );
  });
}

/** The container whose network a proxy uses. Undefined if the proxy uses the network of its machine. */
export function isolatedProxy({ containers }: Topology, placement: Placement | undefined): Node | undefined {
  const container = placement?.container && containers.networkOwnerOf(placement.container);
  return container && !containers.wiringOf(container).usesHostNetwork ? container : undefined;
}
