import { randomInt } from "node:crypto";
import type { Span } from "./mask.ts";

export const FRAGMENT_LENGTH = 10;

/** Random, so that nobody can send values whose hashes collide. */
const [HIGH_BASE, LOW_BASE] = [randomInt(2 ** 31) * 2 + 1, randomInt(2 ** 31) * 2 + 1];
const FIRST_SLOTS = 64;
const MAX_LOAD = 0.8;
const SPACE = 32;

/**
 * The short substrings of secrets, as a table of 63-bit hashes. A Set of strings would take several times the memory.
 */
export class Fragments {
  /** Two numbers a slot. The second is odd, or zero if the slot is free. */
  private table = new Int32Array(0);
  private count = 0;

  /** Adds the substring at every `stride`th position. */
  add(text: string, stride: number): void {
    const wanted = unlikeWords(text);
    eachHash(text, (high, low, start) => {
      if (start % stride !== 0 || !wanted[start]) return;
      if (2 * this.count >= this.table.length * MAX_LOAD) this.grow();
      if (this.put(high, low)) this.count++;
    });
  }

  find(text: string): Span[] {
    const spans: Span[] = [];
    if (this.count === 0) return spans;
    eachHash(text, (high, low, start) => {
      if (this.table[this.placeOf(high, low) + 1] !== 0) spans.push({ start, end: start + FRAGMENT_LENGTH });
    });
    return spans;
  }

  /** Returns false if the hash was already present. */
  private put(high: number, low: number): boolean {
    const place = this.placeOf(high, low);
    const isNew = this.table[place + 1] === 0;
    this.table[place] = high;
    this.table[place + 1] = low;
    return isNew;
  }

  /** The hash's slot, or the free slot for it. Indexed by the top bits, which depend on every character. */
  private placeOf(high: number, low: number): number {
    const { table } = this;
    let place = (high >>> (Math.clz32(table.length) + 1)) & ~1;
    while (table[place + 1] !== 0 && (table[place] !== high || table[place + 1] !== low))
      place = (place + 2) & (table.length - 1);
    return place;
  }

  private grow(): void {
    const old = this.table;
    this.table = new Int32Array(2 * Math.max(FIRST_SLOTS, old.length));
    for (let place = 0; place < old.length; place += 2) {
      const low = old[place + 1];
      if (low) this.put(old[place] ?? 0, low);
    }
  }
}

/**
 * Marks the substrings that mix letters with digits, or have upper case after lower case. The others look like words:
 * with them, `shop-production-key` would mask every "production".
 */
function unlikeWords(text: string): Uint8Array {
  const marks = new Uint8Array(text.length);
  // The last position of each class. `beforeCapital` is the last lower-case letter before an upper-case one.
  let [digit, letter, small, beforeCapital] = [-1, -1, -1, -1];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character >= "0" && character <= "9") digit = at;
    else if (character >= "a" && character <= "z") letter = small = at;
    else if (character >= "A" && character <= "Z") {
      letter = at;
      beforeCapital = small;
    }
    const start = at + 1 - FRAGMENT_LENGTH;
    if (Math.max(Math.min(digit, letter), beforeCapital) >= start) marks[start] = 1;
  }
  return marks;
}

const [HIGH_LEAVING, LOW_LEAVING] = [weightOfFirst(HIGH_BASE), weightOfFirst(LOW_BASE)];

/** Visits each substring without a space. Two rolling hashes make the cost per position constant. */
function eachHash(text: string, visit: (high: number, low: number, start: number) => void): void {
  let high = 0;
  let low = 0;
  let lastSpace = -1;
  for (let at = 0; at < text.length; at++) {
    const entering = text.charCodeAt(at);
    if (entering <= SPACE) lastSpace = at;
    high = Math.imul(high + entering, HIGH_BASE);
    low = Math.imul(low + entering, LOW_BASE);
    const start = at + 1 - FRAGMENT_LENGTH;
    if (start < 0) continue;
    if (lastSpace < start) visit(high, low | 1, start);
    const leaving = text.charCodeAt(start);
    high = (high - Math.imul(leaving, HIGH_LEAVING)) | 0;
    low = (low - Math.imul(leaving, LOW_LEAVING)) | 0;
  }
}

function weightOfFirst(base: number): number {
  let weight = 1;
  for (let power = 0; power < FRAGMENT_LENGTH; power++) weight = Math.imul(weight, base);
  return weight;
}
