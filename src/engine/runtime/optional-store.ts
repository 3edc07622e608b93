import { withTimeout } from "../../core/timeout.ts";
import type { Store } from "../../store/store.ts";
import type { Engine } from "./engine.ts";

const TIMEOUT_MS = 2000;

/** Access to the store for features that can do without it. After a failure it leaves the store alone for a while. */
export class OptionalStore {
  private pausedUntil = 0;

  constructor(
    private readonly engine: Engine,
    /** How long to pause, given how long the failed attempt took. */
    private readonly pauseMs: (failedAfterMs: number) => number,
  ) {}

  /** Returns nothing if the store fails, is slow, or is being left alone. */
  async attempt<Value>(use: (store: Store) => Promise<Value>): Promise<Value | undefined> {
    // An engine that is closing must not open its store again.
    if (Date.now() < this.pausedUntil || this.engine.signal.aborted) return undefined;
    const startedAt = Date.now();
    try {
      return await withTimeout(
        this.engine.store().then(use),
        TIMEOUT_MS,
        () => new Error("The store is slow."),
      );
    } catch {
      this.pausedUntil = Date.now() + this.pauseMs(Date.now() - startedAt);
      return undefined;
    }
  }
}
