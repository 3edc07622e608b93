const FILLER_WORDS = new Set(
  "a an and by for from how i in is it its me my of on or the to what with".split(" "),
);

/** A word as the search indexes know it, or nothing for one that says nothing. */
export function searchTerm(term: string): string | null {
  const word = term.toLowerCase();
  return FILLER_WORDS.has(word) ? null : word.replace(/ies$/, "y").replace(/(?<=\w\w[^su])s$/, "");
}
