import type { Span } from "../mask.ts";

export interface Value extends Span {
  text: string;
  quoted: boolean;
}

const MAX_QUOTED_LENGTH = 10_000;
/** In JSON that is itself in a string, quotes are escaped. */
const OPENING = /(?:[bru]?(?=["']))?(\\{0,7}["'`]|&quot;)/y;

/** Passwords hold `&`, `;` and `,` too, so these end a word only where another field or nothing follows. */
export const WORD =
  /(?:(?![&;,|](?:$|[\s&"'\\]|[\w.[\]-]{1,40}=|[A-Za-z_]{1,40}:|[A-Z][a-z]{1,15} [A-Za-z ]{1,25}=)|\\+[nr"']|["'`](?![A-Za-z\d])|<\/)\S){1,10000}/y;
export const QUERY_VALUE = /[^\s&"'<>\\]{1,10000}/y;
/** In a connection string, a value may hold spaces. */
export const UP_TO_SEMICOLON = /\{[^\n}]{1,200}\}(?=;)|[^\s;"'=][^\n;"'=]{0,200}(?=;)/y;
export const REST_OF_LINE = /[^\s"'\\][^\r\n"'\\]{0,1000}/y;

/** The value that starts at `at`: a quoted string, or else the match of the first pattern in `bare` that fits. */
export function valueAt(text: string, at: number, bare: RegExp[] = [WORD]): Value | undefined {
  OPENING.lastIndex = at;
  const quote = OPENING.exec(text)?.[1];
  if (quote === undefined) return bareValue(text, at, bare);
  const start = OPENING.lastIndex;
  const end = closingQuote(text, start, quote);
  if (end === undefined) return bareValue(text, start, [WORD]);
  const inside = text.slice(start, end);
  // The quote closed a string that ends with the name, as in `"password: " + value`.
  return /^[\s,:;)}\]]/.test(inside) ? undefined : { start, end, text: inside, quoted: true };
}

function closingQuote(text: string, start: number, quote: string): number | undefined {
  const end = Math.min(text.length, start + MAX_QUOTED_LENGTH);
  for (let at = start; at < end && text[at] !== "\n"; at++) {
    if (text.startsWith(quote, at)) return at;
    if (text[at] === "\\") at++;
  }
  return undefined;
}

function bareValue(text: string, start: number, patterns: RegExp[]): Value | undefined {
  for (const pattern of patterns) {
    pattern.lastIndex = start;
    const word = pattern.exec(text)?.[0];
    if (word === undefined) continue;
    const value = withoutPunctuation(word);
    return { start, end: start + value.length, text: value, quoted: false };
  }
  return undefined;
}

const OPENERS: Record<string, string> = { ")": "(", "]": "[", "}": "{", ">": "<" };

/** A full stop, or a bracket that was opened before the value, belongs to the text around it. */
function withoutPunctuation(word: string): string {
  const tail = /[.)\]}>]{1,5}$/.exec(word.slice(-5))?.[0] ?? "";
  const own = [...tail].findLastIndex((sign) => word.includes(OPENERS[sign] ?? "\n"));
  return word.slice(0, word.length - tail.length + own + 1);
}
