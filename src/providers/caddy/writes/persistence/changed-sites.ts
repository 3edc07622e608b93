import { findDeviations } from "../../caddyfile/proof/compare.ts";
import { withSortedSets } from "../../caddyfile/proof/settings.ts";

/** The names of the sites in which two configs differ, and `undefined` if other settings do. */
export function listChangedSites(before: unknown, after: unknown): (string | undefined)[] {
  const [old, now] = [withSortedSets(before), withSortedSets(after)];
  return [...new Set(findDeviations(old, old, now).map(({ site }) => site))];
}
