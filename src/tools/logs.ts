import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { decodeCursor, encodeCursor, shortHash } from "../engine/output/cursor.ts";
import { AIM_BYTES, MAX_BYTES, takeWithin } from "../engine/output/fit-result.ts";
import { matcher, shorten } from "../engine/queries/logs/text.ts";
import { resolveTarget, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { parseSince } from "./since.ts";
import { type Answer, cursor, defineTool, text } from "./tool.ts";

const DEFAULT_LINES = 100;
/** The number of lines that `match` and a cursor can search. */
const WINDOW_LINES = 10_000;
/** Bytes reserved for the rest of the result. */
const FRAME_BYTES = 1500;
/** A cursor stores a hash of this many lines to find its position, because the log grows between calls. */
const ANCHOR_LINES = 5;
/** `*`, or one of the signs of a selector. A URL may have those too. */
const SELECTOR = /^(?:\*$|!|[^:?]*(?:[=,]| (?:not)?in ?\())/;

const logArgs = z.strictObject({
  target: text.describe(
    "a name or ref, * for all, or a selector: project=shop, server=web, kind=database, tag=api",
  ),
  since: text.optional().describe("2h, 7d or a date"),
  source: z.enum(["runtime", "build"]).optional(),
  container: text.optional(),
  lines: z.int().min(1).max(WINDOW_LINES).optional(),
  match: text.optional().describe("text, or several joined by |"),
  cursor,
});

export const logs = defineTool({
  name: "logs",
  needs: "read",
  service: "logs",
  description:
    "The redacted tail of a runtime or build log. With since or many targets, merged by time with repeats grouped. The cursor leads to older lines.",
  positional: ["target"],
  args: logArgs,

  async run(scope, request) {
    const { cursor, lines, ...args } = request;
    const position = cursor === undefined ? undefined : decodeCursor(args, cursor);
    const since = args.since === undefined ? undefined : parseSince(args.since);
    const filter = { ...args, since };
    const page = { query: args, position, rows: lines ?? DEFAULT_LINES, bytes: roomFor(lines) };
    const merged =
      SELECTOR.test(args.target) && (await (await merger()).mergeSelected(scope, args.target, filter, page));
    if (merged) return merged;

    const target = await resolveTarget(scope, args.target, {
      forWrite: false,
      job: { name: "logs", suits: (candidate) => candidate.logs !== undefined },
    });
    const isBuild = args.source === "build" || target.kind.secondary;
    if (since && !isBuild) return (await merger()).mergeOne(scope, target, filter, page);
    return readTail(scope, target, request, position);
  },
});

function merger() {
  return import("./merged-logs.ts");
}

function roomFor(lines: number | undefined): number {
  return (lines === undefined ? AIM_BYTES : MAX_BYTES - 2 * FRAME_BYTES) - FRAME_BYTES;
}

async function readTail(
  scope: CallScope,
  { handle, kind, id, ref, unchecked }: Target,
  { cursor: _, lines, ...args }: z.infer<typeof logArgs>,
  position: string[] | undefined,
): Promise<Answer> {
  const { source, container, match } = args;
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
  const shown = takeWithin(
    newestFirst.map((line) => shorten(line)),
    roomFor(lines),
  ).reverse();
  const start = end - shown.length;

  const notes = [
    log?.note,
    args.since && "since does not apply to a build log.",
    match && `${matching.length} of the last ${all.length} lines match.`,
    start > 0 && "Cut: for older lines, repeat the call with this cursor.",
  ];
  const anchor = matching.slice(start, start + ANCHOR_LINES);
  return {
    outcome: "ok",
    message: notes.filter(Boolean).join(" ") || undefined,
    data: { ref, untrusted: true, lines: shown },
    cursor:
      start > 0 ? encodeCursor(args, [matching.length - start, anchor.length, shortHash(anchor)]) : undefined,
    unchecked,
    next: log?.next,
  };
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
