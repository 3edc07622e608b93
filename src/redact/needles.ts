import type { Span } from "./mask.ts";

export const MIN_NEEDLE_LENGTH = 4;

/** Finds many strings in a text in one pass. */
export class Needles {
  private readonly needles = new Set<string>();
  /** The lengths of the needles, by their first few characters. */
  private readonly lengths = new Map<number, Set<number>>();

  /** A needle that is shorter than `shortestAnywhere` is found as a whole word only. */
  constructor(private readonly shortestAnywhere: number) {}

  add(needle: string): void {
    if (needle.length < MIN_NEEDLE_LENGTH) return;
    const key = keyAt(needle, 0);
    this.needles.add(needle);
    this.lengths.set(key, (this.lengths.get(key) ?? new Set()).add(needle.length));
  }

  /** In order, and without those that lie within another. */
  find(text: string): Span[] {
    if (this.needles.size === 0) return [];
    const spans: Span[] = [];
    let reached = 0;
    for (let start = 0; start + MIN_NEEDLE_LENGTH <= text.length; start++) {
      const end = start + this.longestMatchAt(text, start);
      if (end === start || end <= reached) continue;
      spans.push({ start, end });
      reached = end;
    }
    return spans;
  }

  private longestMatchAt(text: string, at: number): number {
    const lengths = this.lengths.get(keyAt(text, at));
    if (!lengths) return 0;
    let longest = 0;
    for (const length of lengths) {
      if (length <= longest || at + length > text.length) continue;
      if (!this.needles.has(text.slice(at, at + length))) continue;
      const around = text.charAt(at - 1) + text.charAt(at + length);
      if (length >= this.shortestAnywhere || !/[a-z0-9]/i.test(around)) longest = length;
    }
    return longest;
  }
}

/** Packs the characters that every needle has at least into a small integer. */
function keyAt(text: string, at: number): number {
  let key = 0;
  for (let offset = 0; offset < MIN_NEEDLE_LENGTH; offset++)
    key = (key << 7) | (text.charCodeAt(at + offset) & 127);
  return key;
}
