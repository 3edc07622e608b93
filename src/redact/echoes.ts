import { unescape as percentDecode } from "node:querystring";
import type { Span } from "./mask.ts";

/**
 * Recognises the caller's own input where a message or a reply quotes it. If such text were masked whenever it is part
 * of a secret, a series of guesses would reveal the secret.
 */
export class Echoes {
  private readonly texts: string[] = [];
  private spelling: string | undefined;

  constructor(given?: unknown) {
    this.add(given);
  }

  /** Adds every key and value, including those of JSON passed as a string. */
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
   * Whether the caller sent all of `part`. A secret of which the caller sent only a piece stays masked, so a correct
   * guess reveals nothing. Compares only letters and digits, since an echo may be quoted, escaped or lower-cased.
   */
  covers(part: string): boolean {
    if (this.texts.some((text) => text.includes(part))) return true;
    this.spelling ??= this.texts.flatMap(encodingsOf).map(spellingOf).join(" ");
    const spelling = spellingOf(part);
    return spelling.length * 2 > part.length && this.spelling.includes(spelling);
  }
}

/** Merges adjacent spans, and drops those that every one of `sources` recognises as an echo. */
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
