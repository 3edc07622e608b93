export const MASK = "***";

/** Whether text holds the mask, whole or inside a value such as a URL. A longer row of stars is not the mask. */
export function holdsMask(text: string): boolean {
  return /(?<!\*)\*{3}(?!\*)/.test(text);
}

export interface Span {
  start: number;
  end: number;
}

/** Spans that touch or overlap share one mask. */
export function maskSpans(text: string, spans: Span[]): string {
  let masked = "";
  let maskedUpTo = 0;
  for (const { start, end } of spans.toSorted((one, other) => one.start - other.start)) {
    if (start > maskedUpTo || masked === "") masked += text.slice(maskedUpTo, start) + MASK;
    maskedUpTo = Math.max(maskedUpTo, end);
  }
  return masked + text.slice(maskedUpTo);
}

/** A value requested with `reveal`. The only value that the redactor leaves unmasked. */
export class Revealed {
  constructor(private readonly value: unknown) {}

  toJSON(): unknown {
    return this.value;
  }
}
