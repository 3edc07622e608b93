const RETRY_AFTER_MS = 200;

/** Failed database writes, by name. Each must be idempotent, and is retried until it succeeds. */
export class RetryQueue {
  private readonly writes = new Map<string, () => Promise<unknown>>();

  add(name: string, write: () => Promise<unknown>): void {
    this.writes.set(name, write);
    this.retrySoon(name);
  }

  /** Retries the write with this name now, if there is one. */
  async attempt(name: string): Promise<void> {
    const write = this.writes.get(name);
    await write?.();
    if (this.writes.get(name) === write) this.writes.delete(name);
  }

  async attemptAll(): Promise<void> {
    await Promise.allSettled([...this.writes.keys()].map((name) => this.attempt(name)));
  }

  /** Tries each write once more, then drops it. */
  async close(): Promise<void> {
    await this.attemptAll();
    this.writes.clear();
  }

  private retrySoon(name: string): void {
    setTimeout(() => this.attempt(name).catch(() => this.retrySoon(name)), RETRY_AFTER_MS).unref();
  }
}
