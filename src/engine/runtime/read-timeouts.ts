import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Problem, ProviderProblem } from "../../core/problem.ts";

/** How long a connection may stay silent before calls that can do without it go on. */
const TIMEOUT_MS = 3000;
/** The same for a list of a connection that is answering other requests. */
const RESPONSIVE_TIMEOUT_MS = 10_000;
/** What a new attempt gets where the last one was too late: enough to notice a recovery at once. */
const GRACE_MS = 250;
/** A read that fails sooner is simply made again by the next call. */
const SLOW_FAILURE_MS = 1500;

/** The read goes on, and may yet succeed. */
export class StillWaiting extends ProviderProblem {
  constructor(name: string, ms: number) {
    const seconds = Math.max(1, Math.round(ms / 1000));
    super("timeout", `"${name}" did not answer within ${seconds} s. Check that it is up.`);
  }
}

/** Times in milliseconds since the epoch. */
export interface SignsOfLife {
  answeredAt: number;
  /** When its credential was at hand. A person who unlocks a keychain is no silent upstream. */
  readyAt: number;
}

/**
 * Decides how long calls wait for one connection's shared reads, which go by subject: a kind, or its tools.
 * Time runs from a read's start, so calls that come later do not pay for the same silence again.
 */
export class ReadTimeouts {
  private readonly underWay = new Set<{ subject: string; startedAt: number }>();
  private readonly tookMs = new Map<string, number>();
  /** The subjects that were last too late, with the fault if the read has ended in one. */
  private readonly overdue = new Map<string, Problem | undefined>();

  constructor(
    private readonly name: string,
    private readonly signs: () => SignsOfLife,
  ) {}

  async track<Value>(subject: string, load: () => Promise<Value>): Promise<Value> {
    const read = { subject, startedAt: Date.now() };
    this.underWay.add(read);
    try {
      const value = await load();
      this.tookMs.set(subject, Date.now() - read.startedAt);
      this.overdue.delete(subject);
      return value;
    } catch (error) {
      const { startedAt } = read;
      const wasSilent = Date.now() - startedAt >= SLOW_FAILURE_MS && this.signs().answeredAt < startedAt;
      if (error instanceof Problem && (wasSilent || error.reason === "timeout"))
        this.overdue.set(subject, error);
      else this.overdue.delete(subject);
      throw error;
    } finally {
      this.underWay.delete(read);
    }
  }

  /** Gives up on a silent connection, and leaves the read to arrive for a later call. `limitMs` holds even for a slow one. */
  async wait<Value>(subject: string, work: Promise<Value>, limitMs?: number): Promise<Value> {
    const askedAt = Date.now();
    const leftMs = () =>
      Math.min(this.giveUpAt(subject, askedAt, limitMs), askedAt + (limitMs ?? Infinity)) - Date.now();
    const done = work.then((value) => ({ value }));
    // What is cached wins against this, and needs no timer.
    let outcome = await Promise.race([done, nextTurn()]);
    while (!outcome && leftMs() > 0)
      outcome = await Promise.race([done, sleep(leftMs(), undefined, { ref: false })]);
    if (outcome) return outcome.value;

    const fault = this.overdue.get(subject);
    if (this.giveUpAt(subject, askedAt, limitMs) <= Date.now()) this.overdue.set(subject, fault);
    throw fault ?? new StillWaiting(this.name, Date.now() - this.startOf(subject, askedAt));
  }

  private giveUpAt(subject: string, askedAt: number, timeoutMs = TIMEOUT_MS): number {
    const { answeredAt, readyAt } = this.signs();
    const startedAt = this.startOf(subject, askedAt);
    // What was slow before is slow, not dead.
    const usualMs = 2 * (this.tookMs.get(subject) ?? 0);
    if (this.overdue.has(subject)) return startedAt + GRACE_MS + usualMs;
    if (answeredAt > startedAt) return startedAt + Math.max(RESPONSIVE_TIMEOUT_MS, usualMs);
    const unanswered = [...this.underWay].map((read) => read.startedAt).filter((at) => at >= answeredAt);
    const sentAt = Math.min(readyAt, startedAt + RESPONSIVE_TIMEOUT_MS);
    return Math.max(Math.min(startedAt, ...unanswered), sentAt) + Math.max(timeoutMs, usualMs);
  }

  /** A subject with no read of its own is waiting for another's, as records do for their zones. */
  private startOf(subject: string, askedAt: number): number {
    const all = [...this.underWay];
    return (all.find((read) => read.subject === subject) ?? all[0])?.startedAt ?? askedAt;
  }
}
