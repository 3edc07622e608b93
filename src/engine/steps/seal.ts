import { isDeepStrictEqual } from "node:util";
import type { Sealer } from "../../store/sealer.ts";
import type { CallScope } from "../runtime/call-scope.ts";
import type { PreparedStep, RunningStep } from "./types.ts";

/** Readies steps for the journal, which other callers can read: masks each diff further, and encrypts the rest. */
export function sealSteps({ redactor }: CallScope, sealer: Sealer, steps: RunningStep[]): void {
  for (const { record, sealed } of steps) {
    const { diff } = record;
    record.diff = redactor.stored(diff);
    if (!isDeepStrictEqual(record.diff, diff)) sealed.authorsDiff = diff;
    record.sealed = sealer.seal(sealed);
  }
}

/** A keyed hash of what the steps would do. A plan only runs if preparing it again gives the same hash. */
export function fingerprintOf(sealer: Sealer, steps: PreparedStep[]): string {
  return sealer.digest(steps.map(({ premise }) => premise));
}
