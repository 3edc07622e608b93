import type { WorkloadKind } from "../workloads.ts";
import { interpolated, literal, NOTHING, readEnvLine, type Template, textOf } from "./compose-syntax.ts";
import { isQuoted, type Stored } from "./delivery.ts";

/** The characters that Laravel trims from both ends of every value in a request, and a few more invisible ones. */
const TRIMMED = /[\s\x85\p{Cf}\u115f\u1160\u2065\u2800\u3164\uffa0\u{1d159}]|\u034f|\u17b4|\u17b5/u;

function endsOf(text: string): [first: string, last: string] {
  return [[...text.slice(0, 2)][0] ?? "", [...text.slice(-2)].at(-1) ?? ""];
}

export function wouldBeTrimmed(text: string): boolean {
  return endsOf(text).some((character) => TRIMMED.test(character));
}

function padded(template: Template): string {
  const [before, after] = endsOf(template).map((character) => (TRIMMED.test(character) ? NOTHING : ""));
  return `${before}${template}${after}`;
}

/**
 * The texts that Coolify could store for a value, the most readable first.
 *
 * Coolify never quotes JSON, and trims before it quotes, and single quotes cannot hold a last backslash. For those
 * values the text closes Coolify's quote and assigns the variable again: `KEY='' KEY='…'` or `KEY='' KEY="…" #'`.
 */
export function encodingsOf(key: string, template: Template): string[] {
  const text = textOf(template);
  const plain = text === undefined ? [] : [text];
  const singleQuoted = plain.map((each) => each.replaceAll("'", "\\'"));
  const doubleQuoted = template.replace(/["\\]/g, "\\$&").replaceAll("\r", "\\r");
  const encodings = [
    ...plain,
    padded(template),
    ...singleQuoted,
    padded(template.replaceAll(" #", () => ` ${NOTHING}#`)),
    ...singleQuoted.map((each) => `' ${key}='${each}`),
    `' ${key}="${doubleQuoted}" #`,
    // A compose application's build cannot read a single quote, so this one has it in octal.
    `' ${key}="${doubleQuoted.replaceAll("'", "\\0047")}" #`,
  ];
  return [...new Set(encodings)].filter((encoding) => !wouldBeTrimmed(encoding));
}

/** The value that a stored text stands for. A text that Coolify would corrupt is taken literally. */
export function decode(kind: WorkloadKind, stored: Stored): Template {
  const { key, value } = stored;
  if (!isQuoted(stored)) return interpolated(value) ?? literal(value);
  return (kind === "database" ? undefined : readEnvLine(key, `'${value}'`)) ?? literal(value);
}

/** The value that was given for a stored text. References to other variables stay as they were written. */
export function decodedValue(kind: WorkloadKind, stored: Stored): string {
  const template = decode(kind, stored);
  return textOf(template) ?? (isQuoted(stored) ? template : stored.value);
}
