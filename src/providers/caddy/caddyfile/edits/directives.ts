import { Problem } from "../../../../core/problem.ts";

/** The comments by which Stackhand finds its own `handle` blocks again. Users' files hold them, so they cannot change. */
export const OWN_COMMENTS = {
  wrapper: "# Caddy would otherwise run some of these before the rules above.",
  oneRoute: "# Keeps the rules of this site in one route.",
};

/** Text, or text that ends with one of Caddy's placeholders. A placeholder cannot be written in any other way. */
export type Value = string | { text: string; placeholder: "uri" };

/** A line to write, with its block. Caddy reads a first argument that starts with `/`, `@` or `*` as a matcher. */
export interface Directive {
  words: Value[];
  block?: Directive[];
}

export function directive(words: Value[], block?: Directive[]): Directive {
  return { words, block };
}

/** Writes a value as exactly one token, which Caddy takes literally. */
export function formatValue(value: Value): string {
  const text = typeof value === "string" ? value : value.text;
  if (/[{}"`\\\p{Cc}\p{Cs}\u2028\u2029]/u.test(text)) {
    throw new Problem(
      "unsupported",
      "A value with a brace, a double quote, a backtick, a backslash or a line break cannot be written to a Caddyfile. Leave that character out.",
    );
  }
  const whole = typeof value === "string" ? text : `${text}{${value.placeholder}}`;
  return /^$|^#|^<<|\s/.test(whole) ? `"${whole}"` : whole;
}

/** `unit` is one level of indentation. */
export function formatDirectives(directives: Directive[], unit = "\t"): string[] {
  return directives.flatMap(({ words, block }) => {
    if (words[0] === "import")
      throw new Problem("unsupported", 'A line of a Caddyfile cannot start with "import". Use another name.');
    const line = words.map(formatValue).join(" ");
    return block ? [`${line} {`, ...formatDirectives(block, unit).map((inner) => unit + inner), "}"] : [line];
  });
}

/** The text that a person can paste: a comment that says where, and the lines. Never throws. */
export function formatPaste(comment: string | undefined, directives: Directive[] = []): string {
  const comments = comment === undefined ? [] : [`# ${comment.replace(/[\\\p{Cc}]|\{\$/gu, " ")}`];
  try {
    return [...comments, ...formatDirectives(directives)].join("\n");
  } catch (error) {
    if (error instanceof Problem) return `# ${error.message}`;
    throw error;
  }
}
