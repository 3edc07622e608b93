import pLimit from "p-limit";
import { hasReason } from "../../core/problem.ts";
import type { Variable } from "../../provider-api/resource.ts";
import type { Replacer, Rewrite } from "../../provider-api/rewrite.ts";
import type { Topology } from "../../topology/graph.ts";
import { hasRole, listSome, type Node } from "../../topology/node.ts";

const READS_AT_ONCE = 8;
const RUNS = /^(running|degraded)/;
const PREVIEW_LABEL = "coolify.pullRequestId";

/** A resource whose variables change. */
export interface Holder extends Rewrite {
  node: Node;
  isRunning: boolean;
}

export interface Holders {
  holders: Holder[];
  /** What has the password and cannot be given the new one, as in `wiki (DB_PASSWORD)`. */
  stuck: string[];
  /** The running previews that have the password. */
  previews: string[];
  /** What could not be read, and so may have the password. */
  unread: string[];
}

function changedIn(variables: Variable[], replacer: Replacer): [name: string, text: string][] {
  const replace = replacer(variables.flatMap(({ value }) => value ?? []));
  return variables.flatMap(({ name, value = "" }): [string, string][] => {
    const text = replace(name, value);
    return text === value ? [] : [[name, text]];
  });
}

async function rewriteOf({ kind, connection, resource: { id } }: Node, replacer: Replacer): Promise<Rewrite> {
  connection.require(kind.operations.variables ?? kind.operations.read);
  if (kind.env?.rewrite) return kind.env.rewrite(connection.context(), id, replacer);
  const variables = (await kind.variables?.(connection.context(), id)) ?? [];
  const changed = changedIn(variables, replacer);
  const edit = { set: Object.fromEntries(changed), unset: [], preview: false };
  const calls = (changed.length > 0 && kind.env?.edit(id, edit)) || [];
  return {
    calls,
    shared: [],
    needsActivation: calls.length > 0,
    fixed: kind.env ? [] : changed.map(([name]) => name),
    hidden: variables.filter(({ value }) => value === undefined).map(({ name }) => name),
  };
}

/** Its containers know better than its platform, whose status lags. */
function isRunning({ containers }: Topology, node: Node): boolean {
  const owned = containers.ownedBy(node);
  if (owned.length > 0) return owned.some((container) => containers.isRunning(container));
  return RUNS.test(node.resource.status ?? "");
}

/** Reads the variables of all resources and containers but databases. One that has the same password has it as its own. */
async function readAll(topology: Topology, replacer: Replacer) {
  const isDatabase = (node: Node) => hasRole("database")(topology.containers.ownerOf(node) ?? node);
  const nodes = topology.nodes.filter((node) => node.kind.variables && !isDatabase(node));
  const read: Holder[] = [];
  const denied: string[] = [];
  const readOne = async (node: Node) => {
    try {
      read.push({ ...(await rewriteOf(node, replacer)), node, isRunning: isRunning(topology, node) });
    } catch (error) {
      if (hasReason(error, "capability", "permission_denied")) denied.push(node.resource.name);
      else if (!hasReason(error, "not_found")) throw error;
    }
  };
  const limit = pLimit(READS_AT_ONCE);
  await Promise.all(nodes.map((node) => limit(readOne, node)));
  return {
    read: read.toSorted((one, other) => one.node.ref.localeCompare(other.node.ref)),
    denied: denied.sort(),
  };
}

function describe({ resource, connection }: Node, names: string[]): string[] {
  return names.length > 0 ? [`${resource.name} on "${connection.name}" (${listSome(names)})`] : [];
}

function isPreview({ resource }: Node): boolean {
  return (resource.labels?.[PREVIEW_LABEL] ?? "0") !== "0";
}

/** Finds what holds a database's password. The containers show what a platform hides, or does not know of. */
export async function findHolders(topology: Topology, replacer: Replacer): Promise<Holders> {
  const { read, denied } = await readAll(topology, replacer);
  const containers = read.filter(({ node }) => hasRole("container")(node));
  const resources = read.filter((each) => !containers.includes(each));

  /** The variables of a container that a deployment of its owner does not put right. */
  function stuckIn({ node, fixed }: Holder): string[] {
    if (isPreview(node)) return [];
    const owner = resources.find((each) => each.node === topology.containers.ownerOf(node));
    if (!owner) return topology.containers.wiringOf(node).isReplaced ? [] : fixed;
    if (owner.fixed.length > 0) return [];
    return owner.needsActivation ? fixed.filter((name) => owner.hidden.includes(name)) : fixed;
  }

  const unseen = resources.filter(({ node }) => topology.containers.ownedBy(node).length === 0);
  const unlisted = topology
    .gapsIn("application", "database", "container")
    .map(({ connection }) => connection.name);
  return {
    holders: resources.filter(({ calls, shared }) => calls.length + shared.length > 0),
    stuck: [
      ...resources.flatMap(({ node, fixed }) => describe(node, fixed)),
      ...containers.flatMap((each) =>
        describe(topology.containers.ownerOf(each.node) ?? each.node, stuckIn(each)),
      ),
    ],
    previews: containers
      .filter(({ node, fixed }) => isPreview(node) && fixed.length > 0)
      .map(({ node }) => node.resource.name),
    unread: [
      ...[...new Set(unlisted)].map((name) => `all on "${name}"`),
      ...denied,
      ...unseen.flatMap(({ node, hidden }) => describe(node, hidden)),
    ],
  };
}
