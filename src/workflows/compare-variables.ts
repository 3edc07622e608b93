import * as z from "zod";
import { groupBy } from "../core/collections.ts";
import { Problem } from "../core/problem.ts";
import { readApart } from "../engine/queries/read-each.ts";
import { resolveTarget, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { Variable } from "../provider-api/resource.ts";
import { isPlainVariable } from "../redact/variables.ts";
import { defineStackRead } from "./operation.ts";

const VERDICTS = ["different", "only_in_first", "only_in_second", "cannot_tell", "same"] as const;

const UNKNOWN =
  "cannot_tell: the provider hides a value from this token, or it refers to one that is only known at deployment.";

const GUARDED =
  "cannot_tell: this caller can change one side, and so could test guesses at the other's values. " +
  "Comparing them needs the right to set those too, and any shared variables that they refer to.";

interface Side extends Target {
  /** Unmasked values by masked name, with their references filled in. `undefined` if that is not possible. */
  values: Map<string, string | undefined>;
  /** By the same names: the operations that set the shared variables that a value refers to. */
  sharedSetters: Map<string, string[]>;
}

export const compareVariables = defineStackRead({
  id: "stack.compare_variables",
  summary: "Compare two apps' environment variables: same, different or only in one, without showing values",
  keywords:
    "diff difference differ env vars secrets config drift staging production match missing equal " +
    "identical lacks between two settings sync both sharing other versus vs key mismatch",
  method: "GET",
  path: "/variables",
  args: z.strictObject({
    targets: z
      .array(z.string().trim().min(1).max(1000))
      .length(2)
      .describe("Two applications, services or containers, by name, domain or ref"),
    variables: z.array(z.string().max(255)).min(1).max(200).optional().describe("Only these names"),
    preview: z.boolean().default(false).describe("Compare the variables of previews instead"),
  }),

  async run(scope, { targets: [one = "", other = ""], variables, preview }) {
    const [first, second] = await Promise.all([
      readSide(scope, one, preview),
      readSide(scope, other, preview),
    ]);
    if (first.ref === second.ref)
      throw new Problem("invalid_arguments", `Both targets are ${first.ref}. Name two different ones.`);
    const guarded = new Set([
      ...(await guardedNames(scope, first, second)),
      ...(await guardedNames(scope, second, first)),
    ]);

    const verdictOf = (name: string): (typeof VERDICTS)[number] => {
      if (!second.values.has(name)) return "only_in_first";
      if (!first.values.has(name)) return "only_in_second";
      const [left, right] = [first.values.get(name), second.values.get(name)];
      const isShown = [first, second].every(({ handle }) =>
        isPlainVariable(name, handle.connection.plainEnv),
      );
      if (left === undefined || right === undefined || (guarded.has(name) && !isShown)) return "cannot_tell";
      return left === right ? "same" : "different";
    };
    const names = [...new Set([...first.values.keys(), ...second.values.keys()])].sort();
    const byVerdict = groupBy(
      names.filter((name) => variables?.includes(name) ?? true),
      (name) => [verdictOf(name)],
    );
    const absent = variables?.filter((name) => !names.includes(name));
    const why = byVerdict.get("cannot_tell")?.some((name) => guarded.has(name)) ? GUARDED : UNKNOWN;
    return {
      data: {
        first: first.ref,
        second: second.ref,
        ...Object.fromEntries(VERDICTS.map((verdict) => [verdict, byVerdict.get(verdict) ?? []])),
        in_neither: absent?.length ? absent : undefined,
      },
      message: byVerdict.has("cannot_tell") ? why : undefined,
    };
  },
});

function resolvedValue({ value, references }: Variable): string | undefined {
  return references ? references.resolved : value;
}

function readSide(scope: CallScope, text: string, preview: boolean): Promise<Side> {
  return readApart(scope, async (own) => {
    const job = { name: "variables", suits: (kind: Target["kind"]) => kind.variables !== undefined };
    const target = await resolveTarget(own, text, { forWrite: false, job });
    const { handle, kind, id } = target;
    own.rules(handle).require(kind.operations.variables);
    const all = (await kind.variables?.(own.context(handle), id)) ?? [];
    const chosen = all
      .filter((variable) => variable.preview === preview)
      .map((variable) => ({ ...variable, name: own.redactor.output(variable.name) }));
    return {
      ...target,
      values: new Map(chosen.map((each) => [each.name, resolvedValue(each)])),
      sharedSetters: new Map(
        chosen.map(({ name, references }) => [name, references?.shared.map(({ setWith }) => setWith) ?? []]),
      ),
    };
  });
}

/**
 * The variables of `side` whose comparison would give the caller a new way to test guesses at a value, by putting them
 * into `other`. A caller who may set that value can do that already, with a dry run.
 */
async function guardedNames(scope: CallScope, side: Side, other: Side): Promise<string[]> {
  // A container gets its variables from whichever platform runs it.
  const setters = other.kind.env ? [other.handle] : await scope.connectAll();
  if (!setters.some((handle) => scope.can(handle, "write"))) return [];
  const maySetOwn = maySetVariables(scope, side);
  const permits = (operation: string) => scope.rules(side.handle).permits(operation);
  return [...side.sharedSetters].flatMap(([name, operations]) =>
    maySetOwn && operations.every(permits) ? [] : name,
  );
}

/** A container's variables cannot be set, but `write` on its connection allows copying them to where they can be. */
function maySetVariables(scope: CallScope, { handle, kind, id }: Target): boolean {
  const calls = kind.env?.edit(id, { set: { NAME: "value" }, unset: [], preview: false }) ?? [];
  return scope.can(handle, "write") && calls.every(({ operation }) => scope.rules(handle).permits(operation));
}
