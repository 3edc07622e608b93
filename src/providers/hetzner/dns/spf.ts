/** What decides about the senders that no other term names. */
const ENDING = /^([+?~-]?all$|redirect=)/i;

/** One SPF record that admits the senders of all. The first that has an ending keeps it. */
export function mergeSpf(records: string[]): string {
  const terms = records.flatMap((record) => {
    const own = record.trim().split(/\s+/).slice(1);
    const all = own.findIndex((term) => /^[+?~-]?all$/i.test(term));
    // Behind an `all`, no mechanism or redirect has had any effect.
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
