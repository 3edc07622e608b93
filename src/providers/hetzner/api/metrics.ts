import * as z from "zod";
import { type JsonObject, toTable } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { dynamicRoute, fetchMember } from "./requests.ts";

const DEFAULT_SPAN_MS = 60 * 60_000;
const SERIES_POINTS = 12;

export const METRIC_TYPES: Record<string, string[]> = {
  server: ["cpu", "disk", "network"],
  load_balancer: ["open_connections", "connections_per_second", "requests_per_second", "bandwidth"],
};

const metrics = z.object({
  start: z.string(),
  end: z.string(),
  time_series: z.record(z.string(), z.object({ values: z.array(z.tuple([z.number(), z.string()])) })),
});

function readSeries(context: Context, kind: string, id: string, type: string[] | undefined, since?: Date) {
  const now = Date.now();
  const span = {
    start: new Date(since ?? now - DEFAULT_SPAN_MS).toISOString(),
    end: new Date(now).toISOString(),
  };
  return fetchMember(context, dynamicRoute(`get_${kind}_metrics`), { id, type, ...span }, "metrics", metrics);
}

/** A server's mean CPU use in the last hour, where 100 is one core. Null if there are no samples. */
export async function readMeanCpu(context: Context, id: string): Promise<number | null> {
  const { cpu } = (await readSeries(context, "server", id, ["cpu"])).time_series;
  return meanOf(cpu?.values.map(([, value]) => Number.parseFloat(value)) ?? []);
}

/** A server's highest CPU use since a time, where 100 is one core. Undefined if there are no samples. */
export async function readPeakCpu(context: Context, id: string, since: Date): Promise<number | undefined> {
  const { cpu } = (await readSeries(context, "server", id, ["cpu"], since)).time_series;
  const samples = (cpu?.values ?? []).map(([, value]) => Number.parseFloat(value)).filter(Number.isFinite);
  return samples.length > 0 ? Math.max(...samples) : undefined;
}

/** Reduces each time series to its minimum, mean and peak, and twelve points from start to end. */
export async function summariseMetrics(
  context: Context,
  kind: string,
  id: string,
  since: Date | undefined,
): Promise<JsonObject> {
  const { start, end, time_series } = await readSeries(context, kind, id, METRIC_TYPES[kind], since);
  const rows = Object.entries(time_series).map(([name, { values }]) => {
    const samples = values.map(([, value]) => Number.parseFloat(value));
    const measured = samples.filter(Number.isFinite);
    const extreme = (pick: typeof Math.min) => (measured.length > 0 ? round(pick(...measured)) : null);
    return {
      name,
      unit: unitOf(name),
      min: extreme(Math.min),
      mean: meanOf(samples),
      peak: extreme(Math.max),
      series: downsample(samples),
    };
  });
  const note = kind === "server" ? "Hetzner measures neither memory nor disk space." : undefined;
  return { start, end, metrics: toTable(rows), note };
}

function unitOf(name: string): string {
  if (name === "cpu") return "% of one core";
  if (name === "open_connections") return "count";
  return name.includes("bandwidth") ? "bytes/s" : "1/s";
}

/** Averages the samples into a few points. A gap becomes null, so that the points stay evenly spaced. */
function downsample(samples: number[]): (number | null)[] {
  const points = Math.min(SERIES_POINTS, samples.length);
  const edge = (index: number) => Math.floor((index * samples.length) / points);
  return Array.from({ length: points }, (_, index) => meanOf(samples.slice(edge(index), edge(index + 1))));
}

function meanOf(samples: number[]): number | null {
  const measured = samples.filter(Number.isFinite);
  return measured.length > 0 ? round(measured.reduce((sum, value) => sum + value) / measured.length) : null;
}

function round(value: number): number {
  return Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}
