/**
 * Background work without timers. Jobs run when somebody looks, each at the time it was due, so a
 * chain of steps unfolds the same however late or rarely a client polls.
 */
export class Scheduler {
  #now = Date.now();
  #skipped = 0;
  #pausedAt: number | undefined;
  #timed: { due: number; job(): void }[] = [];
  #parked: { ready(): boolean; job(): void }[] = [];

  get now(): number {
    return this.#now;
  }

  after(ms: number, job: () => void): void {
    const due = this.#now + ms;
    this.#timed.splice(this.#timed.findLastIndex((other) => other.due <= due) + 1, 0, { due, job });
  }

  /** Runs the job now if it is ready, else as soon as it is seen to be. */
  when(ready: () => boolean, job: () => void): void {
    if (ready()) job();
    else this.#parked.push({ ready, job });
  }

  /** Catches up with the wall clock, after moving `skipMs` further ahead of it. */
  advance(skipMs = 0): void {
    this.#skipped += skipMs;
    const present = (this.#pausedAt ?? Date.now()) + this.#skipped;
    this.#runUntil(present);
    this.#now = Math.max(this.#now, present);
    this.#wakeParked();
    this.#runUntil(this.#now);
  }

  /** Ignores the wall clock until the returned function is called. */
  pause(): () => void {
    this.#pausedAt = Date.now();
    return () => {
      this.#pausedAt = undefined;
    };
  }

  /** Skips ahead until nothing is left but jobs that wait on a condition. */
  settle(): void {
    this.advance();
    const before = this.#now;
    this.#runUntil(Number.MAX_SAFE_INTEGER);
    this.#skipped += this.#now - before;
  }

  #runUntil(limit: number): void {
    for (let next = this.#timed[0]; next && next.due <= limit; next = this.#timed[0]) {
      this.#timed.shift();
      this.#now = Math.max(this.#now, next.due);
      next.job();
    }
  }

  #wakeParked(): void {
    for (const { ready, job } of this.#parked.splice(0)) this.when(ready, job);
  }
}
