import { counted } from "../../../core/counted.ts";
import type { Unchecked } from "../../../core/result.ts";
import { mergeUnchecked } from "../../../topology/diagnosis/findings.ts";
import type { Failure, Reading } from "./read.ts";

/** Past this, the logs that begin late share one entry. */
const MAX_NAMED = 4;

/** An ISO date, to the second. */
export function formatTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : `${new Date(time).toISOString().slice(0, 19)}Z`;
}

/** Says what a merged log does not cover, so that missing lines are not taken for silence. */
export function uncheckedIn(
  readings: Reading[],
  failures: Failure[],
  since: number | undefined,
): Unchecked[] {
  const untimed = readings.filter(({ entries }) => entries.some(({ time }) => time === undefined));
  const late = readings.filter(({ begins = 0 }) => since !== undefined && begins > since);
  const cut = readings.filter(
    (each) => each.cutAt && (since === undefined || late.includes(each) || untimed.includes(each)),
  );
  const young = late.filter((each) => !cut.includes(each));
  const latest = Math.max(...young.map(({ begins = 0 }) => begins));
  const beginning = ({ begins }: Reading) =>
    young.length > MAX_NAMED ? `by ${formatTime(latest)}` : `at ${formatTime(begins)}`;
  const say = (some: Reading[], message: (reading: Reading) => string) =>
    some.map((each) => ({ source: each.label, message: message(each) }));
  return mergeUnchecked([
    ...failures.map(({ label, problem: { reason, message } }) => ({ source: label, reason, message })),
    ...say(cut, ({ cutAt = 0, begins }) => {
      const reach = begins && since !== undefined ? `, which reach back to ${formatTime(begins)}` : "";
      return `Only the last ${counted(cutAt, "line")} were read${reach}.`;
    }),
    ...say(
      young,
      (each) =>
        `The log begins after since, ${beginning(each)}. Earlier lines may have gone with a replaced container, or been rotated.`,
    ),
    ...say(
      untimed,
      () =>
        "The lines have no times, so they come first and may be of any age. A Docker connection to the machine gives times.",
    ),
    ...readings.flatMap(({ label, notes }) => notes.map((message) => ({ source: label, message }))),
  ]);
}
