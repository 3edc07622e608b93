import { isLocal } from "../../provider-kit/addresses.ts";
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
  const { ports, controlsEngine } = topology.containers.wiringOf(node);
  const host = topology.containers.hostOf(node.connection);
  const machines = host ? topology.needs(host, "server") : machinesOf(topology, node.connection);
  const [filter] = machines.map((machine) => filters.get(machine));

  const open = ports.flatMap(({ port, published }) =>
    published && (isWildcard(published.address) || !isLocal(published.address))
      ? { inside: port, ...published }
      : [],
  );
  // A port is usually published twice, for IPv4 and for IPv6.
  const distinct = open.filter(({ port }, index) => open.findIndex((each) => each.port === port) === index);
  const found = distinct.flatMap((binding) => judgePort(topology, node, binding, filter));
  const finding =
    "It mounts the engine's socket, so whoever takes it over is root on its host, even if the mount is read-only.";
  return controlsEngine ? [...found, { risk: "medium", node, finding }] : found;
}

function judgePort(
  topology: Topology,
  node: Node,
  { inside, address, port }: { inside: number; address: string; port: number },
  filter: Filter | undefined,
): Exposure[] {
  const owner = topology.containers.ownerOf(node);
  const isDatabase = owner !== undefined && hasRole("database")(owner);
  const service = dangerousServiceOn(inside) ?? (isDatabase ? "the database" : undefined);
  const isReportedOnOwner =
    (isDatabase || dangerousServiceOn(port)) &&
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
