import { z } from "zod";
import { Refusal } from "../model/refusal.ts";

const filtersSchema = z.record(
  z.string(),
  z.union([z.array(z.string()), z.record(z.string(), z.boolean()).transform((set) => Object.keys(set))]),
);

function parseFilters(text: string): Record<string, string[]> {
  try {
    return filtersSchema.parse(JSON.parse(text));
  } catch {
    throw new Refusal(500, `invalid character '${text[0]}' looking for beginning of value`);
  }
}

export const readFilters = (query: URLSearchParams) => parseFilters(query.get("filters") || "{}");

/** An item must match every filter: any one of its values, but all values of `label`. */
export function applyFilters<T>(
  items: T[],
  query: URLSearchParams,
  labelsOf: (item: T) => Record<string, string> | null,
  tests: Record<string, (item: T, value: string) => boolean>,
): T[] {
  const hasLabel = (item: T, label: string) => {
    const [key = "", value] = label.split(/=(.*)/s);
    const labels = labelsOf(item) ?? {};
    return Object.hasOwn(labels, key) && (value === undefined || labels[key] === value);
  };
  return Object.entries(readFilters(query)).reduce((kept, [name, values]) => {
    if (name === "label") return kept.filter((item) => values.every((label) => hasLabel(item, label)));
    const test = tests[name];
    if (!test) throw new Refusal(400, `Invalid filter '${name}'`);
    return kept.filter((item) => values.length === 0 || values.some((value) => test(item, value)));
  }, items);
}

/** The filter `name` is a regular expression, which may match a part of the name. */
export function matchesPattern(name: string, pattern: string): boolean {
  try {
    return new RegExp(pattern).test(name);
  } catch {
    return false;
  }
}

export const isTrue = (value: string) => value === "true" || value === "1";
