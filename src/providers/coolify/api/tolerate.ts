import { hasReason } from "../../../core/problem.ts";
import type { Reason } from "../../../core/result.ts";
import { lacksAbility } from "../dialect.ts";

/** The value, or nothing if reading it failed for one of these reasons. */
export function unless<Value>(read: Promise<Value>, ...reasons: Reason[]): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (hasReason(error, ...reasons)) return undefined;
    throw error;
  });
}

/** The value, or nothing for a token that may act but not read. */
export function ifReadable<Value>(read: Promise<Value>): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (lacksAbility(error)) return undefined;
    throw error;
  });
}
