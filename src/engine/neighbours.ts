import type { Unchecked } from "../core/result.ts";
import { clientsOf, describeUnread } from "../estate/dependents.ts";
import { Inquiry } from "../estate/inquiry.ts";
import { type Node, playing } from "../estate/node.ts";
import { surveyEstate } from "./estate.ts";
import type { Scope } from "./scope.ts";
import type { Target } from "./targets.ts";

/** The resource matters more than its neighbours elsewhere. */
const PATIENCE_MS = 3000;

export type Neighbour = {
  relation: string;
  ref: string;
  name?: string;
};

/** What a resource needs and is needed by, on any connection. */
export async function joinedNeighbours(
  scope: Scope,
  { link, kind, ref }: Target,
): Promise<{ neighbours: Neighbour[]; unchecked: Unchecked[] }> {
  if (!link.provider.roles?.[kind.kind]) return { neighbours: [], unchecked: [] };
  const { estate, unchecked } = await surveyEstate(scope, { patienceMs: PATIENCE_MS, around: [ref] });
  const node = estate.get(ref);
  if (!node) return { neighbours: [], unchecked };

  const inquiry = new Inquiry(estate);
  const databases = playing("application")(node) ? await inquiry.databasesOf(node) : [];
  const { clients, unread } = await clientsOf(inquiry, node);
  const as = (relation: string) => (other: Node) => ({ relation, ref: other.ref, name: other.resource.name });
  const neighbours = [
    ...[...estate.needs(node), ...databases].map(as("needs")),
    ...[...estate.neededBy(node), ...clients].map(as("needed_by")),
  ];
  return { neighbours, unchecked: [...unchecked, ...describeUnread(node, unread)] };
}
