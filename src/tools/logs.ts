import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { decodeCursor, encodeCursor, shortHash } from "../engine/output/cursor.ts";
import { AIM_BYTES, MAX_BYTES, takeWithin } from "../engine/output/fit-result.ts";
import { resolveTarget } from "../engine/resolve/targets.ts";
import { cursor, defineTool, text } from "./tool.ts";

const DEFAULT_LINES = 100;
/** The number of lines that `match` and a cursor can search. */
const WINDOW_LINES = 10_000;
const MAX_LINE_LENGTH = 1000;
/** Bytes reserved for the rest of the result. */
const FRAME_BYTES = 1500;
/** A cursor stores a hash of this many lines to find its position, because the log grows between calls. */
const ANCHOR_LINES = 5;

export const logs = defineTool({
  name: "logs",
  needs: "read",
  service: "logs",
  description: "The redacted tail of a resource's runtime or build log. The cursor leads to older lines.",
  positional: ["target"],
  args: z.strictObject({
    target: text,
    source: z.enum(["runtime", "build"]).optional(),
    container: text.optional(),
    lines: z.int().min(1).max(WINDOW_LINES).optional(),
    match: text.optional().describe("text, or several joined by |"),
    cursor,
  }),

  async run(scope, { cursor, lines, ...args }) {
    const { source, container, match } = args;
    const position = cursor === undefined ? undefined : decodeCursor(args, cursor);
    const { handle, kind, id, ref, unchecked } = await resolveTarget(scope, args.target, {
      forWrite: false,
      job: { name: "logs", suits: (candidate) => candidate.logs !== undefined },
    });
    const { logs: runtimeLogs, buildLogs } = kind.operations;
    scope.rules(handle).require(source === "build" ? (buildLogs ?? runtimeLogs) : (runtimeLogs ?? buildLogs));

    const wanted = lines ?? DEFAULT_LINES;
    // Read one extra line to find out whether there are older ones.
    const linesToRead = match || position ? WINDOW_LINES : Math.min(wanted + 1, WINDOW_LINES);
    const log = await kind.logs?.(scope.context(handle), id, { source, container, lines: linesToRead });
    const whole = scope.redactor.output(stripVTControlCharacters(log?.text ?? "")).trimEnd();
    const all = whole === "" ? [] : whole.split(/\r?\n/);
    const matching = match ? all.filter(matcher(match)) : all;

    const end = position ? findPosition(matching, position) : matching.length;
    const newestFirst = matching.slice(Math.max(0, end - wanted), end).reverse();
    const room = (lines === undefined ? AIM_BYTES : MAX_BYTES - 2 * FRAME_BYTES) - FRAME_BYTES;
    const shown = takeWithin(newestFirst.map(shorten), room).reverse();
    const start = end - shown.length;

    const notes = [
      log?.note,
      match && `${matching.length} of the last ${all.length} lines match.`,
      start > 0 && "Cut: for older lines, repeat the call with this cursor.",
    ];
    const anchor = matching.slice(start, start + ANCHOR_LINES);
    return {
      outcome: "ok",
      message: notes.filter(Boolean).join(" ") || undefined,
      data: { ref, untrusted: true, lines: shown },
      cursor:
        start > 0
          ? encodeCursor(args, [matching.length - start, anchor.length, shortHash(anchor)])
          : undefined,
      unchecked,
      next: log?.next,
    };
  },
});

/** Matches plain text, not a regular expression, so that the time is linear in the log's length. */
function matcher(match: string): (line: string) => boolean {
  const needles = match.toLowerCase().split("|").filter(Boolean);
  return (line) => {
    const lower = line.toLowerCase();
    return needles.some((needle) => lower.includes(needle));
  };
}

function shorten(line: string): string {
  const rest = line.length - MAX_LINE_LENGTH;
  return rest <= 0 ? line : `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}... (${rest} more characters)`;
}

function findPosition(lines: string[], [fromEnd, length, hash]: string[]): number {
  for (let start = lines.length - Number(fromEnd); start >= 0 && start < lines.length; start--) {
    if (shortHash(lines.slice(start, start + Number(length))) === hash) return start;
  }
  throw new Problem(
    "stale",
    "The log no longer holds the lines that this cursor follows. Call again without it.",
  );
}
