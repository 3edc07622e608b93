/** The term that applies to senders that no other term matches. */
const ENDING = /^([+?~-]?all$|redirect=)/i;

/** Merges SPF records into one that admits all their senders. The first `all` or `redirect` becomes its ending. */
export function mergeSpf(records: string[]): string {
  const terms = records.flatMap((record) => {
    const own = record.trim().split(/\s+/).slice(1);
    const all = own.findIndex((term) => /^[+?~-]?all$/i.test(term));
    // Mechanisms after an `all` never had any effect, and nor did a redirect.
    return all < 0
      ? own
      : own.filter((term, at) => /^exp=/i.test(term) || (at <= all && !/^redirect=/i.test(term)));
  });
  const ending = terms.find((term) => ENDING.test(term));
  const explanation = terms.find((term) => /^exp=/i.test(term));
  const mechanisms = terms
    .filter((term) => term !== ending)
    .map((term) => term.replace(/^redirect=/i, "include:"))
    .filter((term) => !ENDING.test(term) && !/^exp=/i.test(term));
  const keyOf = (term: string) => term.toLowerCase().replace(/^\+/, "");
  const distinct = mechanisms.filter((term, at) => mechanisms.map(keyOf).indexOf(keyOf(term)) === at);
  return ["v=spf1", ...distinct, ending, explanation].filter(Boolean).join(" ");
}
