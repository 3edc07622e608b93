/**
 * A value in Compose's interpolation syntax, in one spelling: each `$` that is text is doubled, and references such
 * as `$NAME` stand as written. Two templates are equal if a container gets the same from both.
 */
export type Template = string;

/** Expands to nothing, whether or not EMPTY is set. It shields a space from trimming, and ` #` from being a comment. */
export const NOTHING = `\${EMPTY:+}`;

const DOLLAR = /\$(?:\$|[a-z_]\w*|\{[a-z_]\w*(?::?[-+?](?:[^{}\n]|\{[^{}\n]*\})*)?\}|\{)?/giu;
const RESPELT: Record<string, string> = { $: "$$", [NOTHING]: "" };
const SINGLE_QUOTED = /^'([^'\\]*(?:\\.[^'\\]*)*)'$/s;
/** The comment takes up Coolify's closing quote. */
const DOUBLE_QUOTED = /^"([^"\\]*(?:\\.[^"\\]*)*)" #'$/s;
const ESCAPE = /\\(0\d{0,3}|[abcfnrtv$"\\])/g;
const ESCAPED: Record<string, string> = {
  "\\": "\\",
  '"': '"',
  n: "\n",
  r: "\r",
  t: "\t",
  $: "$$",
  "0047": "'",
};

export function literal(text: string): Template {
  return text.replaceAll("$", () => "$$");
}

/** What Compose makes of text that it interpolates, or nothing if it refuses the file over it. */
export function interpolated(text: string): Template | undefined {
  if (text.match(DOLLAR)?.includes("${")) return undefined;
  return text.replace(DOLLAR, (token) => RESPELT[token] ?? token);
}

export function referencesIn(template: Template): string[] {
  return (template.match(DOLLAR) ?? []).filter((token) => token !== "$$");
}

/** The text that a template stands for, unless that depends on other variables. */
export function textOf(template: Template): string | undefined {
  return referencesIn(template).length > 0 ? undefined : template.replaceAll("$$", "$");
}

/** What Compose reads from `key=text` in a `.env` file, or nothing if the text spills into the lines around it. */
export function readEnvLine(key: string, text: string): Template | undefined {
  if (!text.startsWith("'")) {
    return text.includes("\n") ? undefined : interpolated((text.split(" #")[0] ?? "").trim());
  }
  const again = `'' ${key}=`;
  const last = text.startsWith(again) ? text.slice(again.length) : text;
  const single = SINGLE_QUOTED.exec(last)?.[1];
  if (single !== undefined) return literal(single.replace(/\\./gs, (pair) => (pair === "\\'" ? "'" : pair)));
  const double = DOUBLE_QUOTED.exec(last)?.[1];
  if (double === undefined || [...double.matchAll(ESCAPE)].some(([, code = ""]) => !(code in ESCAPED)))
    return undefined;
  return interpolated(double.replace(ESCAPE, (_, code: string) => ESCAPED[code] ?? ""));
}
