import { stripVTControlCharacters } from "node:util";
import { MASK } from "../redact/mask.ts";
import type { Redactor } from "../redact/redactor.ts";

/** Docker stores a longer line in pieces, and repeats the timestamp before each. */
export const MAX_PIECE_LENGTH = 16 * 1024;

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)(?: |$)/;

export interface TimedLine {
  /** Milliseconds since the epoch. */
  time: number | undefined;
  text: string;
}

/** Splits a log into lines, and takes from each the timestamp that `docker logs --timestamps` puts before it. */
export function splitTimestamps(log: string): TimedLine[] {
  const lines = log.split(/\r?\n/).filter(Boolean);
  return lines.map((line) => {
    const [timestamp = ""] = TIMESTAMP.exec(line) ?? [];
    const text = stripVTControlCharacters(line.slice(timestamp.length));
    return {
      time: Date.parse(timestamp.trim()) || undefined,
      text: line.length > MAX_PIECE_LENGTH ? text.replaceAll(timestamp, "") : text,
    };
  });
}

/**
 * Masks the lines of one log together. Timestamps, prefixes and other logs' lines between them would keep the redactor
 * from recognising a secret of several lines, such as a key.
 */
export function maskTimedLines(redactor: Redactor, lines: TimedLine[]): TimedLine[] {
  if (lines.length === 0) return [];
  const masked = redactor.output(lines.map(({ text }) => text).join("\n")).split("\n");
  // One mask may have replaced several lines, whose times are skipped.
  let skipped = 0;
  return masked.map((text, index) => {
    const isBehind = () => !text.includes(MASK) && lines[index + skipped]?.text !== text;
    while (masked.length + skipped < lines.length && isBehind()) skipped++;
    return { time: lines[index + skipped]?.time, text };
  });
}
