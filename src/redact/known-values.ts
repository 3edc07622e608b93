import { Fragments } from "./fragments.ts";
import { maskSpans, type Span } from "./mask.ts";
import { MIN_MATCH_LENGTH, StringMatcher } from "./string-matcher.ts";

/** Shorter secrets are matched as whole words only, and not in encoded forms. */
const MIN_ANYWHERE_LENGTH = 8;
/** Only this much of a longer form, such as a key file, is cut into fragments. */
const MAX_FRAGMENTED_LENGTH = 8192;
/** Base64 and hex are less dense, so every fourth fragment is enough to find any 10 bytes of a secret. */
const BINARY_STRIDE = 4;
/** A longer value is searched for in pieces, which bounds the work at each position of a text. */
const MAX_PIECE_LENGTH = 128;

export interface Match extends Span {
  /** The match is only part of a secret. */
  isFragment: boolean;
}

/** Finds known secrets in text in linear time, however many there are: whole, encoded, or as a fragment. */
export class KnownValues {
  private readonly learnt = new Set<string>();
  private readonly pieces = new StringMatcher(MIN_ANYWHERE_LENGTH);
  private readonly fragments = new Fragments();

  add(secret: string): void {
    if (secret.length < MIN_MATCH_LENGTH || this.learnt.has(secret)) return;
    this.learnt.add(secret);
    this.addForm(secret, 1);
    if (secret.length < MIN_ANYWHERE_LENGTH) return;
    for (const form of escapedForms(secret)) if (form !== secret) this.addForm(form, 1);
    for (const form of binaryForms(secret)) this.addForm(form, BINARY_STRIDE);
  }

  find(text: string): Match[] {
    if (this.learnt.size === 0) return [];
    return [
      ...this.pieces.find(text).map(({ start, end }) => ({ start, end, isFragment: false })),
      ...this.fragments.find(text).map(({ start, end }) => ({ start, end, isFragment: true })),
    ];
  }

  holds(part: string): boolean {
    return [...this.learnt].some((secret) => secret.includes(part));
  }

  mask(text: string): string {
    return maskSpans(text, this.find(text));
  }

  private addForm(form: string, stride: number): void {
    for (const piece of piecesOf(form)) this.pieces.add(piece);
    this.fragments.add(form.slice(0, MAX_FRAGMENTED_LENGTH), stride);
  }
}

function escapedForms(secret: string): Set<string> {
  const json = JSON.stringify(secret).slice(1, -1);
  return new Set([
    json,
    json.replaceAll("/", "\\/"),
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ "": secret }).toString().slice(1),
  ]);
}

function binaryForms(secret: string): Set<string> {
  const bytes = Buffer.from(secret);
  // Inside a longer base64 text the secret can start at any of three alignments.
  const aligned = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  return new Set([
    bytes.toString("hex"),
    // The rest of a long secret is in the aligned forms.
    bytes.toString("base64").slice(-MAX_PIECE_LENGTH),
    ...aligned.flatMap((part) => [part.toString("base64"), part.toString("base64url")]),
  ]);
}

/** The last piece overlaps the one before, so that none is short enough to occur by chance. */
function piecesOf(form: string): string[] {
  const pieces = [form.slice(-MAX_PIECE_LENGTH)];
  for (let at = 0; at + MAX_PIECE_LENGTH < form.length; at += MAX_PIECE_LENGTH)
    pieces.push(form.slice(at, at + MAX_PIECE_LENGTH));
  return pieces;
}
