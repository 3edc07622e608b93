import { Problem } from "../core/problem.ts";
import type { Scope } from "./scope.ts";
import { Turn } from "./turn.ts";

/**
 * Keeps the repeats of one call apart, in whichever process they arrive. One that failed beside the first would report
 * that nothing was done. The wait needs no limit of its own, since the first call's requests and its lease have one.
 */
export async function apartFromRepeats<Value>(
  { engine, request }: Scope,
  call: string,
  work: () => Promise<Value>,
): Promise<Value> {
  const { turns } = await engine.store();
  const turn = await Turn.take(turns, call, { patienceMs: Number.POSITIVE_INFINITY, signal: request.signal });
  if (!turn) throw new Problem("interrupted", "The call was cancelled.");
  try {
    return await work();
  } finally {
    await turn.end({ forget: true });
  }
}
