import { Problem } from "../core/problem.ts";

export type Labels = Record<string, string>;

/** A key with several values, such as a machine's names, has each of them. */
export type Selectable = Record<string, string | string[]>;

const TERM = /^(!?)\s*([^\s!=(),]+)\s*(?:(!=|==?)\s*([^\s!=(),]*)|\s(in|notin)\s*\(([^()]*)\))?$/;

/** Reads a label selector: terms such as `env=prod`, `env!=prod`, `web`, `!web` or `env in (a,b)`, all of which must hold. */
export function parseSelector(selector: string): (labels: Selectable) => boolean {
  const tests = termsOf(selector).map(parseTerm);
  return (labels) => tests.every((test) => test(labels));
}

/** The keys that a selector asks about without a value, which is how it names a tag. */
export function tagsIn(selector: string): string[] {
  return termsOf(selector).flatMap((term) => /^!? ?([^\s!=()]+)$/.exec(term)?.[1] ?? []);
}

/** The values that a selector compares a key with, or undefined if it does not ask about that key. */
export function valuesIn(selector: string, key: string): string[] | undefined {
  const terms = termsOf(selector).map((term) => TERM.exec(term) ?? []);
  const own = terms.filter(([, , name]) => name === key);
  if (own.length === 0) return undefined;
  return own.flatMap(([, , , , value, , list]) => value ?? list?.split(",").map((item) => item.trim()) ?? []);
}

function termsOf(selector: string): string[] {
  return selector.split(/,(?![^()]*\))/).map((term) => term.trim().replace(/\s+/g, " "));
}

function parseTerm(term: string): (labels: Selectable) => boolean {
  const [, not, key, comparison, value = "", membership, list = ""] = TERM.exec(term) ?? [];
  if (!key || (not && (comparison || membership))) {
    throw new Problem(
      "invalid_arguments",
      `${JSON.stringify(term)} is not a label selector. Use key, !key, key=value, key!=value or key in (a,b), joined by commas.`,
    );
  }
  const negated = not === "!" || comparison === "!=" || membership === "notin";
  const values = membership ? list.split(",").map((item) => item.trim()) : [value];
  return (labels) => {
    const present = Object.hasOwn(labels, key);
    const hasValue = () => [labels[key] ?? ""].flat().some((each) => values.includes(each));
    const holds = present && (comparison || membership ? hasValue() : true);
    return holds !== negated;
  };
}
