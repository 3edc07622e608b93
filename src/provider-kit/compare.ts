import { isDeepStrictEqual } from "node:util";
import { isJsonObject, type JsonObject } from "../core/result.ts";
import type { Difference } from "../provider-api/write.ts";

/** Whether a provider's value counts as the expected one. Providers trim text, reorder lists and add defaults. */
export type IsEqual = (actual: unknown, expected: unknown, field: string) => boolean;

const isIdentical: IsEqual = (actual, expected) => isDeepStrictEqual(actual, expected);

/** Deep equality, except that `actual` may have extra members in its objects, and a missing value equals null. */
export function includesValue(actual: unknown, expected: unknown): boolean {
  if (expected === undefined) return true;
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((item, index) => includesValue(actual[index], item))
    );
  }
  if (!isJsonObject(expected)) return (actual ?? null) === expected;
  return (
    isJsonObject(actual) && Object.entries(expected).every(([key, item]) => includesValue(actual[key], item))
  );
}

/** Names the fields of `expected` that have another value in `actual`. Undefined fields are not compared. */
export function differingFields(actual: JsonObject, expected: JsonObject, isEqual = isIdentical): string[] {
  return Object.keys(expected).filter(
    (field) => expected[field] !== undefined && !isEqual(actual[field], expected[field], field),
  );
}

/** The diff of a write that sets the `wanted` fields. If it is empty, the write is `unchanged`. */
export function diffFields(before: JsonObject, wanted: JsonObject, isEqual?: IsEqual): Difference[] {
  return differingFields(before, wanted, isEqual).map((field) => ({
    field,
    before: before[field],
    after: wanted[field],
  }));
}
