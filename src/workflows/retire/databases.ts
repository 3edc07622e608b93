import { toProblem } from "../../core/problem.ts";
import type { UsedDatabase } from "../../provider-api/retirement.ts";
import { containersOf } from "../../topology/containers/needs.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";

/** Keeps a database that its platform would delete, if something outside that platform uses it or might. */
export async function checkOutsideUsers(
  topology: Topology,
  application: Node,
  database: UsedDatabase,
): Promise<UsedDatabase> {
  if ("staysBecause" in database) return database;
  const { id, name } = database;
  const node = topology.listeningAt(id).find(hasRole("database"));
  const gaps = describeGaps(topology, "application", "container", "route");
  const staysBecause = gaps
    ? `its other users cannot be checked: ${gaps}`
    : node && (await describeUsers(topology, application, node));
  return staysBecause ? { id, name, staysBecause } : database;
}

/** Says which connections' lists of these parts are missing. */
export function describeGaps(
  topology: Topology,
  ...parts: Parameters<Topology["gapsIn"]>
): string | undefined {
  const names = new Set(topology.gapsIn(...parts).map(({ connection }) => `"${connection.name}"`));
  return names.size > 0 ? `${listSome([...names])} could not be read` : undefined;
}

async function describeUsers(topology: Topology, application: Node, database: Node) {
  const users = topology.neededBy(database, "route");
  for (const node of neighboursOf(topology, application, database)) {
    const { kind, connection, resource } = node;
    if (!kind.variables) continue;
    try {
      if (kind.operations.variables) connection.require(kind.operations.variables);
      const variables = await kind.variables(connection.context(), resource.id);
      if (variables.some(({ value }) => value?.includes(database.resource.id))) users.push(node);
    } catch (error) {
      return `the variables of ${node.ref} could not be read (${toProblem(error).reason})`;
    }
  }
  return users.length > 0 ? `it is also used by ${listSome(users.map(({ ref }) => ref))}` : undefined;
}

/** What else can reach a database that publishes no port: the containers on its host, and other teams' applications. */
function neighboursOf(topology: Topology, application: Node, database: Node): Node[] {
  const { containers } = topology;
  const engines = new Set([
    ...containersOf(topology, database).map(({ connection }) => connection),
    ...topology.needs(database, "proxy").flatMap((server) => containers.enginesOf(server)),
  ]);
  const isOfOtherTeam = ({ connection }: Node) =>
    connection !== application.connection && connection.apiId === application.connection.apiId;
  return [
    ...[...engines]
      .flatMap((engine) => containers.on(engine))
      .filter((each) => containers.isStandalone(each)),
    ...topology.nodes.filter(
      (node) => node !== application && hasRole("application")(node) && isOfOtherTeam(node),
    ),
  ];
}
