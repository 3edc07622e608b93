import { familyOf, isPublic, splitEndpoint } from "../../topology/addresses.ts";
import type { Topology } from "../../topology/graph.ts";
import { holdsAddress } from "../../topology/match.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import { ProbeSession } from "../../topology/probe-session.ts";
import { machinesUnder } from "../machines.ts";

const WEB_PORTS = [80, 443];
const MAX_NAMED = 10;

/** Says who loses the port. */
export async function dangersOfRestricting(
  topology: Topology,
  port: number,
  machines: Node[],
  sourcesOf: (machine: Node) => string[],
): Promise<string[]> {
  const families = machines.flatMap(sourcesOf).map(familyOf);
  const shut = [4, 6].filter((family) => !families.includes(family));
  const isRestricted = (host: string) => topology.machinesAt(host).some((each) => machines.includes(each));
  const own = topology.connections.filter(
    ({ endpoint }) => endpoint.port === port && isRestricted(endpoint.host),
  );
  return [
    `Everyone else loses access to TCP port ${port}, and so do you, unless you connect from one of these addresses.` +
      shut.map((family) => ` It is closed over IPv${family}, since none of them is of that family.`).join(""),
    ...own.map(
      ({ name }) =>
        `Stackhand reaches "${name}" on this port, and loses that connection unless it runs at one of these addresses.`,
    ),
    ...dangersToVisitors(topology, port, machines),
    ...(await dangersToClients(topology, port, machines, sourcesOf)),
  ];
}

function dangersToVisitors(topology: Topology, port: number, machines: Node[]): string[] {
  const hosted = machines.flatMap((machine) => topology.dependents(machine));
  const domains = hosted
    .filter((node) => topology.servesDomains(node))
    .filter(({ resource }) => WEB_PORTS.includes(port) || resource.wiring?.entrance?.port === port)
    .flatMap(({ resource }) => resource.domains);
  const platforms = hosted.flatMap(({ resource }) => resource.wiring?.adminInterface ?? []);
  return [
    ...(domains.length > 0
      ? [
          `Other visitors cannot reach ${listSome([...new Set(domains)].sort(), MAX_NAMED)} on this port, and nor can a CDN or a certificate authority, so renewals can fail.`,
        ]
      : []),
    ...platforms
      .filter(({ ports }) => ports[0] === port)
      .map(
        ({ name }) => `A Git host's webhooks no longer reach ${name} on this port, so a push may not deploy.`,
      ),
  ];
}

/** The applications and routes on other machines that connect to the port at a public address. */
async function dangersToClients(
  topology: Topology,
  port: number,
  machines: Node[],
  sourcesOf: (machine: Node) => string[],
): Promise<string[]> {
  const session = new ProbeSession(topology);
  const dangers = topology.nodes.filter(hasRole("application", "route")).map(async (node) => {
    const { wiring } = hasRole("route")(node) ? node.resource : await session.settingsOf(node);
    const hosts = [...(wiring?.dials ?? []), ...(wiring?.upstreams ?? [])]
      .map(splitEndpoint)
      .filter((each) => each.port === port && (isPublic(each.host) || !familyOf(each.host)));
    const homes = machinesUnder(topology, node);
    const from = homes
      .flatMap(({ resource }) => resource.addresses)
      .filter((each) => familyOf(each) === 4 && isPublic(each));
    const isLetIn = (machine: Node) =>
      homes.includes(machine) ||
      from.some((ip) => sourcesOf(machine).some((source) => holdsAddress(source, ip)));
    const lost = hosts
      .flatMap(({ host }) => topology.machinesAt(host))
      .find((each) => machines.includes(each) && !isLetIn(each));
    return lost
      ? `${node.resource.name} connects to port ${port} of ${lost.resource.name}, and is cut off unless you add ${from[0] ?? "its address"} to "allow".`
      : [];
  });
  return (await Promise.all(dangers)).flat();
}
