import { hasReason, ProviderProblem } from "./problem.ts";
import type { Reason } from "./result.ts";

/** The value, or nothing if reading it failed for one of these reasons. */
export function undefinedOn<Value>(read: Promise<Value>, ...reasons: Reason[]): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (hasReason(error, ...reasons)) return undefined;
    throw error;
  });
}

/** The value, or the provider's error if reading it failed. */
export function valueOrProblem<Value>(read: Promise<Value>): Promise<Value | ProviderProblem> {
  return read.catch((error: unknown) => {
    if (error instanceof ProviderProblem) return error;
    throw error;
  });
}
