import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { Problem, ProviderProblem } from "../../core/problem.ts";

/** How long a call that can do without a connection waits for it, if it answers nothing at all. */
const TIMEOUT_MS = 3000;
/** The same, if the connection is answering other requests. */
const RESPONSIVE_TIMEOUT_MS = 10_000;
/** The same, if the last attempt timed out. This is just enough to notice that the connection has recovered. */
const GRACE_MS = 250;
/** A read that fails faster than this does not shorten the wait for the next one. */
const SLOW_FAILURE_MS = 1500;

/** The call has stopped waiting, but the read continues and may still succeed. */
export class StillWaiting extends ProviderProblem {
  constructor(name: string, ms: number) {
    const seconds = Math.max(1, Math.round(ms / 1000));
    super("timeout", `"${name}" did not answer within ${seconds} s. Check that it is up.`);
  }
}

/** Times in milliseconds since the epoch. */
export interface Activity {
  answeredAt: number;
  /** When the credential was loaded. Time that a person takes to unlock a keychain does not count against the provider. */
  readyAt: number;
}

/**
 * Decides how long calls wait for one connection's shared reads. A read's subject is a resource kind or the tool list.
 * Time counts from the start of the read, so later calls do not wait for a hung connection all over again.
 */
export class ReadTimeouts {
  private readonly inFlight = new Set<{ subject: string; startedAt: number }>();
  private readonly tookMs = new Map<string, number>();
  /** The subjects whose last read timed out, with its error if it has failed since. */
  private readonly overdue = new Map<string, Problem | undefined>();

  constructor(
    private readonly name: string,
    private readonly activity: () => Activity,
  ) {}

  async track<Value>(subject: string, load: () => Promise<Value>): Promise<Value> {
    const read = { subject, startedAt: Date.now() };
    this.inFlight.add(read);
    try {
      const value = await load();
      this.tookMs.set(subject, Date.now() - read.startedAt);
      this.overdue.delete(subject);
      return value;
    } catch (error) {
      const { startedAt } = read;
      const wasSilent = Date.now() - startedAt >= SLOW_FAILURE_MS && this.activity().answeredAt < startedAt;
      if (error instanceof Problem && (wasSilent || error.reason === "timeout"))
        this.overdue.set(subject, error);
      else this.overdue.delete(subject);
      throw error;
    } finally {
      this.inFlight.delete(read);
    }
  }

  /** Waits for a read, unless the connection seems hung or `limitMs` passes. The read itself is not cancelled. */
  async wait<Value>(subject: string, work: Promise<Value>, limitMs?: number): Promise<Value> {
    const askedAt = Date.now();
    const leftMs = () =>
      Math.min(this.giveUpAt(subject, askedAt, limitMs), askedAt + (limitMs ?? Infinity)) - Date.now();
    const done = work.then((value) => ({ value }));
    // A cached value wins this race, and needs no timer.
    let outcome = await Promise.race([done, nextTick()]);
    while (!outcome && leftMs() > 0)
      outcome = await Promise.race([done, sleep(leftMs(), undefined, { ref: false })]);
    if (outcome) return outcome.value;

    const problem = this.overdue.get(subject);
    if (this.giveUpAt(subject, askedAt, limitMs) <= Date.now()) this.overdue.set(subject, problem);
    throw problem ?? new StillWaiting(this.name, Date.now() - this.startOf(subject, askedAt));
  }

  private giveUpAt(subject: string, askedAt: number, timeoutMs = TIMEOUT_MS): number {
    const { answeredAt, readyAt } = this.activity();
    const startedAt = this.startOf(subject, askedAt);
    // Allow more time for a list that has been slow before.
    const usualMs = 2 * (this.tookMs.get(subject) ?? 0);
    if (this.overdue.has(subject)) return startedAt + GRACE_MS + usualMs;
    if (answeredAt > startedAt) return startedAt + Math.max(RESPONSIVE_TIMEOUT_MS, usualMs);
    const unanswered = [...this.inFlight].map((read) => read.startedAt).filter((at) => at >= answeredAt);
    const sentAt = Math.min(readyAt, startedAt + RESPONSIVE_TIMEOUT_MS);
    return Math.max(Math.min(startedAt, ...unanswered), sentAt) + Math.max(timeoutMs, usualMs);
  }

  /** A subject without a read of its own is waiting for another, as DNS records wait for their zones. */
  private startOf(subject: string, askedAt: number): number {
    const all = [...this.inFlight];
    return (all.find((read) => read.subject === subject) ?? all[0])?.startedAt ?? askedAt;
  }
}
