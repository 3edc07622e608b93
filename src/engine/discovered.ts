import { setTimeout as sleep } from "node:timers/promises";
import type { Discovery } from "../catalog/provider.ts";
import { type Problem, toProblem, UpstreamProblem } from "../core/problem.ts";

const FRESH_FOR_MS = 60_000;
/** How long after it was first asked for a listing may hold up a search that spans other connections. */
const PATIENCE_MS = 3000;
/** The same where the last listing failed: a server that is down must not slow every search. */
const PATIENCE_AFTER_FAILURE_MS = 200;

interface Reading {
  discovery: Promise<Discovery>;
  startedAt: number;
  done: boolean;
}

/** The operations that a connection's upstream lists, kept for a while, with one request in flight. */
export class Discovered {
  private reading: Reading | undefined;
  private lastFailure: Problem | undefined;

  constructor(
    private readonly name: string,
    private readonly load: () => Promise<Discovery>,
  ) {}

  /** `since` is the earliest time, in milliseconds since the epoch, at which a finished listing may have begun. */
  read(since = Date.now() - FRESH_FOR_MS): Promise<Discovery> {
    return this.current(since).discovery;
  }

  /** Gives up early, and leaves the listing to arrive for a later call. */
  async readSoon(): Promise<Discovery> {
    const { discovery, startedAt, done } = this.current(Date.now() - FRESH_FOR_MS);
    if (done) return discovery;
    const patience = this.lastFailure ? PATIENCE_AFTER_FAILURE_MS : PATIENCE_MS;
    const late = sleep(Math.max(0, startedAt + patience - Date.now()), undefined, { ref: false });
    const listed = await Promise.race([discovery, late]);
    if (listed) return listed;
    throw (
      this.lastFailure ??
      new UpstreamProblem("timeout", `"${this.name}" has not listed its tools yet. Search again shortly.`)
    );
  }

  private current(since: number): Reading {
    if (this.reading && (!this.reading.done || this.reading.startedAt >= since)) return this.reading;
    const reading: Reading = { discovery: this.load(), startedAt: Date.now(), done: false };
    reading.discovery.then(
      () => {
        reading.done = true;
        this.lastFailure = undefined;
      },
      (error: unknown) => {
        this.reading = undefined;
        this.lastFailure = toProblem(error);
      },
    );
    this.reading = reading;
    return reading;
  }
}
