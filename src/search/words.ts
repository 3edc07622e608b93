import { stemmer } from "stemmer";

const FILLER_WORDS = new Set(
  `a an and are as at be been being by can could did do does for from has have how i if in into is it its just me
  my need of on onto or our please s should so some than that the their them there these this those to us want was
  we were what when where whether which why will with would you your`.split(/\s+/),
);

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** A word's indexed form, or null for a stop word. */
export function searchTerm(term: string): string | null {
  const word = term.toLowerCase();
  return FILLER_WORDS.has(word) ? null : stemmer(word);
}

export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap((word) => searchTerm(word) ?? []);
}
