import { groupBy } from "../../core/collections.ts";
import { counted } from "../../core/counted.ts";
import { toTable } from "../../core/result.ts";
import type { Topology } from "../graph.ts";
import { faultsOf, type Node } from "../node.ts";
import { readBill, totalsOf } from "./bill.ts";
import type { Report } from "./report.ts";

const MAX_FAULTS = 10;

export async function overview(topology: Topology): Promise<Report> {
  const { charges, unpriced, unchecked } = await readBill(topology);
  const faults = topology.nodes.flatMap((node) =>
    faultsOf(node).map(({ evidence }) => ({ ref: node.ref, evidence })),
  );
  const holdings = [...groupBy(topology.nodes, ({ connection }) => [connection.name])].flatMap(
    ([connection, nodes]) =>
      [...groupBy(nodes, ({ resource }) => [resource.kind])].map(([kind, same]) => ({
        connection,
        kind,
        count: same.length,
        states: statesOf(same),
      })),
  );
  const cut = faults.length > MAX_FAULTS ? `, of which ${MAX_FAULTS} are listed` : "";
  return {
    message: `${counted(topology.nodes.length, "resource")}. Their listed states show ${counted(faults.length, "fault")}${cut}; diagnose checks more.`,
    data: {
      holdings: toTable(holdings, ["connection", "kind", "count", "states"]),
      domains: topology.servedDomains().length,
      monthly_cost: charges.length > 0 ? toTable(totalsOf(charges)) : undefined,
      unpriced: unpriced.length || undefined,
      faults: toTable(faults.slice(0, MAX_FAULTS), ["ref", "evidence"]),
    },
    unchecked,
    next: [{ tool: "diagnose", args: {} }],
  };
}

function statesOf(nodes: Node[]): string | undefined {
  const groups = [...groupBy(nodes, ({ resource }) => [resource.status ?? []].flat())];
  return groups.map(([status, same]) => `${same.length} ${status}`).join(", ") || undefined;
}
