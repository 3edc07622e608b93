import { dynamicCall, writeCall } from "../../provider-api/call.ts";
import { RESTORABLE_ENGINES } from "../../provider-kit/backups.ts";
import type { Topology } from "../graph.ts";
import { hasRole, type Node } from "../node.ts";

/** A test of a database's backup, from the journal. */
export interface Drill {
  change: string;
  /** In milliseconds since the epoch. */
  at: number;
  hasPassed: boolean;
}

/** Newest first. */
export type DrillsOf = (ref: string) => Promise<Drill[]>;

const WORST_FIRST = ["failed", "never", "proven"];

/** When the backup of each database among `nodes` was last proven to restore. */
export async function describeDrills(nodes: Node[], loadAll: () => Promise<Topology>, drillsOf: DrillsOf) {
  const databases = nodes
    .filter(hasRole("database"))
    .filter(({ resource }) => RESTORABLE_ENGINES.some((engine) => engine === resource.details.engine));
  if (databases.length === 0) return [];
  const topology = await loadAll();
  const rows = await Promise.all(
    databases.map(async (node) => rowsOf(topology, node, await drillsOf(node.ref))),
  );
  return WORST_FIRST.flatMap((state) => rows.flat().filter((row) => row.state === state));
}

function rowsOf(topology: Topology, { ref, resource }: Node, drills: Drill[]) {
  const [last] = drills;
  // Coolify lists no backups of Redis, so only a drill shows that it has any, and only the caller knows their files.
  const isListed = resource.details.engine !== "redis";
  if (!last && !isListed) return [];
  const node = topology.get(ref);
  const hasContainer = node !== undefined && topology.containers.ownedBy(node).length > 0;
  const isDue = isListed && !last?.hasPassed;
  const outcome = last?.hasPassed ? "proven" : "failed";
  const passed = drills.find(({ hasPassed }) => hasPassed);
  return [
    {
      state: last ? outcome : "never",
      ref,
      name: resource.name,
      last_proven: passed && `${new Date(passed.at).toISOString().slice(0, 16)}Z`,
      change: last?.change,
      detail:
        isDue && !hasContainer
          ? "A drill needs it running, and a Docker connection to its server."
          : undefined,
      fix:
        isDue && hasContainer ? writeCall(dynamicCall("stack.verify_backup", { database: ref })) : undefined,
    },
  ];
}
