import type { JsonObject } from "../core/result.ts";
import type { Check, Sent } from "../provider-api/write.ts";
import { differingFields, type IsEqual } from "./compare.ts";

/** A write that sets some fields of one resource. */
export interface FieldWrite {
  /** The earlier values. If the resource still has all of them, the write did not apply. */
  before: JsonObject;
  wanted: JsonObject;
  isEqual?: IsEqual;
}

export interface ReadBack {
  status: "confirmed" | "untouched" | "mismatch";
  /** The fields that lack their wanted value. */
  differing: string[];
}

/** Decides whether a write applied, from the resource as it is now. */
export function judgeReadBack(current: JsonObject, { before, wanted, isEqual }: FieldWrite): ReadBack {
  const differing = differingFields(current, wanted, isEqual);
  if (differing.length === 0) return { status: "confirmed", differing };
  const isAsBefore = differingFields(current, before, isEqual).length === 0;
  return { status: isAsBefore ? "untouched" : "mismatch", differing };
}

/** A read-back as the answer of `check`. `name` follows "The", as in `volume "data"`. No value is quoted. */
export function toCheck(
  name: string,
  { status, differing }: ReadBack,
  delivery: Sent["delivery"],
): Check<never> {
  const fields = differing.join(", ");
  const confirmed = delivery === "unneeded" ? "was already as requested" : "reads back as requested";
  const messages = {
    confirmed: `The ${name} ${confirmed}.`,
    untouched: `The ${name} still has its earlier ${fields}.`,
    mismatch: `The ${name} does not have the requested ${fields}, and is not as it was before either.`,
  };
  return { status, message: messages[status] };
}

/** The answer of `undo.drift`. `current` is undefined if the resource is gone, and `written` is what the write left. */
export function describeDrift(
  name: string,
  current: JsonObject | undefined,
  written: JsonObject,
  isEqual?: IsEqual,
): string | undefined {
  if (!current) return `The ${name} no longer exists.`;
  const changed = differingFields(current, written, isEqual);
  return changed.length > 0 ? `The ${name} has changed since: ${changed.join(", ")}.` : undefined;
}
