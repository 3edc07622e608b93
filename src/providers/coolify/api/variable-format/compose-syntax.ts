/**
 * A value in Compose's interpolation syntax, normalised: each literal `$` is doubled, and references such as `$NAME`
 * stay as written. Two templates are equal if a container gets the same value from both.
 */
export type Template = string;

/**
 * Expands to nothing, whether or not EMPTY is set. Keeps a space from being trimmed, and ` #` from starting a comment.
 */
export const NOTHING = `\${EMPTY:+}`;

const DOLLAR = /\$(?:\$|[a-z_]\w*|\{[a-z_]\w*(?::?[-+?](?:[^{}\n]|\{[^{}\n]*\})*)?\}|\{)?/giu;
const NORMAL_FORMS: Record<string, string> = { $: "$$", [NOTHING]: "" };
const SINGLE_QUOTED = /^'([^'\\]*(?:\\.[^'\\]*)*)'$/s;
/** The trailing `#` comments out Coolify's closing quote. */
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

/** Parses text as Compose interpolates it. Undefined if Compose would reject the file. */
export function interpolated(text: string): Template | undefined {
  if (text.match(DOLLAR)?.includes("${")) return undefined;
  return text.replace(DOLLAR, (token) => NORMAL_FORMS[token] ?? token);
}

export function referencesIn(template: Template): string[] {
  return (template.match(DOLLAR) ?? []).filter((token) => token !== "$$");
}

/** The plain text of a template. Undefined if the template refers to other variables. */
export function textOf(template: Template): string | undefined {
  return referencesIn(template).length > 0 ? undefined : template.replaceAll("$$", "$");
}

/** Parses `key=text` as Compose reads a `.env` file. Undefined if the text would corrupt the lines around it. */
export function readEnvLine(key: string, text: string): Template | undefined {
  if (!text.startsWith("'")) {
    return text.includes("\n") ? undefined : interpolated((text.split(" #")[0] ?? "").trim());
  }
  const reassignment = `'' ${key}=`;
  const last = text.startsWith(reassignment) ? text.slice(reassignment.length) : text;
  const single = SINGLE_QUOTED.exec(last)?.[1];
  if (single !== undefined) return literal(single.replace(/\\./gs, (pair) => (pair === "\\'" ? "'" : pair)));
  const double = DOUBLE_QUOTED.exec(last)?.[1];
  if (double === undefined || [...double.matchAll(ESCAPE)].some(([, code = ""]) => !(code in ESCAPED)))
    return undefined;
  return interpolated(double.replace(ESCAPE, (_, code: string) => ESCAPED[code] ?? ""));
}
