import type { Span } from "../mask.ts";

// In every pattern of this folder, a repetition that could be retried from many starts is bounded,
// so that matching stays linear on hostile text.

export type Finder = (text: string) => Span[];

/**
 * Calls `judge` for each match of a global pattern, and continues after the last span that it returns. `matchAll` would
 * copy the pattern for each text, which costs more than the search of a short one.
 */
export function search(pattern: RegExp, judge: (match: RegExpExecArray, text: string) => Span[]): Finder {
  return (text) => {
    const spans: Span[] = [];
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      for (const span of judge(match, text)) {
        spans.push(span);
        pattern.lastIndex = Math.max(pattern.lastIndex, span.end);
      }
    }
    return spans;
  };
}

/** Finds the group named `secret`, which ends each match, or else the whole match. */
export function secretsOf(pattern: RegExp, accepts: (secret: string) => boolean = () => true): Finder {
  return search(pattern, (match) => {
    const secret = match.groups?.secret ?? match[0];
    const end = endOf(match);
    return accepts(secret) ? [{ start: end - secret.length, end }] : [];
  });
}

export function endOf(match: RegExpExecArray): number {
  return match.index + match[0].length;
}

/** `flatMap` would take longer than all the searches of a short text. */
export function allOf(...finders: Finder[]): Finder {
  return (text) => {
    const spans: Span[] = [];
    for (const find of finders) for (const span of find(text)) spans.push(span);
    return spans;
  };
}

/** Runs `finders` only on text that matches `sign`, a cheap test that all their matches pass. */
export function where(sign: RegExp, ...finders: Finder[]): Finder {
  const find = allOf(...finders);
  return (text) => (sign.test(text) ? find(text) : []);
}
