import { Problem } from "../../core/problem.ts";
import { Lock } from "../journal/lock.ts";
import type { CallScope } from "../runtime/call-scope.ts";

export interface CallLock {
  /** Safe to call more than once. */
  release(): Promise<void>;
  isReleased(): boolean;
}

/**
 * Keeps repeats of one call from running at the same time, in any process. Otherwise a repeat could fail and report that
 * nothing was done while the first call succeeds. The wait has no timeout, since the holder's requests and lease do.
 */
export async function lockCall({ engine, request }: CallScope, key: string): Promise<CallLock> {
  const { locks } = await engine.store();
  const lock = await Lock.acquire(locks, key, {
    timeoutMs: Number.POSITIVE_INFINITY,
    signal: request.signal,
  });
  if (!lock) throw new Problem("interrupted", "The call was cancelled.");
  let released: Promise<void> | undefined;
  return {
    release() {
      released ??= lock.release({ forget: true });
      return released;
    },
    isReleased: () => released !== undefined,
  };
}
