import { type Item, itemPath, type Kind, rowOf } from "../http/collection.ts";
import { type Call, get, type Route } from "../http/route.ts";
import { invalid } from "../model/errors.ts";
import { timestamp } from "../model/table.ts";

/** By metric type, each series and the level around which it moves. */
export type Levels = Record<string, Record<string, number>>;

const KEPT_SECONDS = 30 * 86_400;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

export function metricsRoute<T extends Item>(kind: Kind<T>, levelsOf: (row: T) => Levels): Route {
  return get(`${itemPath(kind)}/metrics`, (call) => {
    const levels = new Map(Object.entries(levelsOf(rowOf(kind, call))));
    const types = call.query("type").flatMap((value) => value.split(","));
    if (types.length === 0 || !types.every((type) => levels.has(type))) {
      throw invalid("type", `must be one of: ${[...levels.keys()].join(", ")}`);
    }
    const [start, end] = [seconds(call, "start"), seconds(call, "end")];
    if (end <= start) throw invalid("end", "must be after start");
    const asked = Number(call.query("step")[0] ?? Math.ceil((end - start) / 200));
    if (!(asked > 0)) throw invalid("step", "must be a positive number");
    const step = Math.max(asked, Math.ceil((end - start) / 499));

    const now = call.world.jobs.now / 1000;
    const times = Array.from(
      { length: Math.floor((end - start) / step) + 1 },
      (_, index) => start + index * step,
    );
    const kept = times.filter((time) => time <= now && time >= now - KEPT_SECONDS);
    const series = types
      .flatMap((type) => Object.entries(levels.get(type) ?? {}))
      .map(([name, level]) => [name, { values: kept.map((time) => [time, sample(level, time)]) }]);
    const time_series = Object.fromEntries(series);
    return { metrics: { start: timestamp(start * 1000), end: timestamp(end * 1000), step, time_series } };
  });
}

function seconds(call: Call, name: string): number {
  const [text = ""] = call.query(name);
  const time = RFC_3339.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time)) throw invalid(name, "must be an RFC 3339 time");
  return time / 1000;
}

/** A function of time alone, so that two reads of one period agree. */
function sample(level: number, time: number): string {
  return String(level * (1 + 0.2 * Math.sin(time / 1700) + 0.1 * Math.sin(time / 130)));
}
