import type { Discovery } from "../../provider-api/provider.ts";
import type { ReadTimeouts } from "./read-timeouts.ts";

const CACHE_MS = 60_000;
const SUBJECT = "its tools";

interface Load {
  discovery: Promise<Discovery>;
  startedAt: number;
  done: boolean;
}

/** A cache of the operations that a provider lists at run time. Concurrent calls share one request. */
export class DiscoveredOperations {
  private latest: Load | undefined;

  constructor(
    private readonly readTimeouts: ReadTimeouts,
    private readonly load: () => Promise<Discovery>,
  ) {}

  /** Reloads the list if it was requested before `since`, in milliseconds since the epoch. */
  read(since = Date.now() - CACHE_MS): Promise<Discovery> {
    return this.current(since).discovery;
  }

  /** Like `read`, but gives up on a slow connection. The request continues, and fills the cache for a later call. */
  readSoon(): Promise<Discovery> {
    return this.readTimeouts.wait(SUBJECT, this.read());
  }

  private current(since: number): Load {
    if (this.latest && (!this.latest.done || this.latest.startedAt >= since)) return this.latest;
    const discovery = this.readTimeouts.track(SUBJECT, this.load);
    const latest: Load = { discovery, startedAt: Date.now(), done: false };
    latest.discovery.then(
      () => {
        latest.done = true;
      },
      () => {
        this.latest = undefined;
      },
    );
    this.latest = latest;
    return latest;
  }
}
