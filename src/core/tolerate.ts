import { hasReason, UpstreamProblem } from "./problem.ts";
import type { Reason } from "./result.ts";

/** The value, or nothing if reading it failed for one of these reasons. */
export function unless<Value>(read: Promise<Value>, ...reasons: Reason[]): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    if (hasReason(error, ...reasons)) return undefined;
    throw error;
  });
}

/** The value, or upstream's fault in its place. */
export function attempt<Value>(read: Promise<Value>): Promise<Value | UpstreamProblem> {
  return read.catch((error: unknown) => {
    if (error instanceof UpstreamProblem) return error;
    throw error;
  });
}
