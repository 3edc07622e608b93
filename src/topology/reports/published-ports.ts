import { groupBy } from "../../core/collections.ts";
import type { Unchecked } from "../../core/result.ts";
import type { PortBinding } from "../../provider-api/role.ts";
import { isLocal, rangeOf } from "../../provider-kit/addresses.ts";
import { dangerousServiceOn } from "../../provider-kit/dangerous-ports.ts";
import { isPublic, splitEndpoint } from "../addresses.ts";
import { machinesOf } from "../containers/engines.ts";
import { isWildcard } from "../containers/ports.ts";
import { type Filter, sourcesFor } from "../firewalls.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import type { Exposure } from "./risks.ts";

const WEB_PORTS = [80, 443];
const PAST_HOST_FIREWALL = "A firewall on the host, such as ufw, does not filter a published port.";

/** The published ports of a running container, and its access to the engine. */
export function containerExposures(topology: Topology, node: Node, filters: Map<Node, Filter>): Exposure[] {
  if (!hasRole("container")(node) || !topology.containers.isRunning(node)) return [];
  const { controlsEngine } = topology.containers.wiringOf(node);
  const host = topology.containers.hostOf(node.connection);
  const machines = host ? topology.needs(host, "server") : machinesOf(topology, node.connection);
  const [filter] = machines.map((machine) => filters.get(machine));

  const owner = topology.containers.ownerOf(node);
  const found = selectReachable(bindingsOf(topology, node)).flatMap((binding) =>
    judgePort(node, owner, binding, filter),
  );
  const finding =
    "It mounts the engine's socket, so whoever takes it over is root on its host, even if the mount is read-only.";
  return controlsEngine ? [...found, { risk: "medium", node, finding }] : found;
}

/** The ports that an application's or a database's settings publish. Its running containers, if known, show them better. */
export function configuredExposures(
  topology: Topology,
  node: Node,
  filters: Map<Node, Filter>,
  unchecked: Unchecked[],
): Exposure[] {
  const { bindings = [], unknownBindings } = node.resource.wiring ?? {};
  if (topology.containers.ownedBy(node).some((each) => topology.containers.isRunning(each))) return [];
  if (unknownBindings)
    unchecked.push({
      source: node.ref,
      message: `Its published ports are not all known. ${unknownBindings}`,
    });
  const machines = topology.needs(node, "proxy").flatMap((proxy) => topology.needs(proxy, "server"));
  const [filter] = machines.map((machine) => filters.get(machine));
  return selectReachable(bindings).flatMap((binding) => judgePort(node, node, binding, filter));
}

/** The ports of a platform's own admin interface that its machine's firewall does not restrict. */
export function adminExposures(topology: Topology, node: Node, filters: Map<Node, Filter>): Exposure[] {
  const { addresses, wiring } = node.resource;
  if (!wiring?.adminInterface) return [];
  const { name, ports } = wiring.adminInterface;
  const [machine] = topology.needs(node, "server");
  const isReachable = (host: string) => isPublic(host) || (!machine && rangeOf(host) === undefined);
  if (!(machine?.resource.addresses ?? addresses).some(isReachable)) return [];
  const filter = machine && filters.get(machine);
  const open = ports.filter((port) => !filter || sourcesFor(filter, port) === "everyone");
  if (open.length === 0) return [];
  const subject = `${name}'s admin ${open.length > 1 ? `ports ${open.join(", ")} are` : `port ${open} is`}`;
  return filter
    ? [{ risk: "high", node, finding: `${subject} open to everyone, without TLS. ${PAST_HOST_FIREWALL}` }]
    : [{ risk: "medium", node, finding: `${subject} published by default, and no firewall is known.` }];
}

export function bindingsOf({ containers }: Topology, container: Node): PortBinding[] {
  const { ports } = containers.wiringOf(container);
  return ports.flatMap(({ port, published }) => (published ? { inside: port, ...published } : []));
}

/** Leaves out the ports on loopback. A port is usually published twice, for IPv4 and for IPv6, and is kept once. */
export function selectReachable(bindings: PortBinding[]): PortBinding[] {
  const open = bindings.filter(({ address }) => isWildcard(address) || !isLocal(address));
  return [...groupBy(open, ({ port }) => [port]).values()].flatMap((same) => same.slice(0, 1));
}

function judgePort(
  node: Node,
  owner: Node | undefined,
  { inside, address, port, image }: PortBinding,
  filter: Filter | undefined,
): Exposure[] {
  const isDatabase = owner !== undefined && hasRole("database")(owner);
  const { name, details } = node.resource;
  const service =
    dangerousServiceOn(inside, name, image ?? details.image) ?? (isDatabase ? "the database" : undefined);
  const isReportedOnOwner =
    (isDatabase || dangerousServiceOn(port, owner?.resource.name, owner?.resource.details.image)) &&
    owner?.resource.addresses.some((each) => splitEndpoint(each).port === port);
  if (isReportedOnOwner || (!service && WEB_PORTS.includes(port))) return [];

  const what = service ? `The port of ${service}` : `Its port ${inside}`;
  const published = `${what} is published as ${port} on ${isWildcard(address) ? "every address of the host" : address}`;
  const as = (risk: Exposure["risk"], rest: string): Exposure[] => [
    { risk, node, finding: published + rest },
  ];
  if (!isWildcard(address) && !isPublic(address)) return service ? as("low", ", a private address.") : [];
  if (filter && sourcesFor(filter, port) !== "everyone") {
    return service ? as("low", ". Only the firewall restricts access to it.") : [];
  }
  return filter
    ? as(service ? "high" : "medium", `, open to everyone. ${PAST_HOST_FIREWALL}`)
    : as(service ? "medium" : "low", `, and no firewall is known for it. ${PAST_HOST_FIREWALL}`);
}
