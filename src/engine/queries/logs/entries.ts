import { groupBy } from "../../../core/collections.ts";
import type { TimedLine } from "../../../provider-kit/log-lines.ts";
import { shorten } from "./text.ts";

/** A line that the program starts with a time and its zone, as text, logfmt or JSON, after any prefix from Compose. */
const OWN_TIME =
  /^(?:[\w.-]+ +\| )?(?:\[|\{"(?:time|ts|@?timestamp)": ?"|(?:time|ts|t)="?)?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d{1,9}))? ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)(?![\w:])/;

const CONTINUATION = /^(?:[ \t]|Caused by: |#\d+ |[}\]][,;)]*$)/;
/** The lines of one stack trace are written together. */
const MAX_GAP_MS = 1000;
const MAX_ENTRY_LINES = 200;
const SHOWN = { head: 6, matches: 3, tail: 2, length: 300 };

/** Two lines that differ in an HTTP status, an exit code or a level say different things. */
const CODE =
  /(?:\bHTTP\/[\d.]{1,3}"?|\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) \S{1,300}|(?:status|code|level)"?[=:]?) ?(\d{1,3})(?![\w.])/gi;
const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
const DAY_OR_MONTH = /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b/g;
const MIN_ID_LENGTH = 6;
/** Lines that differ only after this many characters count as one. */
const MAX_COMPARED = 4000;

/** One line, or one with the stack trace below it. */
export interface Entry {
  time: number | undefined;
  lines: string[];
}

/** The repeats of an entry. `lines` are those of the latest. */
export interface Group {
  first: number | undefined;
  last: number | undefined;
  count: number;
  lines: string[];
}

function ownTimeOf(text: string): number | undefined {
  const [, day, clock, fraction = "0", hours = "+00", minutes = "00"] = OWN_TIME.exec(text) ?? [];
  return day ? Date.parse(`${day}T${clock}.${fraction}${hours}:${minutes}`) || undefined : undefined;
}

/**
 * Gives each line a time: the provider's, else the program's own, else that of the line before. If most lines have
 * none, no line gets one, since a date in a banner says nothing about the lines below it.
 */
export function withTimes(lines: TimedLine[]): TimedLine[] {
  const timed = lines.map(({ time, text }) => ({ time: time ?? ownTimeOf(text), text }));
  const known = timed.filter(({ time }) => time !== undefined);
  const unknown = timed.filter(({ time, text }) => time === undefined && !CONTINUATION.test(text));
  if (known.length < unknown.length) return lines.map(({ text }) => ({ time: undefined, text }));
  let latest = known[0]?.time;
  return timed.map(({ time, text }) => {
    latest = time ?? latest;
    return { time: latest, text };
  });
}

function continues({ time: start = 0, lines }: Entry, { time = 0, text }: TimedLine): boolean {
  if (time - start > MAX_GAP_MS || lines.length >= MAX_ENTRY_LINES) return false;
  // Python names the exception last, without an indent.
  const endsTraceback = lines[0]?.startsWith("Traceback ") && lines.at(-1)?.startsWith(" ");
  return Boolean(endsTraceback) || CONTINUATION.test(text);
}

export function toEntries(lines: TimedLine[]): Entry[] {
  const entries: Entry[] = [];
  for (const line of lines.filter(({ text }) => text.trim() !== "")) {
    const last = entries.at(-1);
    if (last && continues(last, line)) last.lines.push(line.text);
    else entries.push({ time: line.time, lines: [line.text] });
  }
  return entries;
}

/** An entry without its times, ids and numbers. */
function patternOf({ lines }: Entry): string {
  const text = lines.map((line) => line.slice(0, MAX_COMPARED)).join("\n");
  const codes = [...text.matchAll(CODE)].map(([, code]) => code);
  const pattern = text
    .replace(UUID, "0")
    .replace(DAY_OR_MONTH, "0")
    .replace(/[a-z\d]+/gi, (word) => (isId(word) ? "0" : word))
    .replace(/\d+(?:[.,]\d+)*/g, "0")
    .replace(/ +/g, " ");
  return `${codes} ${pattern}`;
}

/** Hexadecimal, or letters with digits in two places. `sha256` and `worker2` are words with a number. */
function isId(word: string): boolean {
  return word.length >= MIN_ID_LENGTH && (/^[\da-f]+$/i.test(word) ? /\d/ : /\d[a-z]+\d/i).test(word);
}

/** Groups the entries that differ only in times, ids and numbers, in the order of each group's latest entry. */
export function groupEntries(entries: Entry[]): Group[] {
  const newestFirst = groupBy(entries.toReversed(), (entry) => [patternOf(entry)]);
  return [...newestFirst.values()].toReversed().map((same) => ({
    first: same.at(-1)?.time,
    last: same[0]?.time,
    count: same.length,
    lines: same[0]?.lines ?? [],
  }));
}

/** A long stack trace keeps its start, its end and the first lines that match. */
export function formatLines([first = "", ...rest]: string[], isMatch: (line: string) => boolean): string {
  const middle = rest.slice(SHOWN.head, -SHOWN.tail);
  const matches = middle.filter(isMatch).slice(0, SHOWN.matches);
  const omitted = middle.length - matches.length;
  const kept = [
    ...rest.slice(0, SHOWN.head),
    ...matches,
    `... (${omitted} more lines)`,
    ...rest.slice(-SHOWN.tail),
  ];
  return [shorten(first), ...(omitted > 1 ? kept : rest).map((line) => shorten(line, SHOWN.length))].join(
    "\n",
  );
}
