import { isIP } from "node:net";
import type { Call } from "../../provider-api/call.ts";
import type { ContainerWiring } from "../../provider-api/container-wiring.ts";
import { roleAs } from "../../provider-api/role.ts";
import { isLocal } from "../../provider-kit/addresses.ts";
import type { Topology } from "../graph.ts";
import type { Node } from "../node.ts";
import { type Backend, backendsAt } from "./backends.ts";
import { remoteAddressOf } from "./engines.ts";
import { isolatedProxy, type Placement } from "./placement.ts";
import { isWildcard, joinEndpoint } from "./ports.ts";

/** The `host:port` at which a proxy reaches a container's port as things are: by name, or else through the host. */
export function addressFor(
  topology: Topology,
  placement: Placement | undefined,
  listener: Node,
  port: number,
): string | undefined {
  const { containers } = topology;
  const container = containers.networkOwnerOf(listener);
  const { ports, usesHostNetwork } = containers.wiringOf(container);
  const isBeside = placement?.engine === container.connection;
  const proxy = isBeside ? isolatedProxy(topology, placement) : undefined;
  if (proxy === container) return joinEndpoint("127.0.0.1", port);
  if (proxy) {
    const byName = joinEndpoint(container.resource.name.toLowerCase(), port);
    const backends = backendsAt(topology, placement, byName);
    const isItself = (backend: Backend) =>
      !backend.obstacle && containers.networkOwnerOf(backend.container) === container;
    if (backends.length > 0 && backends.every(isItself)) return byName;
  }

  const bindings = usesHostNetwork
    ? [{ address: "0.0.0.0", port }]
    : ports.flatMap((each) => (each.port === port && each.published) || []);
  const isOnHost = isBeside && !proxy;
  const ownHost = proxy ? hostAddressIn(containers.wiringOf(proxy)) : "127.0.0.1";
  const anyAddress = isBeside ? ownHost : remoteAddressOf(topology, container.connection);
  return bindings.flatMap((binding) => {
    const address = isWildcard(binding.address) ? anyAddress : binding.address;
    return address && (isOnHost || !isLocal(address)) ? joinEndpoint(address, binding.port) : [];
  })[0];
}

/** A name for the host comes first, since a network may get another gateway when it is created again. */
function hostAddressIn({ extraHosts = [], hostNames, networks }: ContainerWiring): string | undefined {
  const name = extraHosts.find(({ host }) => hostNames.includes(host))?.name;
  return name ?? networks.find(({ gateway }) => gateway)?.gateway;
}

/** The call that attaches a container or its proxy to a network, after which the proxy reaches it as `name`. */
export function attachmentFor(
  { containers }: Topology,
  proxy: Node,
  container: Node,
  name: string,
): Call | undefined {
  const { networks, usesHostNetwork } = containers.wiringOf(container);
  if (usesHostNetwork || networks.length === 0) return undefined;
  const memberCount = (network: string) =>
    containers.on(proxy.connection).filter((each) => containers.networkNamesOf(each).includes(network))
      .length;
  // Of the proxy's networks, the one with the most containers is where its backends usually are.
  const [shared] = containers
    .wiringOf(proxy)
    .networks.filter(({ names }) => names.length > 0)
    .sort((a, b) => memberCount(b.name) - memberCount(a.name));
  const role = roleAs(container.role, "container");
  const alias = name === container.resource.name.toLowerCase() ? undefined : name;
  if (shared && !isIP(name)) return role?.connect(container.resource, shared.name, alias);
  const own = networks.find(({ names, address }) => names.includes(name) || address === name);
  return own && role?.connect(proxy.resource, own.name);
}
