import { counted } from "../../core/counted.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import type { BackupState } from "../../provider-api/report-hooks.ts";
import type { Topology } from "../graph.ts";
import { type Node, type NodeConnection, withConnection } from "../node.ts";
import { type DrillsOf, describeDrills } from "./drills.ts";
import { failureOf, type Report, reportHooksOf } from "./report.ts";

/** Coolify allows 200 requests a minute. */
const MAX_READ = 100;
const WORST_FIRST = ["failing", "stale", "none"];

export async function backups(
  topology: Topology,
  loadAll: () => Promise<Topology>,
  drillsOf: DrillsOf,
): Promise<Report> {
  const unchecked: Unchecked[] = [];
  const reads = new Map<NodeConnection, number>();
  const stateOf = async (node: Node): Promise<BackupState | undefined> => {
    const { connection, resource } = node;
    const source = reportHooksOf(node).backups;
    if (!source) return undefined;
    connection.require(source.operation);
    if (source.costly) reads.set(connection, (reads.get(connection) ?? 0) + 1);
    if (source.costly && (reads.get(connection) ?? 0) > MAX_READ) {
      return {
        state: "unknown",
        detail: `One report reads the schedules of at most ${MAX_READ} resources per connection.`,
      };
    }
    return source.read(connection.context(), resource);
  };
  const rowOf = async (node: Node) => {
    const found = await stateOf(node).catch((error) => void unchecked.push(failureOf(node.ref, error)));
    if (found?.state === "unknown") unchecked.push({ source: node.resource.name, message: found.detail });
    return found
      ? [
          {
            ...found,
            node,
            ref: node.ref,
            name: node.resource.name,
            fix: found.fix && withConnection(node, found.fix),
          },
        ]
      : [];
  };

  const all = (await Promise.all(topology.nodes.map(rowOf))).flat();
  const rows = WORST_FIRST.flatMap((state) => all.filter((row) => row.state === state));
  const good = all.filter(({ state }) => state === "ok").length;
  const backedUp = all.filter(({ state }) => state !== "none").map(({ node }) => node);
  const drills = await describeDrills(backedUp, loadAll, drillsOf).catch((error) => {
    unchecked.push(failureOf("drills", error));
    return [];
  });
  const proven = drills.filter(({ state }) => state === "proven").length;
  const tested =
    drills.length > 0
      ? `Of ${counted(drills.length, "database")}, ${proven} proven to restore; other backups are not tested.`
      : "Whether a backup restores is not tested.";
  return {
    message: `${good} with a current backup, ${rows.length} without. ${tested}`,
    data: {
      findings: toTable(rows, ["state", "ref", "name", "detail", "fix"]),
      drills: drills.length > 0 ? toTable(drills) : undefined,
    },
    unchecked,
  };
}
