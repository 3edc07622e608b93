import { listSome } from "../../core/collections.ts";
import { counted } from "../../core/counted.ts";
import { toTable, type Unchecked } from "../../core/result.ts";
import type { BackupState } from "../../provider-api/report-hooks.ts";
import { describeNewest } from "../../provider-kit/backups.ts";
import type { Topology } from "../graph.ts";
import { machineOf, machinesIn } from "../machines.ts";
import { hasRole, type Node, type NodeConnection, withConnection } from "../node.ts";
import { type DrillsOf, describeDrills } from "./drills.ts";
import { failureOf, type Report, reportHooksOf } from "./report.ts";
import { listDataWithoutBackup } from "./volumes.ts";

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
  const readState = async (node: Node): Promise<BackupState | undefined> => {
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
  const states = new Map<string, Promise<BackupState | undefined>>();
  const stateOf = (node: Node) => {
    const state =
      states.get(node.ref) ??
      readState(node).catch((error) => void unchecked.push(failureOf(node.ref, error)));
    states.set(node.ref, state);
    return state;
  };
  const rowOf = async (node: Node) => {
    const found = await stateOf(node);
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
  const covered = listCovered(topology, all);
  const offMachine = new Set(covered.filter((row) => row.off_machine).map(({ ref }) => ref));
  const onMachine = new Map(
    covered.filter(({ ref }) => !offMachine.has(ref)).map(({ ref, name }) => [ref, name]),
  );

  // Other connections know whose a container is, and may back up its machine.
  const hosts = topology.nodes.filter(hasRole("container_host"));
  const whole = hosts.length > 0 ? await loadAll() : topology;
  const byHost = hosts.map((host) =>
    listDataWithoutBackup(whole, whole.get(host.ref) ?? host, stateOf, unchecked),
  );
  const volumes = (await Promise.all(byHost)).flat();
  return {
    message: [
      `${good} with a current backup, ${rows.length} without.`,
      onMachine.size > 0 &&
        `Kept only on the machine that they protect: the backups of ${listSome([...onMachine.values()], 8)}.`,
      volumes.length > 0 &&
        "Nothing is known to back up the Docker data in no_own_backup, except a machine_backup of the whole disk.",
      tested,
    ]
      .filter(Boolean)
      .join(" "),
    data: {
      findings: toTable(rows, ["state", "ref", "name", "detail", "fix"]),
      covered: covered.length > 0 ? toTable(covered) : undefined,
      no_own_backup: volumes.length > 0 ? toTable(volumes) : undefined,
      drills: drills.length > 0 ? toTable(drills) : undefined,
    },
    unchecked,
  };
}

/** One row for each schedule that has a backup. */
function listCovered(topology: Topology, states: (BackupState & { node: Node })[]) {
  const machines = machinesIn(topology);
  return states.flatMap(({ node, schedules = [] }) =>
    schedules
      .filter(({ times }) => times.length > 0)
      .map((each) => ({
        ref: node.ref,
        name: node.resource.name,
        machine: hasRole("application", "database")(node)
          ? machineOf(topology, machines, node)?.name
          : undefined,
        newest: describeNewest([each]),
        schedule: each.frequency,
        retention: each.retention,
        kept: each.kept,
        off_machine: each.isOffMachine,
      })),
  );
}
