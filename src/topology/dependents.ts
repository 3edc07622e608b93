import { groupBy } from "../core/collections.ts";
import { counted } from "../core/counted.ts";
import type { Unchecked } from "../core/result.ts";
import type { Inspection, Part } from "../provider-api/role.ts";
import { containersOf, readWiringAround } from "./containers/needs.ts";
import type { Topology } from "./graph.ts";
import { hasRole, listSome, type Node } from "./node.ts";
import { ProbeSession } from "./probe-session.ts";

const NOUNS: [Part, string][] = [
  ["server", "server"],
  ["load_balancer", "load balancer"],
  ["tunnel", "tunnel"],
  ["application", "application"],
  ["database", "database"],
  ["route", "route"],
  ["container", "container"],
];

const MAX_NAMES = 30;

export interface Clients {
  clients: Node[];
  /** The applications whose settings could not be read. */
  unread: { node: Node; cause: string }[];
}

/** The applications that use a database, found by reading each application's variables. */
export function clientsOf(probeSession: ProbeSession, database: Node): Promise<Clients> {
  return clientsAmong(probeSession, probeSession.topology.nodes, [database]);
}

async function clientsAmong(probeSession: ProbeSession, nodes: Node[], needed: Node[]): Promise<Clients> {
  const databases = needed.filter(hasRole("database"));
  const applications = databases.length > 0 ? nodes.filter(hasRole("application")) : [];
  const used = await Promise.all(applications.map((application) => probeSession.databasesOf(application)));
  const settings = await Promise.all(applications.map((application) => probeSession.settingsOf(application)));
  return {
    clients: applications.filter((_, index) => used[index]?.some((each) => databases.includes(each))),
    unread: applications.flatMap((node, index) => {
      const { wiring, unknown, unchecked = [] }: Inspection = settings[index] ?? {};
      const cause = unknown ?? unchecked[0];
      return cause === undefined || wiring?.dials?.length ? [] : [{ node, cause }];
    }),
  };
}

export function describeUnread({ resource }: Node, unread: Clients["unread"]): Unchecked[] {
  return [...groupBy(unread, ({ node }) => [node.connection.name])].map(([source, some]) => ({
    source,
    message:
      `The settings of ${counted(some.length, "application")} were not read, so any of them may use ${resource.name}: ` +
      `${listSome(some.map(({ node }) => node.resource.name))}. ${some[0]?.cause}`,
  }));
}

export interface Dependents extends Pick<Clients, "unread"> {
  node: Node;
  /** The node's direct and indirect dependents. */
  dependents: Node[];
  unchecked: Unchecked[];
}

export async function dependentsOf(topology: Topology, nodes: Node[]): Promise<Dependents[]> {
  const probeSession = new ProbeSession(topology);
  const { containers } = topology;
  await readWiringAround(topology, nodes);
  return Promise.all(
    nodes.map(async (node) => {
      const own = containersOf(topology, node);
      const [owner] = own.flatMap((container) => containers.ownerOf(container) ?? []);
      const { clients, unread } = await clientsOf(probeSession, owner ?? node);
      const all = [...clients, ...[node, ...clients].flatMap((each) => topology.dependents(each))];
      // A database needs its platform's server, but not the container of that server's proxy.
      const isOnlyProxy = owner !== node && owner?.role?.part === "proxy";
      const isAffected = (each: Node) =>
        hasRole("container")(each)
          ? containers.isRunning(each) && containers.isStandalone(each) && !own.includes(each)
          : !(isOnlyProxy && hasRole("database")(each));
      return {
        node,
        dependents: [...new Set(all)].filter(isAffected),
        unread,
        unchecked: describeUnread(node, unread),
      };
    }),
  );
}

/** The names of what depends on a machine, by noun, with the applications elsewhere that use its databases. */
export async function summarizeDependents(probeSession: ProbeSession, machine: Node) {
  const { topology } = probeSession;
  const { containers } = topology;
  const own = new Set(topology.dependents(machine));
  const others = topology.nodes.filter((each) => !own.has(each));
  const { clients, unread } = await clientsAmong(probeSession, others, [...own]);
  const affected = [...own].filter(
    (each) => !hasRole("container")(each) || (containers.isRunning(each) && containers.isStandalone(each)),
  );
  const groups = [
    ...groupDependents(topology, machine, affected).map(({ noun, names }) => ({
      key: `${noun.replace(" ", "_")}s`,
      names,
    })),
    { key: "database_clients_elsewhere", names: clients.map(({ resource }) => resource.name) },
  ].filter(({ names }) => names.length > 0);
  const entries = groups.map(({ key, names }) => [key, listSome(names.toSorted(), MAX_NAMES)]);
  return { names: entries.length > 0 ? Object.fromEntries(entries) : undefined, unread };
}

function groupDependents(topology: Topology, node: Node, dependents: Node[]) {
  const labelled = containersOf(topology, node).filter((container) => topology.servesDomains(container));
  const namesOf = (part: Part) => dependents.filter(hasRole(part)).map((each) => each.resource.name);
  const domains = [...labelled, ...dependents]
    .filter(hasRole("record", "route", "application", "container"))
    .flatMap((each) => each.resource.domains);
  return [
    ...NOUNS.map(([part, noun]) => ({ noun, names: namesOf(part) })),
    { noun: "domain", names: [...new Set(domains)] },
  ];
}

export function describeDependents(topology: Topology, node: Node, dependents: Node[]): string | undefined {
  const { resource } = node;
  const phrases = groupDependents(topology, node, dependents)
    .filter(({ names }) => names.length > 0)
    .map(({ noun, names }) => `${counted(names.length, noun)} (${listSome(names.toSorted())})`);
  return phrases.length > 0 ? `These depend on ${resource.name}: ${phrases.join(", ")}.` : undefined;
}
