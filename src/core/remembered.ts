/**
 * Caches one value for each owner for a limited time. Concurrent callers share one lookup.
 * A value is only reused while its `premise` is the same. An error is neither cached nor shared.
 */
export class Remembered<Value> {
  private readonly entries = new WeakMap<object, { premise: string; until: number; value: Promise<Value> }>();

  constructor(private readonly ms: number) {}

  get(owner: object, load: () => Promise<Value>, premise = ""): Promise<Value> {
    const entry = this.entries.get(owner);
    if (entry?.premise !== premise || entry.until < Date.now()) return this.renew(owner, load, premise);
    return entry.value.catch(() => this.get(owner, load, premise));
  }

  async renew(owner: object, load: () => Promise<Value>, premise = ""): Promise<Value> {
    const entry = {
      premise,
      until: Date.now() + this.ms,
      value: load().catch((error: unknown) => {
        entry.until = 0;
        throw error;
      }),
    };
    this.entries.set(owner, entry);
    return entry.value;
  }
}
