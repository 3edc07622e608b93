import * as z from "zod";
import { didYouMean } from "../core/nearest.ts";
import { Problem } from "../core/problem.ts";
import { isJsonObject, type JsonObject, toTable } from "../core/result.ts";
import type { Neighbour } from "../engine/queries/neighbours.ts";
import { readTarget, resolveTarget, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import { readSecretField } from "../engine/secrets/read-field.ts";
import type { ResourceDetail, Variable } from "../provider-api/resource.ts";
import { MASK, Revealed } from "../redact/mask.ts";
import { isPlainVariable } from "../redact/variables.ts";
import { parseSince } from "./since.ts";
import { type Answer, cursor, defineTool, fieldNames, fields, text } from "./tool.ts";

const MAX_JOINED = 20;
const COMPARE_HINT = "stack.compare_variables tells which masked values differ from another app's.";
const VIEWS = ["summary", "full", "env", "history", "metrics"] as const;
type View = (typeof VIEWS)[number];

/** The `ResourceKind` method that serves each view. */
const MEMBERS = {
  summary: "read",
  full: "read",
  env: "variables",
  history: "history",
  metrics: "metrics",
} as const;

export const get = defineTool({
  name: "get",
  needs: "read",
  description: "One resource and its neighbours, or its variables, history or metrics.",
  positional: ["target"],
  args: z.strictObject({
    target: text,
    view: z.enum(VIEWS).optional(),
    fields,
    since: text.optional().describe("2h, 7d or a date"),
    reveal: text.optional().describe("one secret field or variable to show, if the connection allows"),
    cursor,
  }),

  async run(scope, { cursor, ...args }) {
    const view = args.view ?? "summary";
    const since = args.since === undefined ? undefined : parseSince(args.since);
    const member = MEMBERS[view];
    const target = await resolveTarget(scope, args.target, {
      forWrite: false,
      job: { name: `the view "${view}"`, suits: (kind) => kind[member] !== undefined },
    });
    if (args.reveal !== undefined)
      return reveal(scope, target, view === "env" ? `env.${args.reveal.replace(/^env\./, "")}` : args.reveal);

    scope.rules(target.handle).require(target.kind.operations[member]);
    const shown = await show(scope, target, view, fieldNames(args.fields), since);
    const unchecked = shown.unchecked ?? target.unchecked;
    return { outcome: "ok", ...shown, unchecked, paging: { query: args, cursor } };
  },
});

async function show(
  scope: CallScope,
  target: Target,
  view: View,
  wanted: string[] | undefined,
  since: Date | undefined,
): Promise<Pick<Answer, "data" | "message" | "unchecked">> {
  const { handle, kind, id } = target;
  const context = scope.context(handle);
  const { redactor } = scope;
  if (view === "metrics") return { data: redactor.output(await kind.metrics?.(context, id, since)) };
  if (view === "history") {
    const events = redactor.output((await kind.history?.(context, id, since)) ?? []);
    return {
      data: toTable(wanted && events.length > 0 ? events.map((event) => pick(event, wanted)) : events),
    };
  }
  if (view === "env") {
    const variables = (await kind.variables?.(context, id)) ?? [];
    const chosen = variables.filter(({ name }) => !wanted || wanted.includes(name));
    return showVariables(scope, target, variables, chosen);
  }

  const detail = await readTarget(scope, target);
  for (const each of [id, detail.resource.name, ...detail.resource.domains]) redactor.keepReadable(each);
  // Masked first, so that the redactor knows the record's secrets wherever the summary repeats them.
  const full = redactor.fields(detail.full, handle.provider.isSecretField);
  const isWanted = (keys: string[]) =>
    wanted ? keys.some((key) => wanted.includes(key)) : view === "summary";
  const joined = isWanted(["neighbours", "names", "dependents"])
    ? await (await import("../engine/queries/neighbours.ts")).joinedNeighbours(scope, target)
    : undefined;
  const backups = isWanted(["backup", "backup_schedules"])
    ? await (await import("../engine/queries/backup-summary.ts")).summarizeBackups(
        scope,
        target,
        detail.resource,
      )
    : undefined;
  const facts = Object.entries({ ...backups?.facts, ...joined?.facts }).filter(
    ([, value]) => value !== undefined,
  );
  // Redacted before `fields` picks from them, or a key that is a secret could be guessed.
  const summary = redactor.output({
    ...summaryOf(target, detail, joined?.neighbours ?? []),
    ...Object.fromEntries(facts),
  });
  const record = { ref: target.ref, ...(isJsonObject(full) ? redactor.output(full) : {}) };
  const whole = view === "full" ? record : summary;
  const data = wanted ? { ref: target.ref, ...pick({ ...summary, ...record, ...whole }, wanted) } : whole;
  const unchecked = [...(joined?.unchecked ?? []), ...(backups?.unchecked ?? [])];
  return { data, message: detail.note, unchecked: unchecked.length > 0 ? unchecked : undefined };
}

function summaryOf({ handle, ref }: Target, { resource }: ResourceDetail, joined: Neighbour[]): JsonObject {
  const { name, status, domains, addresses, labels = {}, details, links } = resource;
  const own = links.map(({ relation, kind, id, name }) => ({
    relation,
    ref: handle.ref(kind, id),
    name,
  }));
  const others = joined.filter((other) => !own.some((each) => each.ref === other.ref));
  const neighbours = [
    ...own.map((each) => ({
      ...each,
      name: each.name ?? joined.find((other) => other.ref === each.ref)?.name,
    })),
    ...others.slice(0, MAX_JOINED),
  ];
  return {
    ref,
    name,
    status,
    domains: domains.length > 0 ? domains : undefined,
    addresses: addresses.length > 0 ? addresses : undefined,
    labels: Object.keys(labels).length > 0 ? labels : undefined,
    ...details,
    neighbours: neighbours.length > 0 ? toTable(neighbours) : undefined,
    more_neighbours: others.length > MAX_JOINED ? others.length - MAX_JOINED : undefined,
  };
}

function showVariables(scope: CallScope, { handle }: Target, all: Variable[], chosen: Variable[]) {
  const isPlain = (name: string) => isPlainVariable(name, handle.connection.plainEnv);
  for (const { name, value } of all) if (value && !isPlain(name)) scope.redactor.learnVariable(name, value);
  const rows = chosen.map(({ name, value, preview, flags }) => ({
    name,
    value: value === "" || (value !== undefined && isPlain(name)) ? value : MASK,
    preview,
    flags,
  }));
  const message = rows.some(({ value }) => value === MASK) ? COMPARE_HINT : undefined;
  return { data: toTable(scope.redactor.output(rows), ["name", "value", "preview", "flags"]), message };
}

function pick(record: JsonObject, names: string[]): JsonObject {
  return Object.fromEntries(
    names.map((name) => {
      const [first = "", ...rest] = name.split(".");
      if (!Object.hasOwn(record, first)) {
        throw new Problem(
          "invalid_arguments",
          `There is no field "${first}".${didYouMean(first, Object.keys(record))}`,
        );
      }
      const value = rest.reduce(
        (owner, key) => (isJsonObject(owner) ? owner[key] : undefined),
        record[first],
      );
      return [name, value ?? null];
    }),
  );
}

async function reveal(scope: CallScope, target: Target, field: string): Promise<Answer> {
  if (!target.handle.connection.allowReveal) {
    throw new Problem(
      "capability",
      `"${target.handle.name}" does not allow revealing secrets. To use one without seeing it, pass ` +
        `{{${target.ref}#${field}}} as a value. A person can set "allowReveal" on the connection.`,
    );
  }
  const value = new Revealed(await readSecretField(scope, target, field));
  return { outcome: "ok", data: { ref: target.ref, field, value } };
}
