import { isJsonObject, type NextCall } from "./result.ts";

export const BATCH = "stack.batch";
export const BATCH_TOOLS = ["control", "deploy", "set_env", "expose", "write_operation"] as const;
export const MAX_CALLS = 50;

export function batchOf(calls: NextCall[]): NextCall {
  return { tool: "write_operation", args: { operation: BATCH, args: { calls } } };
}

export function fitsInBatch(fix: unknown): fix is NextCall {
  return isJsonObject(fix) && BATCH_TOOLS.some((tool) => tool === fix.tool);
}
