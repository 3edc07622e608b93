import { unescape as percentDecode } from "node:querystring";
import type { Span } from "./mask.ts";

/**
 * Recognises a caller's own text where a message or a reply repeats it. Were it masked there whenever it is part of
 * a secret, a series of guesses would spell the secret out.
 */
export class Echoes {
  private readonly texts: string[] = [];
  private spelling: string | undefined;

  constructor(given?: unknown) {
    this.add(given);
  }

  /** Takes every key and value, also those of JSON that was passed as text. */
  add(given: unknown): void {
    const waiting = [given];
    while (waiting.length > 0) {
      const item = waiting.pop();
      if (typeof item === "string") {
        this.texts.push(item);
        if (/^\s*[[{]/.test(item)) waiting.push(parsed(item));
      } else if (typeof item === "number") this.texts.push(String(item));
      else if (Array.isArray(item)) for (const element of item) waiting.push(element);
      else if (typeof item === "object") for (const entry of Object.entries(item ?? {})) waiting.push(entry);
    }
    this.spelling = undefined;
  }

  /**
   * Whether all of `part` is the caller's. A secret of which the caller has only a piece is not, so a right guess
   * uncovers nothing. Letters and digits decide, since an echo may be quoted, escaped or put in lower case.
   */
  covers(part: string): boolean {
    if (this.texts.some((text) => text.includes(part))) return true;
    this.spelling ??= this.texts.flatMap(encodingsOf).map(spellingOf).join(" ");
    const spelling = spellingOf(part);
    return spelling.length * 2 > part.length && this.spelling.includes(spelling);
  }
}

/** The spans, joined where they touch, without those that all of `sources` know for an echo. */
export function withoutEchoes(text: string, spans: Span[], sources: Echoes[]): Span[] {
  const judged = new Map<string, boolean>();
  return joined(spans).filter(({ start, end }) => {
    const part = text.slice(start, end);
    const isEcho = judged.get(part) ?? sources.every((source) => source.covers(part));
    judged.set(part, isEcho);
    return !isEcho;
  });
}

function joined(spans: Span[]): Span[] {
  const runs: Span[] = [];
  for (const { start, end } of spans.toSorted((one, other) => one.start - other.start)) {
    const last = runs.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else runs.push({ start, end });
  }
  return runs;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function encodingsOf(text: string): string[] {
  const encoded = [encodeURIComponent(text.toWellFormed()), new URLSearchParams({ "": text }).toString()];
  return [...new Set([text, percentDecode(text), JSON.stringify(text).slice(1, -1), ...encoded])];
}

function spellingOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");
}
