import type { Match } from "./known-values.ts";
import type { Span } from "./mask.ts";
import { StringMatcher } from "./string-matcher.ts";

/**
 * A fragment that overlaps a name's edge stays readable only if a secret contains this much of the name. Otherwise
 * anyone who can rename a resource could guess a secret a few characters at a time.
 */
const SHARED_LENGTH = 12;

/** The ids, names and domains that providers list. These stay readable even if a secret variable contains them. */
export class PublicNames extends StringMatcher {
  constructor() {
    super(Number.POSITIVE_INFINITY);
  }
}

/** Drops the matches that are part of a public name. `isInSecret` tests whether a known secret contains a text. */
export function withoutNames(
  text: string,
  matches: Match[],
  lists: PublicNames[],
  isInSecret: (part: string) => boolean,
): Match[] {
  const names = matches.length > 0 ? outermost(lists.flatMap((list) => list.find(text))) : [];
  if (names.length === 0) return matches;

  const edges = new Map<string, boolean>();
  const explains = (name: Span, match: Match) => {
    if (name.start <= match.start && name.end >= match.end) return true;
    if (!match.isFragment || name.end - name.start < SHARED_LENGTH) return false;
    const start = match.start < name.start ? name.start : name.end - SHARED_LENGTH;
    const edge = text.slice(start, start + SHARED_LENGTH);
    if (!edges.has(edge)) edges.set(edge, isInSecret(edge));
    return edges.get(edge);
  };
  const byStart = matches.toSorted((one, other) => one.start - other.start);
  let passed = 0;
  return byStart.filter((match) => {
    while ((names[passed]?.end ?? Number.POSITIVE_INFINITY) <= match.start) passed++;
    let reached = passed;
    while ((names[reached]?.start ?? Number.POSITIVE_INFINITY) < match.end) reached++;
    return !names.slice(passed, reached).some((name) => explains(name, match));
  });
}

/** Sorts spans, and drops those inside another. */
function outermost(spans: Span[]): Span[] {
  let reached = 0;
  return spans
    .sort((one, other) => one.start - other.start || other.end - one.end)
    .filter(({ end }) => {
      const isNew = end > reached;
      reached = Math.max(reached, end);
      return isNew;
    });
}
