import type { Match } from "./known-values.ts";
import type { Span } from "./mask.ts";
import { Needles } from "./needles.ts";

/**
 * A secret must hold this much of a name for the name to explain a fragment across its edge. Otherwise whoever may
 * rename a resource could spell a secret out, a few characters at a time.
 */
const SHARED_LENGTH = 12;

/** The ids, names and domains that upstream lists. They are no secret, though variables and documents repeat them. */
export class PublicNames extends Needles {
  constructor() {
    super(Number.POSITIVE_INFINITY);
  }
}

/** The matches that no name in the text explains. `isInSecret` says whether a known secret holds some text. */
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

/** In order, and without those that lie within another. */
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
