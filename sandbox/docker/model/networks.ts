import type { EndpointConfig } from "./config.ts";
import { emit } from "./events.ts";
import { Refusal } from "./refusal.ts";
import { type Container, type Endpoint, type Network, removeFrom, shortId, type World } from "./world.ts";

const FIRST_FREE_PORT = 32_768;

export const isPredefined = (name: string) => ["bridge", "host", "none"].includes(name);
const hasProcess = ({ status }: Container) => status === "running" || status === "paused";

export function findNetwork({ state }: World, name: string): Network | undefined {
  const { networks } = state;
  return networks.find((one) => one.name === name) ?? networks.find(({ id }) => name && id.startsWith(name));
}

export function getNetwork(world: World, name: string): Network {
  const network = findNetwork(world, name);
  if (!network) throw new Refusal(404, `network ${name} not found`);
  return network;
}

function emitFor(world: World, { id, name, driver }: Network, action: string, container?: Container): void {
  emit(world, "network", action, id, { ...(container && { container: container.id }), name, type: driver });
}

export function createNetwork(world: World, name: string, labels: Record<string, string> = {}): Network {
  const { networks } = world.state;
  if (networks.some((one) => one.name === name))
    throw new Refusal(409, `network with name ${name} already exists`);
  const second = firstFree(18, (number) => networks.some(({ prefix }) => prefix === `172.${number}`));
  const [id, createdAt] = [world.random.hex(64), world.jobs.now];
  const network = { id, name, driver: "bridge", createdAt, labels, prefix: `172.${second}` };
  networks.push(network);
  emitFor(world, network, "create");
  return network;
}

/** Only containers whose process runs are members. A stopped one does not keep its network from removal. */
export function membersOf({ state }: World, { name }: Network) {
  return state.containers.flatMap((container) => {
    const link = container.endpoints.get(name)?.link;
    return link ? [{ container, link }] : [];
  });
}

export function removeNetwork(world: World, network: Network): void {
  const { name, id } = network;
  if (isPredefined(name)) throw new Refusal(403, `${name} is a pre-defined network and cannot be removed`);
  if (membersOf(world, network).length > 0)
    throw new Refusal(403, `error while removing network: network ${name} id ${id} has active endpoints`);
  removeFrom(world.state.networks, network);
  emitFor(world, network, "destroy");
}

export function checkAliases(network: string, config: EndpointConfig | null | undefined): void {
  if (isPredefined(network) && config?.Aliases?.length)
    throw new Refusal(400, "network-scoped alias is supported only for containers in user defined networks");
}

export function newEndpoint(config: EndpointConfig | null | undefined): Endpoint {
  return { IPAMConfig: null, Links: null, Aliases: null, ...config, networkId: "" };
}

export function connect(
  world: World,
  network: Network,
  container: Container,
  config?: EndpointConfig | null,
) {
  if (/^(host$|container:)/.test(container.hostConfig.NetworkMode))
    throw new Refusal(
      400,
      "container sharing network namespace with another container or host cannot be connected to any other network",
    );
  checkAliases(network.name, config);
  if (container.endpoints.get(network.name)?.link)
    throw new Refusal(403, `endpoint with name ${container.name} already exists in network ${network.name}`);
  const endpoint = newEndpoint(config);
  addIdAlias(network, container, endpoint);
  if (hasProcess(container)) link(world, network, container, endpoint);
  container.endpoints.set(network.name, endpoint);
}

export function disconnect(world: World, network: Network, container: Container): void {
  if (!container.endpoints.delete(network.name))
    throw new Refusal(500, `container ${container.id} is not connected to network ${network.name}`);
  emitFor(world, network, "disconnect", container);
}

/** Gives a starting container its addresses and published ports. */
export function attach(world: World, container: Container): void {
  const joined = [...container.endpoints].map(([name, endpoint]) => ({
    network: getNetwork(world, endpoint.networkId || name),
    endpoint,
  }));
  if (joined.some(({ network }) => network.prefix)) container.ports = publishPorts(world, container);
  for (const { network, endpoint } of joined) link(world, network, container, endpoint);
}

export function detach(world: World, container: Container): void {
  container.ports = {};
  for (const endpoint of container.endpoints.values()) {
    if (endpoint.link) emitFor(world, getNetwork(world, endpoint.networkId), "disconnect", container);
    endpoint.link = undefined;
  }
}

function addIdAlias(network: Network, container: Container, endpoint: Endpoint): void {
  if (!isPredefined(network.name))
    endpoint.Aliases = [...new Set([...(endpoint.Aliases ?? []), shortId(container.id)])];
}

function link(world: World, network: Network, container: Container, endpoint: Endpoint): void {
  const taken = new Set(membersOf(world, network).map((member) => member.link.address));
  const addressOf = (number: number) => `${network.prefix}.${number >> 8}.${number & 255}`;
  const fixed = endpoint.IPAMConfig?.IPv4Address;
  if (fixed && taken.has(fixed)) throw new Refusal(403, "Address already in use");
  const free = network.prefix ? addressOf(firstFree(2, (number) => taken.has(addressOf(number)))) : "";
  addIdAlias(network, container, endpoint);
  endpoint.networkId = network.id;
  endpoint.link = { id: world.random.hex(64), address: fixed || free };
  emitFor(world, network, "connect", container);
}

/** A binding that names no address is listed twice, for IPv4 and IPv6. */
function publishPorts({ state, random }: World, container: Container): Container["ports"] {
  const ports: Container["ports"] = {};
  for (const port of Object.keys(container.config.ExposedPorts ?? {})) {
    const protocol = port.slice(port.indexOf("/"));
    for (const { HostIp, HostPort } of container.hostConfig.PortBindings?.[port] ?? []) {
      const address = HostIp || "0.0.0.0";
      const isTaken = (number: number) =>
        [ports, ...state.containers.map((other) => other.ports)]
          .flatMap((all) => Object.entries(all))
          .flatMap(([key, bindings]) => (key.endsWith(protocol) && bindings) || [])
          .some(
            (other) =>
              Number(other.HostPort) === number &&
              (other.HostIp === address || [other.HostIp, address].includes("0.0.0.0")),
          );
      const number = Number(HostPort) || firstFree(FIRST_FREE_PORT, isTaken);
      if (isTaken(number))
        throw new Refusal(
          500,
          `driver failed programming external connectivity on endpoint ${container.name} (${random.hex(64)}): Bind for ${address}:${number} failed: port is already allocated`,
        );
      const added = (HostIp ? [HostIp] : [address, "::"]).map((ip) => ({
        HostIp: ip,
        HostPort: `${number}`,
      }));
      ports[port] = [...(ports[port] ?? []), ...added];
    }
    ports[port] ??= null;
  }
  return ports;
}

function firstFree(from: number, isTaken: (number: number) => boolean): number {
  let number = from;
  while (isTaken(number)) number += 1;
  return number;
}
