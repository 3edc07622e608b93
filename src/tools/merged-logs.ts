import { listSome } from "../core/collections.ts";
import { counted } from "../core/counted.ts";
import { Problem } from "../core/problem.ts";
import { type Result, toTable, type Unchecked } from "../core/result.ts";
import { encodeCursor } from "../engine/output/cursor.ts";
import { sizeOf, takeWithin } from "../engine/output/fit-result.ts";
import { loadTopology, WORKLOAD_PARTS } from "../engine/queries/load-topology.ts";
import { formatTime, uncheckedIn } from "../engine/queries/logs/coverage.ts";
import { formatLines, groupEntries } from "../engine/queries/logs/entries.ts";
import { readLogs } from "../engine/queries/logs/read.ts";
import { select } from "../engine/queries/logs/select.ts";
import { subjectsOf } from "../engine/queries/logs/sources.ts";
import { matcher } from "../engine/queries/logs/text.ts";
import { describeTroubles } from "../engine/queries/logs/troubles.ts";
import type { Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { mergeUnchecked } from "../topology/diagnosis/findings.ts";
import type { Topology } from "../topology/graph.ts";
import { named } from "../topology/match.ts";
import type { Node } from "../topology/node.ts";

const COLUMNS = ["time", "source", "count", "first", "line"];
/** A page keeps this much room for its rows, however many logs are unchecked. */
const MIN_ROW_BYTES = 4096;

export interface LogFilter {
  source?: string;
  since?: Date;
  container?: string;
  match?: string;
}

export interface Page {
  /** The arguments that a cursor is tied to. */
  query: unknown;
  /** From a cursor: the first page's window in milliseconds since the epoch, and how many rows were shown. */
  position: string[] | undefined;
  rows: number;
  bytes: number;
}

/** The merged logs of what a selector matches. Undefined if the text is one resource's own name. */
export async function mergeSelected(
  scope: CallScope,
  selector: string,
  filter: LogFilter,
  page: Page,
): Promise<Result | undefined> {
  const { topology, unchecked, problem } = await loadTopology(scope, { parts: WORKLOAD_PARTS });
  if (problem) throw problem;
  if (topology.nodes.some(({ ref, resource }) => ref === selector || named(selector)(resource)))
    return undefined;
  if (filter.source === "build") {
    throw new Problem(
      "invalid_arguments",
      'Build logs are read one at a time. Name one application, or leave out "source".',
    );
  }
  const selection = await select(topology, selector).catch((error: unknown) => {
    if (error instanceof Problem && unchecked.length > 0)
      error.message += ` Not searched: ${listSome(unchecked.map(({ source }) => source))}.`;
    throw error;
  });
  return merge(scope, topology, selection.nodes, [...unchecked, ...selection.unchecked], filter, page);
}

/** The merged logs of one resource's containers. */
export async function mergeOne(
  scope: CallScope,
  target: Target,
  filter: LogFilter,
  page: Page,
): Promise<Result> {
  const { handle, kind, id, ref } = target;
  scope.rules(handle).require(kind.operations.logs);
  const { topology, unchecked } = await loadTopology(scope, { parts: WORKLOAD_PARTS });
  // The resource may be newer than the list, or the caller may not list it.
  const resource = target.detail?.resource ?? {
    kind: kind.kind,
    id,
    name: id,
    domains: [],
    addresses: [],
    links: [],
    details: {},
  };
  const connection = topology.connections.find(({ name }) => name === handle.name);
  const node = topology.get(ref) ?? (connection && { ref, connection, kind, resource });
  const engines = topology.gapsIn("container").map((gap) => gap.connection.name);
  const relevant = unchecked.filter(({ source }) => engines.includes(source.split("/")[0] ?? ""));
  return merge(
    scope,
    topology,
    node ? [node] : [],
    mergeUnchecked([...(target.unchecked ?? []), ...relevant]),
    filter,
    page,
  );
}

async function merge(
  scope: CallScope,
  topology: Topology,
  nodes: Node[],
  gaps: Unchecked[],
  filter: LogFilter,
  page: Page,
): Promise<Result> {
  const [from, until = Infinity, skipped = 0] = page.position?.map(toNumber) ?? [];
  const since = filter.since && (from ?? Math.max(0, filter.since.getTime()));
  const subjects = subjectsOf(topology, nodes, filter.container);
  if (subjects.length === 0 && filter.container) throw noSuchContainer(topology, nodes, filter.container);
  const { readings, failures } = await readLogs(scope, subjects, {
    since,
    isShallow: !filter.since && !filter.match,
  });
  const unchecked = [...gaps, ...uncheckedIn(readings, failures, since)];
  const [failure] = failures;
  if (failure && failures.length === 1 && readings.length === 0) throw failure.problem;
  if (readings.length === 0 && unchecked.length > 0) {
    const reason = failure?.problem.reason ?? gaps[0]?.reason ?? "upstream_error";
    return { outcome: "failed", reason, message: "No log could be read: see unchecked.", unchecked };
  }

  const isMatch = filter.match ? matcher(filter.match) : undefined;
  const groups = readings
    .flatMap(({ label, entries }) => {
      const inWindow = entries.filter(
        ({ time }) => time === undefined || (time >= (since ?? 0) && time <= until),
      );
      const matching = isMatch ? inWindow.filter(({ lines }) => lines.some(isMatch)) : inWindow;
      return groupEntries(matching).map((group) => ({ ...group, source: label }));
    })
    .sort((one, other) => (one.last ?? 0) - (other.last ?? 0));

  const newestFirst = groups
    .toReversed()
    .slice(skipped, skipped + page.rows)
    .map(({ source, count, first, last, lines }) => ({
      time: formatTime(last),
      source,
      count,
      first: count > 1 ? formatTime(first) : undefined,
      line: formatLines(lines, isMatch ?? (() => false)),
    }));
  const { rows } = toTable(newestFirst, COLUMNS);
  const fitting = takeWithin(rows, Math.max(MIN_ROW_BYTES, page.bytes - sizeOf(unchecked)));
  const shown = fitting.length > 0 ? fitting : rows.slice(0, 1);
  const end = skipped + shown.length;
  const hasOlder = end < groups.length;

  const count = groups.reduce((sum, group) => sum + group.count, 0);
  const notes = [
    `${counted(count, filter.match ? "matching line" : "line")} in ${counted(readings.length, "log")}`,
    since === undefined ? "" : ` since ${formatTime(since)}`,
    count > groups.length ? `, in ${counted(groups.length, "group")}, each shown by its latest line.` : ".",
    ...describeTroubles(topology, nodes).map((sentence) => ` ${sentence}`),
    hasOlder ? " Cut: for older lines, repeat the call with this cursor." : "",
  ];
  const newest = Number.isFinite(until) ? until : (groups.at(-1)?.last ?? 0);
  return {
    outcome: "ok",
    message: notes.join(""),
    data: { untrusted: true, lines: { columns: COLUMNS, rows: shown.toReversed() } },
    total: groups.length,
    cursor: hasOlder ? encodeCursor(page.query, [since ?? 0, newest, end]) : undefined,
    unchecked,
  };
}

function toNumber(part: string): number {
  if (/^\d{1,15}$/.test(part)) return Number(part);
  throw new Problem("invalid_arguments", "This cursor is damaged. Call again without it.");
}

function noSuchContainer(topology: Topology, nodes: Node[], wanted: string): Problem {
  const labels = subjectsOf(topology, nodes, undefined).flatMap(({ sources }) =>
    sources.map(({ label }) => label),
  );
  return new Problem(
    "not_found",
    `There is no container "${wanted}". Leave it out to read: ${listSome(labels, 10)}.`,
  );
}
