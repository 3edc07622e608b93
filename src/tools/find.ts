import * as z from "zod";
import { counted } from "../core/counted.ts";
import { didYouMean } from "../core/nearest.ts";
import { Problem, ProviderProblem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { type JsonObject, toTable } from "../core/result.ts";
import {
  type Found,
  listTaggedResources,
  refOf,
  type Source,
  sourcesOf,
} from "../engine/resolve/list-resources.ts";
import { gapsIn } from "../engine/resolve/partial-lists.ts";
import { withoutOwnedContainers } from "../engine/resolve/shared-names.ts";
import { parseSelector, tagsIn } from "../provider-kit/label-selector.ts";
import { hasStatus, mentioning, named } from "../topology/match.ts";
import { connection, cursor, defineTool, fieldNames, fields, oneOrAll, text } from "./tool.ts";

const DEFAULT_LIMIT = 50;
const OVERVIEW_LIMIT = 100;
const COMMON_FIELDS = ["ref", "id", "kind", "name", "status", "domains", "addresses", "labels"];

export const find = defineTool({
  name: "find",
  needs: "read",
  description:
    "Search resources on all connections by name, id, domain or IP. With no arguments, lists everything.",
  positional: ["query"],
  args: z.strictObject({
    query: text.optional(),
    kind: text.optional().describe("such as application, database, site"),
    labels: text.optional().describe("selector or tag: env=prod,web"),
    status: text.optional(),
    variable: text.optional().describe("who has this env variable; * is a wildcard"),
    fields,
    limit: z.int().min(1).max(1000).optional(),
    cursor,
    connection,
  }),

  async run(scope, { cursor, limit, ...args }) {
    const tests = testsFor(args);
    const handles = await scope.connectAll(oneOrAll(args.connection));
    const ofKind = chooseSources(sourcesOf(handles), args.kind);
    const sources = args.variable === undefined ? ofKind : withVariables(ofKind, args.kind);
    const { found, failures } = await listTaggedResources(scope, sources, tagsIn(args.labels ?? ""));
    const unchecked = await gapsIn(scope, sources, failures);

    const [failure] = failures;
    if (failure && failures.length === sources.length) {
      const { problem } = failure;
      const outcome = problem instanceof ProviderProblem ? "failed" : "refused";
      return { outcome, reason: problem.reason, message: problem.message, unchecked };
    }

    const isOverview =
      tests.length === 0 && [args.kind, args.variable, args.fields].every((each) => each === undefined);
    const matches = isOverview
      ? withoutOwnedContainers(found)
      : exactFirst(
          found.filter((each) => tests.every((test) => test(each))),
          args.query,
        );
    const paging = {
      query: args,
      cursor,
      limit: limit ?? (isOverview ? OVERVIEW_LIMIT : DEFAULT_LIMIT),
      generous: limit !== undefined,
    };
    if (args.variable !== undefined) {
      const { findVariable } = await import("../engine/queries/find-variable.ts");
      const isNarrowed = tests.length > 0 || args.kind !== undefined;
      const sharedOn = isNarrowed ? [] : handles;
      const answer = await findVariable(scope, args.variable, matches, sharedOn);
      return { ...answer, unchecked: [...unchecked, ...(answer.unchecked ?? [])], paging };
    }

    const columns = chooseColumns(fieldNames(args.fields), matches);
    const leftOut = isOverview ? found.length - matches.length : 0;
    return {
      outcome: "ok",
      message:
        leftOut > 0
          ? `Left out: ${counted(leftOut, "part")} of listed resources. For them, pass kind "container" or "compose_project".`
          : undefined,
      data: toTable(matches.map(recordOf), columns),
      // Without rows, the columns are the caller's own input.
      redact: matches.length > 0 ? (value) => scope.redactor.output(value) : undefined,
      unchecked,
      paging,
    };
  },
});

function testsFor({ query, labels, status }: { query?: string; labels?: string; status?: string }) {
  const tests: ((found: Found) => boolean)[] = [];
  const select = (selector: string) => {
    const holds = parseSelector(selector);
    tests.push(({ resource }) => holds(resource.labels ?? {}));
  };
  if (labels) select(labels);
  if (status) tests.push(({ resource }) => hasStatus(resource, status));
  if (query && /^[^\s:]+=/.test(query)) select(query);
  else if (query) {
    const mentions = mentioning(query);
    const isRef = parseRef(query) !== undefined;
    tests.push((found) => mentions(found.resource) || (isRef && refOf(found) === query));
  }
  return tests;
}

function chooseSources(all: Source[], kind: string | undefined): Source[] {
  const chosen = all.filter((source) => (kind ? source.kind.kind === kind : !source.kind.secondary));
  if (chosen.length > 0 || !kind) return chosen;
  const kinds = [...new Set(all.map((source) => source.kind.kind))];
  const singular = kind.replace(/s$/, "");
  const completions = kinds.filter((each) => each.startsWith(singular));
  const hint = didYouMean(singular, completions) || didYouMean(kind, kinds);
  throw new Problem(
    "invalid_arguments",
    `There is no kind "${kind}" here.${hint} Kinds: ${kinds.join(", ")}.`,
  );
}

function withVariables(sources: Source[], kind: string | undefined): Source[] {
  const chosen = sources.filter((source) => source.kind.variables);
  if (chosen.length > 0) return chosen;
  throw new Problem(
    "unsupported",
    kind ? `A ${kind} has no variables. Leave out "kind".` : "Nothing on these connections has variables.",
  );
}

function exactFirst(matches: Found[], query: string | undefined): Found[] {
  if (!query) return matches;
  const isExact = named(query);
  return [
    ...matches.filter(({ resource }) => isExact(resource)),
    ...matches.filter(({ resource }) => !isExact(resource)),
  ];
}

function chooseColumns(wanted: string[] | undefined, matches: Found[]): string[] {
  if (!wanted) {
    const [kind, ...others] = new Set(matches.map((found) => found.kind));
    if (kind?.columns && others.length === 0) return ["ref", ...kind.columns];
    const resources = matches.map(({ resource }) => resource);
    const hasDomains = resources.some(({ domains }) => domains.length > 0);
    const needsAddresses = resources.some(
      ({ domains, addresses }) => domains.length === 0 && addresses.length > 0,
    );
    return [
      "ref",
      "name",
      "status",
      ...(hasDomains ? ["domains"] : []),
      ...(needsAddresses ? ["addresses"] : []),
    ];
  }
  const known = new Set([
    ...COMMON_FIELDS,
    ...matches.flatMap(({ resource }) => Object.keys(resource.details)),
  ]);
  const unknown = wanted.find((name) => !known.has(name));
  if (unknown === undefined || matches.length === 0) return [...new Set(["ref", ...wanted])];
  throw new Problem(
    "invalid_arguments",
    `These resources have no field "${unknown}". They have: ${[...known].join(", ")}.`,
  );
}

function recordOf(found: Found): JsonObject {
  // Several times faster than spreading two objects, which shows in a long list.
  return Object.assign({}, found.resource.details, found.resource, { ref: refOf(found) });
}
