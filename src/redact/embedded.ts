// Every repetition that could be retried from many starts is bounded, so matching stays linear on hostile values.

/** A key in a connection string, an option list, JSON or YAML. */
const NAME = /(?<![\w.-])([\w.-]{1,80})\\?["']?(?: ?= ?|: ?(?=\\?["'])|: )/g;

/** A value in JSON, double-escaped JSON, single quotes or ODBC's braces, or unquoted. */
const VALUE =
  /"((?:[^"\\\n]|\\.){1,4000})"|\\"([^"\n]{1,4000})\\"|'([^'\n]{1,4000})'|\{([^{}"\n]{1,500})\}|([^\s;"'{[][^\s;"']*)/y;

/** Passwords known only by position: in a URL, a Go DSN, an Oracle login or a line of `.pgpass`. */
const POSITIONAL_PASSWORDS = [
  /:\/\/[^\s/:@"']{0,200}:([^\s/"']{1,500})@/g,
  /(?<![^\s"'=;,])(?!mailto:|sip:)[\w.-]{1,100}:(?!\/\/)([^\s"']{1,200})@(?!sha\d)(?:(?:tcp[46]?|unix)?\(|\/|[\w.-]{1,255}(?:[:/]|$))/g,
  /(?:^|:)[\w$]{1,100}\/([^\s"'/]{1,500})@(?:\/\/)?[\w.-]{1,255}:\d{1,5}[:/]/g,
  /^[\w.*-]{1,255}:(?:\d{1,5}|\*):[^\s:]{1,100}:[^\s:]{1,100}:(\S{1,500})$/gm,
];

/** The parts of a structured value that are passwords by position, or have a `wanted` name. */
export function embeddedIn(value: string, wanted: (name: string) => boolean): [name: string, part: string][] {
  if (!/[=:]/.test(value)) return [];
  const found: [string, string][] = [];
  let reached = 0;
  for (const { 0: label, 1: name = "", index } of value.matchAll(NAME)) {
    // Parts do not overlap, so together they are no longer than the value.
    if (index < reached || !wanted(name)) continue;
    VALUE.lastIndex = index + label.length;
    const [whole = "", json, escaped, single, braced, bare] = VALUE.exec(value) ?? [];
    // Whether a comma or an ampersand ends a bare value depends on the unknown syntax, so take both readings.
    const short = bare?.split(/[,&]/, 1)[0];
    reached = index + label.length + whole.length;
    for (const part of [json, json && unescaped(json), escaped, single, braced, bare, short])
      if (part && !/^\$(?:\{|[A-Z_]+$)/.test(part)) found.push([name, part]);
  }
  for (const pattern of POSITIONAL_PASSWORDS)
    for (const [, password = ""] of value.matchAll(pattern)) found.push(["password", password]);
  return found;
}

function unescaped(json: string): string {
  try {
    return String(JSON.parse(`"${json}"`));
  } catch {
    return json;
  }
}
