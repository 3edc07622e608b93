import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import type { SharedUsage } from "../../transport/meter.ts";
import type { Usage } from "../../transport/rate-limit.ts";
import type { Engine } from "./engine.ts";
import { OptionalStore } from "./optional-store.ts";

/** After a failure the store is left alone for this many times as long as the failed attempt took. */
const PAUSE_FACTOR = 15;
const MIN_PAUSE_MS = 1000;

/** Shares a connection's request counts between processes. While the store fails or is slow, each counts its own. */
export class StoredUsage implements SharedUsage {
  /** Parallel updates of one row would block each other, and hold database connections that the journal needs. */
  private readonly oneAtATime = pLimit(1);
  private readonly store: OptionalStore;

  constructor(private readonly engine: Engine) {
    this.store = new OptionalStore(engine, (failedAfterMs) =>
      Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * failedAfterMs),
    );
  }

  async read(key: string): Promise<Usage | undefined> {
    const { databaseUrl, dataDir } = this.engine.config;
    // Do not create a store only to find it empty.
    if (!databaseUrl && !existsSync(join(dataDir, "journal.db"))) return undefined;
    return this.store.attempt(({ requestUsage }) => requestUsage.read(key));
  }

  update(key: string, change: (stored: Usage | undefined) => Usage): Promise<Usage | undefined> {
    return this.oneAtATime(() => this.store.attempt(({ requestUsage }) => requestUsage.update(key, change)));
  }
}
