import { mapConcurrently } from "../../core/concurrently.ts";
import { hasReason, Problem } from "../../core/problem.ts";
import type { Replacer, Rewrite } from "../../provider-api/rewrite.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";
import type { Database } from "../databases/container.ts";

const READS_AT_ONCE = 8;
const RUNS = /^(running|degraded)/;
const PREVIEW_LABEL = "coolify.pullRequestId";

/** A resource or a container, with what it takes to give it the new password. */
export interface Holder extends Rewrite {
  node: Node;
  isRunning: boolean;
}

export interface Holders {
  /** The resources whose variables change. */
  holders: Holder[];
  /** What has the password and cannot be given the new one, as in `wiki on "box" (DB_PASSWORD)`. */
  stuck: string[];
  /** The containers of previews that have the password. */
  previews: string[];
  /** What could not be read, and so may have the password. */
  unread: string[];
}

async function rewriteOf({ kind, connection, resource: { id } }: Node, replacer: Replacer): Promise<Rewrite> {
  connection.require(kind.operations.variables ?? kind.operations.read);
  if (kind.env?.rewrite) return kind.env.rewrite(connection.context(), id, replacer);
  const variables = (await kind.variables?.(connection.context(), id)) ?? [];
  const replace = replacer(variables.flatMap(({ value }) => value ?? []));
  return {
    calls: [],
    shared: [],
    needsActivation: false,
    fixed: variables.filter(({ name, value = "" }) => replace(name, value) !== value).map(({ name }) => name),
    hidden: variables.filter(({ value }) => value === undefined).map(({ name }) => name),
  };
}

/** Its containers know better than its platform, whose status lags. */
function isRunning({ containers }: Topology, node: Node): boolean {
  const owned = containers.ownedBy(node);
  if (owned.length > 0) return owned.some((container) => containers.isRunning(container));
  return RUNS.test(node.resource.status ?? "");
}

async function readAll(topology: Topology, nodes: Node[], replacer: Replacer) {
  const denied: string[] = [];
  async function readOne(node: Node): Promise<Holder[]> {
    try {
      return [{ ...(await rewriteOf(node, replacer)), node, isRunning: isRunning(topology, node) }];
    } catch (error) {
      if (error instanceof Problem && error.reason === "invalid_arguments")
        throw new Problem(
          error.reason,
          `${node.resource.name} on "${node.connection.name}": ${error.message}`,
        );
      if (hasReason(error, "capability", "permission_denied")) denied.push(node.resource.name);
      else if (!hasReason(error, "not_found")) throw error;
      return [];
    }
  }
  const read = await mapConcurrently(nodes, READS_AT_ONCE, readOne);
  return { read: read.flat(), denied: denied.sort() };
}

function describe({ resource, connection }: Node, names: string[]): string[] {
  return names.length > 0 ? [`${resource.name} on "${connection.name}" (${listSome(names)})`] : [];
}

function isPreview({ resource }: Node): boolean {
  return (resource.labels?.[PREVIEW_LABEL] ?? "0") !== "0";
}

/** Identifies a shared variable across connections. */
export function sharedKey({ connection }: Node, name: string): string {
  return `${connection.apiId} ${name}`;
}

function sharedKeysOf({ node, shared }: Holder): string[] {
  return shared.map(({ name }) => sharedKey(node, name));
}

/** The resources that get a shared variable which is to change, but use it for another database. */
async function otherUsersOfShared(
  topology: Topology,
  resources: Holder[],
  { id }: Database,
  replacer: Replacer,
) {
  const changing = resources.flatMap(sharedKeysOf);
  if (changing.length === 0) return [];
  const others = resources.filter(({ shared }) => shared.length === 0).map(({ node }) => node);
  const { read } = await readAll(topology, others, () => replacer([id]));
  return read.flatMap(({ node, shared }) => {
    const names = shared.map(({ name }) => name).filter((name) => changing.includes(sharedKey(node, name)));
    return describe(
      node,
      names.map((name) => `${name}, for another database`),
    );
  });
}

/** Describes a container's variables that a deployment of its owner does not put right. */
function stuckIn({ containers }: Topology, resources: Holder[], { node, fixed }: Holder): string[] {
  if (isPreview(node)) return [];
  const owner = resources.find((each) => each.node === containers.ownerOf(node));
  if (!owner) return containers.wiringOf(node).isReplaced ? [] : describe(node, fixed);
  // The owner is named already.
  if (owner.fixed.length > 0) return [];
  return describe(
    owner.node,
    fixed.filter((name) => !owner.needsActivation || owner.hidden.includes(name)),
  );
}

/** What runs on its server reaches a database. With a published port, the rest of its platform is likely to as well. */
function mayReach({ resource, connection }: Node, { resource: database, handle }: Database): boolean {
  const server = database.links.find(({ relation }) => relation === "server");
  const isPublished = database.addresses.length > 0 && connection.name === handle.name;
  return isPublished || resource.links.some(({ id }) => id === server?.id);
}

/** Finds what holds a database's password. The containers show what a platform hides, or does not know of. */
export async function findHolders(
  topology: Topology,
  database: Database,
  replacer: Replacer,
): Promise<Holders> {
  // Another database with the same password has it as its own.
  const nodes = topology.nodes
    .filter((node) => node.kind.variables && !hasRole("database")(topology.containers.ownerOf(node) ?? node))
    .toSorted((one, other) => one.resource.name.localeCompare(other.resource.name));
  const { read, denied } = await readAll(topology, nodes, replacer);
  const containers = read.filter(({ node }) => hasRole("container")(node));
  const resources = read.filter((each) => !containers.includes(each));

  const stuck = [
    ...resources.flatMap(({ node, fixed }) => describe(node, fixed)),
    ...containers.flatMap((container) => stuckIn(topology, resources, container)),
    ...(await otherUsersOfShared(topology, resources, database, replacer)),
  ];
  const unread = [
    ...topology.gapsIn("application", "container").map(({ connection }) => `all on "${connection.name}"`),
    ...denied,
    ...resources
      .filter(({ node }) => topology.containers.ownedBy(node).length === 0 && mayReach(node, database))
      .flatMap(({ node, hidden }) => describe(node, hidden)),
  ];
  return {
    holders: resources.filter(({ calls, shared }) => calls.length + shared.length > 0),
    stuck: [...new Set(stuck)],
    previews: containers
      .filter(({ node, fixed }) => isPreview(node) && fixed.length > 0)
      .map(({ node }) => node.resource.name),
    unread: [...new Set(unread)],
  };
}
