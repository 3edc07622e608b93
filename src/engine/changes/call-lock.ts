import { Problem } from "../../core/problem.ts";
import { Lock } from "../journal/lock.ts";
import type { CallScope } from "../runtime/call-scope.ts";

/**
 * Keeps the repeats of one call apart, in whichever process they arrive. One that failed beside the first would report
 * that nothing was done. The wait needs no limit of its own, since the first call's requests and its lease have one.
 */
export async function withCallLock<Value>(
  { engine, request }: CallScope,
  call: string,
  work: () => Promise<Value>,
): Promise<Value> {
  const { locks } = await engine.store();
  const lock = await Lock.take(locks, call, { timeoutMs: Number.POSITIVE_INFINITY, signal: request.signal });
  if (!lock) throw new Problem("interrupted", "The call was cancelled.");
  try {
    return await work();
  } finally {
    await lock.end({ forget: true });
  }
}
