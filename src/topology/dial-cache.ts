import type { Inspection } from "../provider-api/role.ts";

const FRESH_FOR_MS = 5 * 60_000;

/** Caches the hosts that a connection's applications connect to, by ref. Each costs a request and seldom changes. */
export class DialCache {
  private readonly known = new Map<string, { inspection: Inspection; readAt: number }>();
  private clearedAt = 0;

  get(ref: string): Inspection | undefined {
    const { inspection, readAt = 0 } = this.known.get(ref) ?? {};
    return Date.now() - readAt < FRESH_FOR_MS ? inspection : undefined;
  }

  /** `readAt` is when the read began. A read that began before the last write may be stale, and is not cached. */
  keep(ref: string, inspection: Inspection, readAt: number): void {
    if (readAt > this.clearedAt) this.known.set(ref, { inspection, readAt });
  }

  clear(): void {
    this.known.clear();
    this.clearedAt = Date.now();
  }
}
