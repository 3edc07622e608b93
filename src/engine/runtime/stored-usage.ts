import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { withTimeout } from "../../core/timeout.ts";
import type { RequestUsage } from "../../store/request-usage.ts";
import type { SharedUsage } from "../../transport/meter.ts";
import type { Usage } from "../../transport/rate-limit.ts";
import type { Engine } from "./engine.ts";

const TIMEOUT_MS = 2000;
/** After a fault the store is left alone for this many times as long as the fault cost. */
const REST_FACTOR = 15;
const MIN_REST_MS = 1000;

/** A connection's request counts in the store. While that fails or lags, each process counts for itself. */
export class StoredUsage implements SharedUsage {
  /** Updates of one row would only wait for each other, on connections that the journal needs. */
  private readonly inTurn = pLimit(1);
  private restsUntil = 0;

  constructor(private readonly engine: Engine) {}

  async read(key: string): Promise<Usage | undefined> {
    const { databaseUrl, dataDir } = this.engine.config;
    // No store is made only to find it empty.
    if (!databaseUrl && !existsSync(join(dataDir, "journal.db"))) return undefined;
    return this.attempt((usage) => usage.read(key));
  }

  update(key: string, change: (stored: Usage | undefined) => Usage): Promise<Usage | undefined> {
    return this.inTurn(() => this.attempt((usage) => usage.update(key, change)));
  }

  private async attempt(work: (usage: RequestUsage) => Promise<Usage | undefined>) {
    // An engine that is closing must not open its store again.
    if (Date.now() < this.restsUntil || this.engine.signal.aborted) return undefined;
    const startedAt = Date.now();
    try {
      const done = this.engine.store().then(({ requestUsage }) => work(requestUsage));
      return await withTimeout(done, TIMEOUT_MS, () => new Error("The store is slow."));
    } catch {
      this.restsUntil = Date.now() + Math.max(MIN_REST_MS, REST_FACTOR * (Date.now() - startedAt));
      return undefined;
    }
  }
}
