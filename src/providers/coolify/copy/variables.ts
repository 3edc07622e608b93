import { groupBy, listSome } from "../../../core/collections.ts";
import { didYouMean } from "../../../core/nearest.ts";
import { Problem } from "../../../core/problem.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { CopyCall } from "../../../provider-api/environment-copy.ts";
import { secretsIn } from "../../../redact/variables.ts";
import type { ArgsOf } from "../builders/definition.ts";
import type { Member, MemberVariable } from "./members.ts";
import { isOwnSecret } from "./own-secrets.ts";
import { type Rewriter, stepNameOf } from "./rewriter.ts";

/** What the copy of an application gets for one variable. */
export type Choice = { name: string } & (
  | { leftOutBecause: string }
  | {
      value: string;
      isGiven: boolean;
      flags: Pick<ArgsOf<"set_application_variables">, "is_buildtime" | "is_runtime" | "is_literal">;
    }
);

/** Refuses a value that no application would get, which is most likely a slip. */
export function requireKnownNames(applications: Member[], given: Record<string, string>): void {
  const names = applications.flatMap(({ variables }) => variables.map(({ row }) => row.key));
  for (const key of Object.keys(given)) {
    if (names.includes(key) || applications.some(({ row }) => key.startsWith(`${row.name}/`))) continue;
    throw new Problem(
      "invalid_arguments",
      `No copied application has the variable ${key}.${didYouMean(key, names)} To add one, name it as application/NAME, ` +
        `with one of ${listSome(applications.map(({ row }) => row.name))}.`,
    );
  }
}

export function chooseVariables(rewriter: Rewriter, member: Member, given: Record<string, string>): Choice[] {
  const prefix = `${member.row.name}/`;
  const forAll = new Map(Object.entries(given));
  const own = new Map(
    [...forAll].flatMap(([key, value]) =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    ),
  );
  const choices = member.variables
    .filter(({ row }) => !row.is_preview)
    .map((variable): Choice => {
      const { key: name, is_buildtime, is_runtime } = variable.row;
      const flags = {
        ...(is_buildtime === false && { is_buildtime }),
        ...(is_runtime === false && { is_runtime }),
      };
      const value = own.get(name) ?? forAll.get(name);
      own.delete(name);
      if (value !== undefined) return { name, value, isGiven: true, flags };
      const copied = copyValue(rewriter, member, variable);
      if ("leftOutBecause" in copied) return { name, ...copied };
      return {
        name,
        ...copied,
        isGiven: false,
        flags: { ...flags, ...(variable.interpolates && { is_literal: false }) },
      };
    });
  return [...choices, ...[...own].map(([name, value]) => ({ name, value, isGiven: true, flags: {} }))];
}

function copyValue(
  rewriter: Rewriter,
  member: Member,
  { row: { key }, value }: MemberVariable,
): { value: string } | { leftOutBecause: string } {
  if (value === undefined)
    return isOwnSecret(key)
      ? { value: rewriter.secretNamed(key) }
      : { leftOutBecause: "its value is hidden" };
  const { text, remainder, trace } = rewriter.rewrite(member, key, value);
  if (trace && !trace.startsWith("a secret")) return { leftOutBecause: `it holds ${trace}` };
  const isSecret = trace || secretsIn(key, remainder).some((secret) => secret && !secret.startsWith("$"));
  return isSecret ? { leftOutBecause: "it holds a secret that cannot be generated" } : { value: text };
}

/** One step for each combination of flags. */
export function variableCalls(
  rewriter: Rewriter,
  member: Member,
  copyName: string,
  choices: Choice[],
): CopyCall[] {
  const kept = choices.filter((choice) => "value" in choice);
  const groups = groupBy(kept, ({ isGiven, flags }) => [JSON.stringify([isGiven, flags])]);
  return [...groups.values()].map((group) => {
    const variables = Object.fromEntries(group.map(({ name, value }) => [name, value]));
    const from = stepNameOf(member);
    return {
      ...callTo("coolify.set_application_variables", { uuid: from, variables, ...group[0]?.flags }),
      quiet: true,
      literal: !group[0]?.isGiven,
      takes: [
        { from, into: ["uuid"] },
        ...group.flatMap(({ name, value }) => rewriter.takesOf(value, ["variables", name])),
      ],
      foreseen: {
        title: `set ${Object.keys(variables).join(", ")} on application ${copyName}`,
        coversDangers: true,
        shownFields: [],
      },
      within: true,
    };
  });
}
