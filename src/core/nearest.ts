import { distance } from "fastest-levenshtein";

const MAX_COMPARED_LENGTH = 100;

/** The candidates that look most like a mistyped or shortened `wanted`, best first. */
export function nearest(wanted: string, candidates: Iterable<string>, count = 3): string[] {
  const needle = wanted.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, cost: cost(needle, candidate.toLowerCase()) }))
    .filter((entry) => entry.cost <= 0.6)
    .sort((a, b) => a.cost - b.cost)
    .slice(0, count)
    .map((entry) => entry.candidate);
}

function cost(needle: string, candidate: string): number {
  const share = distance(needle, candidate) / Math.max(needle.length, candidate.length, 1);
  return candidate.includes(needle) ? share / 2 : share;
}

/** A sentence to append to a message, or nothing when no candidate is close. */
export function didYouMean(wanted: string, candidates: Iterable<string>): string {
  const [best] = nearest(wanted, candidates, 1);
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}
