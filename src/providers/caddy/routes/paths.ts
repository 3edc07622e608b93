import { Problem } from "../../../core/problem.ts";
import { stringsAt } from "../../../provider-kit/caddy/json.ts";
import type { HandlerStep } from "../../../provider-kit/caddy/routes.ts";

const MAX_PATH_LENGTH = 200;
const EVERY_PATH = "*";

/** Turns `/api`, `/api/` or `/api/*` into `/api`. */
export function parsePrefix(text: string): string {
  const prefix = text.trim().replace(/\/\*?$/, "");
  if (prefix === "") {
    throw new Problem(
      "invalid_arguments",
      '"path" is the whole site. Point that at another backend with caddy.update_proxy.',
    );
  }
  const isPath = prefix.length <= MAX_PATH_LENGTH && /^(\/[\w.~@+-]+)+$/.test(prefix);
  if (isPath && !/\/\.+(\/|$)/.test(prefix)) return prefix;
  throw new Problem(
    "invalid_arguments",
    `"path" must be a prefix such as /api or /api/v2: at most ${MAX_PATH_LENGTH} letters, digits and / . _ ~ @ + -, without a wildcard, a query or "..".`,
  );
}

/** The patterns that match a prefix and everything below it, and not a longer word such as /apix. */
export function patternsFor(prefix: string): string[] {
  return [prefix, `${prefix}/*`];
}

/** The path patterns that limit a step, in lower case as Caddy compares them. Inner ones may see a rewritten path. */
export function patternsOf({ conditions }: Pick<HandlerStep, "conditions">): string[] {
  const outermost = conditions.find((sets) => sets.every((set) => set.path !== undefined));
  const patterns = outermost?.flatMap((set) => stringsAt(set, "path")) ?? [EVERY_PATH];
  return patterns.map((pattern) => pattern.toLowerCase());
}

function fixedPartOf(pattern: string): string {
  return pattern.split(/[*{]/)[0] ?? "";
}

/** False only if no path can match both lists. */
export function mayOverlap(patterns: string[], others: string[]): boolean {
  const reaches = (pattern: string, other: string) =>
    pattern === other ||
    (fixedPartOf(pattern) !== pattern && fixedPartOf(other).startsWith(fixedPartOf(pattern)));
  return patterns.some((one) => others.some((other) => reaches(one, other) || reaches(other, one)));
}

/** Whether the patterns take any path below the prefix, and not only some that are more specific. */
export function coversPrefix(patterns: string[], prefix: string): boolean {
  const below = `${prefix.toLowerCase()}/`;
  return patterns.some((pattern) => pattern.includes("*") && below.startsWith(fixedPartOf(pattern)));
}

/** Whether the patterns are one of the usual ways to write the prefix: `/api/*`, `/api*` or `/api /api/*`. */
export function isSamePrefix(patterns: string[], prefix: string): boolean {
  const bare = (pattern: string) => pattern.toLowerCase().replace(/\/?\*?$/, "");
  return coversPrefix(patterns, prefix) && patterns.every((pattern) => bare(pattern) === bare(prefix));
}

/** The requests that some steps take, in words: `/api/*, /health`. */
export function describePaths(steps: HandlerStep[]): string {
  const patterns = new Set(steps.flatMap(patternsOf));
  return [...patterns]
    .map((pattern) => (pattern === EVERY_PATH ? "some other requests" : pattern))
    .join(", ");
}
