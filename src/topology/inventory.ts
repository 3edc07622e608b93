import type { Resource } from "../provider-api/resource.ts";

const FRESH_FOR_MS = 5000;
/** Longer than the one-minute window for which a rate limit can block a fresh read. */
const LAST_KEPT_MS = 120_000;

interface Reading {
  resources: Resource[];
  readAt: number;
  expiry: NodeJS.Timeout;
}

interface Entry {
  resources: Promise<Resource[]>;
  /** Unset while the request is in flight. */
  expiry?: NodeJS.Timeout;
}

/** One connection's resources by kind, kept briefly, with one request in flight for each kind. */
export class Inventory {
  private readonly entries = new Map<string, Entry>();
  private readonly readings = new Map<string, Reading>();

  constructor(private readonly freshForMs = FRESH_FOR_MS) {}

  list(kind: string, load: () => Promise<Resource[]>, fresh: boolean): Promise<Resource[]> {
    const cached = this.entries.get(kind);
    if (cached && !fresh) return cached.resources;

    const entry: Entry = { resources: load() };
    const forget = () => {
      if (this.entries.get(kind) === entry) this.entries.delete(kind);
    };
    clearTimeout(cached?.expiry);
    this.entries.set(kind, entry);
    entry.resources.then((resources) => {
      this.keep(kind, resources);
      entry.expiry = setTimeout(forget, this.freshForMs).unref();
    }, forget);
    return entry.resources;
  }

  /** The latest list that was read, however old. Callers must show its age. */
  last(kind: string): Omit<Reading, "expiry"> | undefined {
    return this.readings.get(kind);
  }

  clear(): void {
    this.entries.clear();
  }

  private keep(kind: string, resources: Resource[]): void {
    clearTimeout(this.readings.get(kind)?.expiry);
    const expiry = setTimeout(() => this.readings.delete(kind), LAST_KEPT_MS).unref();
    this.readings.set(kind, { resources, readAt: Date.now(), expiry });
  }
}
