import { MASK } from "./mask.ts";

const SHORTEST_SECRET = 4;
/** Shorter secrets are matched as whole words only, and not in encoded forms. */
const SHORTEST_ANYWHERE = 8;
const FRAGMENT_LENGTH = 10;
/** Of a longer value, such as a key file, only this much is cut into fragments. */
const LONGEST_FRAGMENTED = 8192;
/** A longer value is looked for in pieces. That bounds the work at each place in a text, whatever the secrets are. */
const LONGEST_NEEDLE = 128;

/** Finds known secrets in text in one pass, however many there are: whole, encoded, or as a fragment. */
export class KnownValues {
  private readonly learnt = new Set<string>();
  private readonly needles = new Set<string>();
  /** The lengths of the needles, by their first few characters. */
  private readonly lengths = new Map<number, Set<number>>();

  add(secret: string): void {
    if (secret.length < SHORTEST_SECRET || this.learnt.has(secret)) return;
    this.learnt.add(secret);
    const forms = secret.length < SHORTEST_ANYWHERE ? [secret] : encodedForms(secret);
    for (const form of forms) {
      for (const needle of [...piecesOf(form), ...fragmentsOf(form)]) {
        const key = keyAt(needle, 0);
        this.needles.add(needle);
        this.lengths.set(key, (this.lengths.get(key) ?? new Set()).add(needle.length));
      }
    }
  }

  mask(text: string): string {
    if (this.needles.size === 0) return text;
    let masked = "";
    let maskedUpTo = 0;
    for (let at = 0; at + SHORTEST_SECRET <= text.length; at++) {
      const end = at + this.longestMatchAt(text, at);
      if (end === at || end <= maskedUpTo) continue;
      // Matches that touch or overlap share one mask.
      if (at > maskedUpTo || masked === "") masked += text.slice(maskedUpTo, at) + MASK;
      maskedUpTo = end;
    }
    return masked + text.slice(maskedUpTo);
  }

  private longestMatchAt(text: string, at: number): number {
    const lengths = this.lengths.get(keyAt(text, at));
    if (!lengths) return 0;
    let longest = 0;
    for (const length of lengths) {
      if (length <= longest || at + length > text.length) continue;
      if (!this.needles.has(text.slice(at, at + length))) continue;
      const around = text.charAt(at - 1) + text.charAt(at + length);
      if (length >= SHORTEST_ANYWHERE || !/[a-z0-9]/i.test(around)) longest = length;
    }
    return longest;
  }
}

/** Packs the characters that every needle has at least into a small integer. */
function keyAt(text: string, at: number): number {
  let key = 0;
  for (let offset = 0; offset < SHORTEST_SECRET; offset++)
    key = (key << 7) | (text.charCodeAt(at + offset) & 127);
  return key;
}

function encodedForms(secret: string): Set<string> {
  const bytes = Buffer.from(secret);
  const json = JSON.stringify(secret).slice(1, -1);
  // Inside a longer base64 text the secret can start at any of three alignments.
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  return new Set([
    secret,
    json,
    json.replaceAll("/", "\\/"),
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ "": secret }).toString().slice(1),
    bytes.toString("hex"),
    bytes.toString("base64"),
    ...base64.flatMap((part) => [part.toString("base64"), part.toString("base64url")]),
  ]);
}

/** The last piece overlaps the one before, so that none is short enough to occur by chance. */
function piecesOf(form: string): string[] {
  const pieces = [form.slice(-LONGEST_NEEDLE)];
  for (let at = 0; at + LONGEST_NEEDLE < form.length; at += LONGEST_NEEDLE)
    pieces.push(form.slice(at, at + LONGEST_NEEDLE));
  return pieces;
}

/** A stretch that reads like words is left out, or `shop-production-key` would blank every "production". */
function fragmentsOf(form: string): string[] {
  const fragments: string[] = [];
  for (let at = 0; at + FRAGMENT_LENGTH <= Math.min(form.length, LONGEST_FRAGMENTED); at++) {
    const fragment = form.slice(at, at + FRAGMENT_LENGTH);
    if (/\d.*[A-Za-z]|[A-Za-z].*\d|[a-z].*[A-Z]/.test(fragment) && !/\s/.test(fragment))
      fragments.push(fragment);
  }
  return fragments;
}
