import { counted } from "../../core/counted.ts";
import { type JsonObject, toTable } from "../../core/result.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";
import { type Charge, mostExpensiveFirst, readBill, totalsBy, totalsOf } from "./bill.ts";
import type { Report } from "./report.ts";

const MAX_LABELS = 15;
/** A longer bill shows only its most expensive items. */
const MAX_ITEMS = 50;
const MAX_TOP_RESOURCES = 5;

export async function cost(topology: Topology): Promise<Report> {
  const { charges, unpriced, unchecked, isPartial } = await readBill(topology);
  const table = (name: string, rows: ReturnType<typeof totalsBy>) =>
    toTable(rows.map(({ key, ...rest }): JsonObject => ({ [name]: key, ...rest })));
  const labels = totalsBy(charges, ({ node }) => labelsOf(topology, node));
  const shownLabels = labels.toSorted(mostExpensiveFirst).slice(0, MAX_LABELS);
  const items = charges
    .toSorted(mostExpensiveFirst)
    .slice(0, charges.length > MAX_ITEMS ? MAX_TOP_RESOURCES : undefined);
  return {
    message: [
      "Monthly list prices, excluding traffic overage.",
      items.length < charges.length
        ? `dearest has ${items.length} of ${charges.length} items.`
        : "dearest has every priced item.",
      isPartial && "The real total may be higher.",
      unpriced.length > 0 && `The total leaves out ${counted(unpriced.length, "unpriced item")}.`,
      labels.length > MAX_LABELS && `Showing the ${MAX_LABELS} most expensive of ${labels.length} labels.`,
    ]
      .filter(Boolean)
      .join(" "),
    data: {
      total: toTable(totalsOf(charges)),
      partial: isPartial || undefined,
      by_connection: table(
        "connection",
        totalsBy(charges, ({ node }) => [node.connection.name]),
      ),
      by_kind: table(
        "kind",
        totalsBy(charges, ({ node }) => [node.resource.kind]),
      ),
      by_label: table("label", shownLabels),
      dearest: toTable(items.map(rowOf)),
      unpriced: toTable(unpriced.map(({ node, why }) => ({ ref: node.ref, name: node.resource.name, why }))),
    },
    unchecked,
    next: [{ tool: "report", args: { topic: "unused" } }],
  };
}

function rowOf({ node, net, gross, currency }: Charge): JsonObject {
  return { ref: node.ref, name: node.resource.name, net, gross, currency };
}

/** An address or a volume without labels counts under those of its server. */
function labelsOf(topology: Topology, node: Node): string[] {
  const own = ({ resource }: Node) =>
    Object.entries(resource.labels ?? {}).map(([key, value]) => (value ? `${key}=${value}` : key));
  const [server, other] = topology.linked(node).filter(hasRole("server"));
  const labels = own(node).length === 0 && server && !other ? own(server) : own(node);
  return labels.length > 0 ? labels : ["(none)"];
}
