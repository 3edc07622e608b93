import { groupBy } from "../../core/collections.ts";
import { counted } from "../../core/counted.ts";
import { Problem } from "../../core/problem.ts";
import { type Result, toTable, type Unchecked } from "../../core/result.ts";
import type { Variable } from "../../provider-api/resource.ts";
import { mergeUnchecked } from "../../topology/diagnosis/findings.ts";
import type { Priority } from "../../transport/rate-limit.ts";
import { type Found, refOf } from "../resolve/list-resources.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { ConnectionHandle } from "../runtime/connection-handle.ts";
import { indirectReadContext } from "../runtime/indirect-reads.ts";
import { loadTopology, WORKLOAD_PARTS } from "./load-topology.ts";
import { readEach } from "./read-each.ts";

/** Each takes one request, and Coolify allows 200 a minute. */
const MAX_RESOURCES = 100;
const MAX_CONTAINERS = 300;
const ADVICE = "Narrow the search with query, kind or labels.";

type Row = { ref?: string; name: string; variable: string; note?: string };
type Matcher = (name: string) => boolean;

/** Says which of these resources have a variable, and which shared variables of `sharedOn` have its name. */
export async function findVariable(
  scope: CallScope,
  pattern: string,
  resources: Found[],
  sharedOn: ConnectionHandle[],
): Promise<Result> {
  const isMatch = nameMatcher(pattern);
  const limits = {
    connectionOf: ({ handle }: Found) => handle.name,
    maxOf: (found: Found) => (isContainer(found) ? MAX_CONTAINERS : MAX_RESOURCES),
    advice: ADVICE,
  };
  const results = await readEach(scope, resources, limits, (own, found, priority) =>
    readRows(own, found, isMatch, priority),
  );
  const shared = await readShared(scope, sharedOn, isMatch);
  const failures = results.flatMap(([{ resource }, result]) =>
    result instanceof Problem
      ? { source: resource.name, reason: result.reason, message: result.message }
      : [],
  );
  const unchecked = mergeUnchecked([...failures, ...shared.unchecked]);
  const [failure] = failures;
  if (failure && failures.length === results.length && shared.rows.length === 0)
    return { outcome: "failed", reason: failure.reason, message: failure.message, unchecked };

  const own = results.flatMap(([, result]) => (result instanceof Problem ? [] : result));
  const rows = [
    ...shared.rows,
    ...(resources.some(isContainer) && own.length > 0 ? await withOwners(scope, own) : own),
  ];
  return {
    outcome: "ok",
    message: `Searched the variables' names of ${counted(results.length - failures.length, "resource")}.`,
    data: toTable(rows, ["ref", "name", "variable", ...(rows.some(({ note }) => note) ? ["note"] : [])]),
    unchecked,
  };
}

function isContainer({ handle, kind }: Found): boolean {
  return handle.provider.roles?.[kind.kind]?.part === "container";
}

/** Matches a whole name in any case. Not a regular expression, so that many `*` cost no more than one. */
function nameMatcher(pattern: string): Matcher {
  if (/[=\s]/.test(pattern)) {
    throw new Problem(
      "invalid_arguments",
      '"variable" takes a name, such as DATABASE_URL or STRIPE_*. Values cannot be searched.',
    );
  }
  const [start = "", ...pieces] = pattern.toLowerCase().split("*");
  const end = pieces.pop();
  return (name) => {
    const text = name.toLowerCase();
    if (end === undefined || !text.startsWith(start)) return text === start;
    let position = start.length;
    for (const piece of pieces) {
      const found = text.indexOf(piece, position);
      if (found === -1) return false;
      position = found + piece.length;
    }
    return text.slice(position).endsWith(end);
  };
}

async function readRows(
  scope: CallScope,
  found: Found,
  isMatch: Matcher,
  priority: Priority,
): Promise<Row[]> {
  const { handle, kind, resource } = found;
  scope.rules(handle).require(kind.operations.variables);
  const variables = (await kind.variables?.(scope.context(handle, priority), resource.id)) ?? [];
  // Masked before the match, since a mistyped line can put a secret into a name.
  const mask = (text: string) => scope.redactor.output(text);
  const matching = variables.filter(({ name, references }) =>
    [name, ...(references?.shared.map((each) => each.name) ?? [])].map(mask).some(isMatch),
  );
  return [...groupBy(matching, ({ name }) => [mask(name)])].map(([variable, copies]) => ({
    ref: refOf(found),
    name: resource.name,
    variable,
    note: mask(describe(copies)) || undefined,
  }));
}

/** An application can have two variables of one name: one for production and one for previews. */
function describe(copies: Variable[]): string {
  const production = copies.find(({ preview }) => !preview);
  const { value, references } = production ?? copies[0] ?? {};
  const shared = references?.shared.map(({ reference }) => reference) ?? [];
  const notes = [
    !production && "previews only",
    value === "" && "empty",
    shared.length > 0 && `uses ${shared.join(", ")}`,
  ];
  return notes.filter(Boolean).join("; ");
}

async function readShared(scope: CallScope, handles: ConnectionHandle[], isMatch: Matcher) {
  const limits = { connectionOf: ({ name }: ConnectionHandle) => name, maxOf: () => 1, advice: ADVICE };
  const sharing = handles.filter(({ provider }) => provider.sharedVariables);
  const results = await readEach(scope, sharing, limits, async (own, handle) =>
    own.redactor.output(
      await handle.provider.sharedVariables?.(indirectReadContext(own, handle, "topology")),
    ),
  );
  const rows: Row[] = [];
  const unchecked: Unchecked[] = [];
  for (const [handle, result] of results) {
    const source = `${handle.name}/shared variables`;
    if (result instanceof Problem) unchecked.push({ source, reason: result.reason, message: result.message });
    if (result instanceof Problem || !result) continue;
    unchecked.push(...result.unread.map((message) => ({ source, message })));
    for (const { ref, owner, name, reference } of result.variables.filter(({ name }) => isMatch(name)))
      rows.push({ ref, name: owner, variable: name, note: `shared as ${reference}` });
  }
  return { rows, unchecked };
}

/** Leaves out a container's variable if its application is listed with it, and otherwise names that application. */
async function withOwners(scope: CallScope, rows: Row[]): Promise<Row[]> {
  const { topology } = await loadTopology(scope, { parts: WORKLOAD_PARTS });
  const listed = new Set(rows.map(({ ref, variable }) => `${ref} ${variable}`));
  return rows.flatMap((row) => {
    const node = topology.get(row.ref ?? "");
    const owner = node && topology.containers.ownerOf(node);
    if (!owner) return row;
    if (listed.has(`${owner.ref} ${row.variable}`)) return [];
    return { ...row, note: [`container of ${owner.resource.name}`, row.note].filter(Boolean).join("; ") };
  });
}
