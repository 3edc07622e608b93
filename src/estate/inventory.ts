import type { Resource } from "../catalog/resource.ts";

const FRESH_FOR_MS = 5000;

interface Entry {
  resources: Promise<Resource[]>;
  /** Unset while the request is in flight. */
  expiry?: NodeJS.Timeout;
}

/** One connection's resources by kind, kept briefly, with one request in flight for each kind. */
export class Inventory {
  private readonly entries = new Map<string, Entry>();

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
    entry.resources.then(() => {
      entry.expiry = setTimeout(forget, this.freshForMs).unref();
    }, forget);
    return entry.resources;
  }

  clear(): void {
    this.entries.clear();
  }
}
