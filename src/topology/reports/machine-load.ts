import type { NextCall, Unchecked } from "../../core/result.ts";
import { type Capacity, type Consumer, MEASURES, type Measure } from "../../provider-api/report-hooks.ts";
import type { Machine } from "../machines.ts";
import { type NodeConnection, withConnection } from "../node.ts";
import { failureOf, reportHooksOf } from "./report.ts";

/** From this share on, a machine is nearly full. */
const NEARLY_FULL: Record<Measure, number> = { disk: 0.85, memory: 0.9, cpu: 0.9 };

export interface Figure {
  total?: number;
  used?: number;
  /** `used` only counts what the containers use. */
  isLowerBound: boolean;
  share?: number;
}

/** All that the connections know of one machine's size and load. */
export interface MachineLoad extends Record<Measure, Figure> {
  machine: Machine;
  type?: string;
  peakCpu?: number;
  nearlyFull: Measure[];
  /** Undefined if no connection can see what runs on the machine. */
  consumers?: Consumer[];
  reclaimable?: Capacity["reclaimable"];
  resize?: NextCall;
  unchecked: Unchecked[];
}

export async function readLoad(machine: Machine): Promise<MachineLoad> {
  const unchecked: Unchecked[] = [];
  const ask = async (
    connection: NodeConnection,
    read: () => Promise<Capacity> | undefined,
  ): Promise<Capacity> => {
    try {
      const { reclaimable, unknown = [], ...capacity } = (await read()) ?? {};
      unchecked.push(...unknown.map((message) => ({ source: machine.name, message })));
      const cleanup = reclaimable && withConnection({ connection }, reclaimable.cleanup);
      return { ...capacity, reclaimable: cleanup && { ...reclaimable, cleanup } };
    } catch (error) {
      unchecked.push(failureOf(machine.name, error));
      return {};
    }
  };
  const answers = await Promise.all([
    ...machine.nodes.map((node) =>
      ask(node.connection, () => reportHooksOf(node).capacity?.(node.connection.context(), node.resource)),
    ),
    ...machine.appliances.map((connection) =>
      ask(connection, () => {
        const { capacity } = connection.provider;
        if (capacity) connection.require(capacity.operation);
        return capacity?.read(connection.context());
      }),
    ),
  ]);

  const figures = {
    disk: figureOf(answers, "disk"),
    memory: figureOf(answers, "memory"),
    cpu: figureOf(answers, "cpu"),
  };
  // One second of the containers' CPU use says little about the machine.
  const isNearlyFull = (measure: Measure) =>
    (figures[measure].share ?? 0) >= NEARLY_FULL[measure] && !(measure === "cpu" && figures.cpu.isLowerBound);
  const nearlyFull = MEASURES.filter(isNearlyFull);
  const resizable = nearlyFull.length > 0 ? answers.find((each) => each.resize) : undefined;
  return {
    machine,
    ...figures,
    type: answers.find((each) => each.type)?.type,
    peakCpu: answers.find((each) => each.peakCpu !== undefined)?.peakCpu,
    nearlyFull,
    consumers: answers.find((each) => each.consumers)?.consumers,
    reclaimable: answers.find((each) => each.reclaimable)?.reclaimable,
    // The figures stand without the suggestion.
    resize: await resizable?.resize?.(nearlyFull).catch(() => undefined),
    unchecked,
  };
}

/** Prefers a provider that measures the whole machine. Otherwise one's size is combined with another's lower bound. */
function figureOf(answers: Capacity[], measure: Measure): Figure {
  const known = answers.flatMap((answer) => answer[measure] ?? []);
  const measured = known.find(({ used }) => used !== undefined);
  const total = measured?.total ?? known.find((each) => each.total !== undefined)?.total;
  const used = measured?.used ?? known.find((each) => each.atLeast !== undefined)?.atLeast;
  const share = total && used !== undefined ? Math.min(1, used / total) : undefined;
  return { total, used, share, isLowerBound: !measured && used !== undefined };
}
