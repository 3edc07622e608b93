import { randomInt } from "node:crypto";
import type { Span } from "./mask.ts";

export const FRAGMENT_LENGTH = 10;

/** Random, so that nobody can send values whose hashes collide. */
const [HIGH_BASE, LOW_BASE] = [randomInt(2 ** 31) * 2 + 1, randomInt(2 ** 31) * 2 + 1];
const LOW_BITS = 21;
const FIRST_SLOTS = 64;
const MOST_LOAD = 0.8;

/** The short stretches of secrets, as a table of 53-bit hashes. As strings in a Set each would take some 70 bytes. */
export class Fragments {
  /** Zero marks a free slot. */
  private slots = new Float64Array(0);
  private count = 0;

  /** Takes the stretch at every `stride`th place. */
  add(text: string, stride: number): void {
    const wanted = unlikeWords(text);
    eachHash(text, (hash, start) => {
      if (start % stride !== 0 || !wanted[start]) return;
      if (this.count >= this.slots.length * MOST_LOAD) this.grow();
      const slot = this.slotOf(hash);
      if (this.slots[slot] === 0) this.count++;
      this.slots[slot] = hash;
    });
  }

  find(text: string): Span[] {
    const spans: Span[] = [];
    if (this.count === 0) return spans;
    eachHash(text, (hash, start) => {
      if (this.slots[this.slotOf(hash)] === hash) spans.push({ start, end: start + FRAGMENT_LENGTH });
    });
    return spans;
  }

  /** Where the hash is, or else where it belongs. */
  private slotOf(hash: number): number {
    const { slots } = this;
    let slot = Math.floor((hash / 2 ** 53) * slots.length);
    while (slots[slot] !== 0 && slots[slot] !== hash) slot = (slot + 1) & (slots.length - 1);
    return slot;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Float64Array(Math.max(FIRST_SLOTS, old.length * 2));
    for (const hash of old) if (hash !== 0) this.slots[this.slotOf(hash)] = hash;
  }
}

/**
 * Marks the stretches that have no space, and mix letters with digits or have a capital after a small letter.
 * The others read like words, and with them `shop-production-key` would blank every "production".
 */
function unlikeWords(text: string): Uint8Array {
  const marks = new Uint8Array(text.length);
  // Where each was last seen. `beforeCapital` is the last small letter that a capital has followed.
  let [space, digit, letter, small, beforeCapital] = [-1, -1, -1, -1, -1];
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character <= " ") space = at;
    else if (character >= "0" && character <= "9") digit = at;
    else if (character >= "a" && character <= "z") letter = small = at;
    else if (character >= "A" && character <= "Z") [letter, beforeCapital] = [at, small];
    const start = at + 1 - FRAGMENT_LENGTH;
    if (space < start && Math.max(Math.min(digit, letter), beforeCapital) >= start) marks[start] = 1;
  }
  return marks;
}

const [HIGH_LEAVING, LOW_LEAVING] = [weightOfFirst(HIGH_BASE), weightOfFirst(LOW_BASE)];

/** Two rolling hashes, so that each place costs the same few multiplications. */
function eachHash(text: string, visit: (hash: number, start: number) => void): void {
  let high = 0;
  let low = 0;
  for (let at = 0; at < text.length; at++) {
    const entering = text.charCodeAt(at);
    high = Math.imul(high + entering, HIGH_BASE);
    low = Math.imul(low + entering, LOW_BASE);
    const start = at + 1 - FRAGMENT_LENGTH;
    if (start < 0) continue;
    visit((high >>> 0) * 2 ** LOW_BITS + (low >>> (32 - LOW_BITS)) || 1, start);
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
