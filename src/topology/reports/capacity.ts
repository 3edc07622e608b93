import { listSome } from "../../core/collections.ts";
import { mapConcurrently } from "../../core/concurrently.ts";
import { counted } from "../../core/counted.ts";
import { type JsonObject, type NextCall, toTable, type Unchecked } from "../../core/result.ts";
import { type Consumer, MEASURES } from "../../provider-api/report-hooks.ts";
import type { Topology } from "../graph.ts";
import { machinesIn } from "../machines.ts";
import { type MachineLoad, readLoad } from "./machine-load.ts";
import type { Report } from "./report.ts";

/** A server takes one request, and a container host one for each running container. */
const MAX_MACHINES = 100;
const MACHINES_AT_ONCE = 16;
/** For each of disk, memory and CPU. */
const LARGEST = 3;
/** A container that uses less of a core is idle, and no large user. */
const MIN_CORES = 0.01;
const MIN_RECLAIMABLE_BYTES = 100e6;
const [GB, GIB, MIB] = [1e9, 2 ** 30, 2 ** 20];

const MACHINE_COLUMNS = [
  "machine",
  "ref",
  "state",
  "disk_gb",
  "disk_used_gb",
  "reclaimable_gb",
  "memory_gib",
  "memory_used_gib",
  "cores",
  "cpu_percent",
  "lower_bounds",
  "cpu_peak_7d_percent",
  "type",
];
const CONSUMER_COLUMNS = ["machine", "application", "type", "name", "disk_gb", "memory_mib", "cpu_percent"];

export async function capacity(topology: Topology, loadAll: () => Promise<Topology>): Promise<Report> {
  // Other connections may know the same machines, and the applications that containers belong to.
  const whole = await loadAll();
  const asked = topology.connections.map(({ name }) => name);
  const machines = machinesIn(whole).filter(({ nodes, appliances }) =>
    [...nodes.map(({ connection }) => connection), ...appliances].some(({ name }) => asked.includes(name)),
  );
  const loads = await mapConcurrently(machines.slice(0, MAX_MACHINES), MACHINES_AT_ONCE, readLoad);
  loads.sort((one, other) => urgencyOf(other) - urgencyOf(one));
  const full = loads.filter(({ nearlyFull }) => nearlyFull.length > 0);
  const skipped = machines.slice(MAX_MACHINES).map(({ name }) => ({
    source: name,
    message: `One report reads at most ${MAX_MACHINES} machines. Ask for one connection at a time.`,
  }));
  const named = full.map((load) => `${load.machine.name} (${describeShortage(load)})`);
  const verdict =
    full.length > 0 ? `Nearly full: ${listSome(named, 5)}.` : "None is known to be nearly full.";
  const next = new Map(full.flatMap(callsFor).map((call) => [JSON.stringify(call), call]));
  return {
    message: `${counted(loads.length, "machine")}. ${verdict} null is unknown.`,
    data: {
      machines: toTable(loads.map(machineRow), MACHINE_COLUMNS),
      largest: toTable(
        loads.flatMap((load) => consumerRows(whole, load)),
        CONSUMER_COLUMNS,
      ),
    },
    unchecked: [...loads.flatMap((load) => [...load.unchecked, ...gapsOf(load)]), ...skipped],
    next: next.size > 0 ? [...next.values()] : undefined,
  };
}

function urgencyOf(load: MachineLoad): number {
  return (
    Math.sign(load.nearlyFull.length) + Math.max(...MEASURES.map((measure) => load[measure].share ?? -1))
  );
}

function inUnit(value: number | undefined, unit: number): number | undefined {
  if (value === undefined) return undefined;
  return value / unit >= 100
    ? Math.round(value / unit)
    : Number((value / unit).toPrecision(value < unit ? 2 : 3));
}

function percentOf(share: number | undefined): number | undefined {
  return share === undefined ? undefined : Math.round(share * 100);
}

function describeShortage(load: MachineLoad): string {
  return load.nearlyFull.map((measure) => `${measure} ${percentOf(load[measure].share)}%`).join(", ");
}

function isOff({ machine }: MachineLoad): boolean {
  return machine.nodes[0]?.resource.status === "off";
}

function stateOf(load: MachineLoad): string {
  if (load.nearlyFull.length > 0) return "nearly_full";
  if (isOff(load)) return "off";
  const isMeasured = [load.disk, load.memory].every(
    ({ share, isLowerBound }) => share !== undefined && !isLowerBound,
  );
  return isMeasured ? "ok" : "unknown";
}

function machineRow(load: MachineLoad): JsonObject {
  const { machine, disk, memory, cpu, reclaimable } = load;
  return {
    machine: machine.name,
    ref: machine.nodes[0]?.ref,
    state: stateOf(load),
    disk_gb: inUnit(disk.total, GB),
    disk_used_gb: inUnit(disk.used, GB),
    reclaimable_gb: inUnit(reclaimable?.bytes, GB),
    memory_gib: inUnit(memory.total, GIB),
    memory_used_gib: inUnit(memory.used, GIB),
    cores: cpu.total,
    cpu_percent: percentOf(cpu.share),
    cpu_peak_7d_percent:
      load.peakCpu === undefined || !cpu.total ? undefined : percentOf(load.peakCpu / cpu.total),
    type: load.type,
    lower_bounds: MEASURES.filter((measure) => load[measure].isLowerBound),
  };
}

function consumerRows(topology: Topology, { machine, consumers = [], cpu }: MachineLoad): JsonObject[] {
  const largest = MEASURES.flatMap((measure) =>
    consumers
      .filter((each) => (each[measure] ?? 0) > MIN_CORES)
      .sort((one, other) => (other[measure] ?? 0) - (one[measure] ?? 0))
      .slice(0, LARGEST),
  );
  return [...new Set(largest)].map((each) => ({
    machine: machine.name,
    application: applicationsOf(topology, each),
    type: each.type,
    name: each.name,
    disk_gb: inUnit(each.disk, GB),
    memory_mib: inUnit(each.memory, MIB),
    cpu_percent: each.cpu === undefined || !cpu.total ? undefined : inUnit(each.cpu / cpu.total, 0.01),
  }));
}

/** A container belongs to a platform's resource or to its compose project, or else stands for itself. */
function applicationsOf(topology: Topology, { containers }: Consumer): string | undefined {
  const names = containers.flatMap((ref) => {
    const node = topology.get(ref);
    const owner = node && topology.containers.ownerOf(node);
    if (owner) return owner.role?.part === "proxy" ? "proxy" : owner.resource.name;
    return node ? (topology.needs(node, "container_group")[0] ?? node).resource.name : [];
  });
  return listSome([...new Set(names)]) || undefined;
}

function gapsOf(load: MachineLoad): Unchecked[] {
  const { machine, consumers } = load;
  const missing = MEASURES.filter((measure) => load[measure].used === undefined);
  const isPartial = [load.disk, load.memory].some(
    ({ used, isLowerBound }) => used === undefined || isLowerBound,
  );
  if (isOff(load) || (consumers && !isPartial)) return [];
  const subject =
    missing.length > 0 ? `The use of ${missing.join(", ")} and the largest users` : "The largest users";
  const message = consumers
    ? "Only what containers, images and volumes use is counted, without logs and the system. For the whole machine, its Docker connection needs a socket on it, or an ssh:// url that may run commands."
    : `${subject} are unknown. They need a Docker connection to the machine, over ssh://, which a person can add with: stackhand init`;
  return [{ source: machine.name, message }];
}

function callsFor({ nearlyFull, reclaimable, resize }: MachineLoad): NextCall[] {
  const mayHelp = reclaimable && nearlyFull.includes("disk") && reclaimable.bytes >= MIN_RECLAIMABLE_BYTES;
  return [...(mayHelp ? [reclaimable.cleanup] : []), ...(resize ? [resize] : [])];
}
