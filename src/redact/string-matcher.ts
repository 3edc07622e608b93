import type { Span } from "./mask.ts";

export const MIN_MATCH_LENGTH = 4;

/** Finds many strings in a text in one pass. */
export class StringMatcher {
  private readonly literals = new Set<string>();
  /** The lengths of the strings, by their first few characters. */
  private readonly lengths = new Map<number, Set<number>>();
  /** One bit for each hash of a key in `lengths`, which avoids the lookup at most positions of a text. */
  private readonly filter = new Int32Array(16);

  /** A string that is shorter than `shortestAnywhere` is found as a whole word only. */
  constructor(private readonly shortestAnywhere: number) {}

  add(literal: string): void {
    if (literal.length < MIN_MATCH_LENGTH) return;
    let key = 0;
    for (let at = 0; at < MIN_MATCH_LENGTH; at++) key = nextKey(key, literal.charCodeAt(at));
    const bit = filterBitOf(key);
    this.filter[bit >>> 5] = (this.filter[bit >>> 5] ?? 0) | (1 << (bit & 31));
    this.literals.add(literal);
    this.lengths.set(key, (this.lengths.get(key) ?? new Set()).add(literal.length));
  }

  /** The matches in order, without those inside another match. */
  find(text: string): Span[] {
    if (this.literals.size === 0) return [];
    const spans: Span[] = [];
    let reached = 0;
    let key = 0;
    for (let at = 0; at < text.length; at++) {
      key = nextKey(key, text.charCodeAt(at));
      const start = at + 1 - MIN_MATCH_LENGTH;
      if (start < 0 || !this.mayHaveKey(key)) continue;
      const end = start + this.longestMatchAt(text, start, key);
      if (end === start || end <= reached) continue;
      spans.push({ start, end });
      reached = end;
    }
    return spans;
  }

  private mayHaveKey(key: number): boolean {
    const bit = filterBitOf(key);
    return ((this.filter[bit >>> 5] ?? 0) & (1 << (bit & 31))) !== 0;
  }

  private longestMatchAt(text: string, at: number, key: number): number {
    const lengths = this.lengths.get(key);
    if (!lengths) return 0;
    let longest = 0;
    for (const length of lengths) {
      if (length <= longest || at + length > text.length) continue;
      if (!this.literals.has(text.slice(at, at + length))) continue;
      const around = text.charAt(at - 1) + text.charAt(at + length);
      if (length >= this.shortestAnywhere || !/[a-z0-9]/i.test(around)) longest = length;
    }
    return longest;
  }
}

/** A key packs the last four characters into 28 bits. */
function nextKey(key: number, character: number): number {
  return ((key << 7) | (character & 127)) & 0xfffffff;
}

/** Fibonacci hashing, to a number below 512. */
function filterBitOf(key: number): number {
  return Math.imul(key, 0x9e3779b1) >>> 23;
}
