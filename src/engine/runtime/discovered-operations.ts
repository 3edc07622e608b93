import type { Discovery } from "../../provider-api/provider.ts";
import type { ReadTimeouts } from "./read-timeouts.ts";

const FRESH_FOR_MS = 60_000;
const SUBJECT = "its tools";

interface Reading {
  discovery: Promise<Discovery>;
  startedAt: number;
  done: boolean;
}

/** The operations that a connection's upstream lists, kept for a while, with one request in flight. */
export class DiscoveredOperations {
  private reading: Reading | undefined;

  constructor(
    private readonly readTimeouts: ReadTimeouts,
    private readonly load: () => Promise<Discovery>,
  ) {}

  /** `since` is the earliest time, in milliseconds since the epoch, at which a finished listing may have begun. */
  read(since = Date.now() - FRESH_FOR_MS): Promise<Discovery> {
    return this.current(since).discovery;
  }

  /** Gives up early, and leaves the listing to arrive for a later call. */
  readSoon(): Promise<Discovery> {
    return this.readTimeouts.wait(SUBJECT, this.read());
  }

  private current(since: number): Reading {
    if (this.reading && (!this.reading.done || this.reading.startedAt >= since)) return this.reading;
    const discovery = this.readTimeouts.track(SUBJECT, this.load);
    const reading: Reading = { discovery, startedAt: Date.now(), done: false };
    reading.discovery.then(
      () => {
        reading.done = true;
      },
      () => {
        this.reading = undefined;
      },
    );
    this.reading = reading;
    return reading;
  }
}
