import type { Guard } from "./guard.ts";
import type { Database } from "./tables.ts";

/** One call. Every text in it is redacted. */
export interface AuditEntry {
  at: number;
  caller: string;
  /** The key's name, kept after the key is revoked. */
  name?: string;
  address?: string;
  tool: string;
  /** The operation or targets. */
  subject?: string;
  outcome: string;
  reason?: string;
  change?: string;
  ms: number;
}

const FLUSH_AFTER_MS = 200;
const BATCH = 500;
const MAX_WAITING = 20_000;
const MAX_CALLERS = 50;

/** The audit log. Entries are batched, so that a read does not wait for the disk. Writes are already in the journal. */
export class Audit {
  /** The number of entries dropped because the database was unavailable for too long. */
  lost = 0;
  private readonly waiting: AuditEntry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private flushing: Promise<void> = Promise.resolve();

  constructor(
    private readonly db: Database,
    private readonly guard: Guard,
  ) {}

  record(entry: AuditEntry): void {
    if (this.waiting.length < MAX_WAITING) this.waiting.push(entry);
    else this.lost++;
    this.flushSoon();
  }

  /** Newest first. */
  async list({
    since = 0,
    name,
    limit,
  }: {
    since?: number;
    name?: string;
    limit: number;
  }): Promise<AuditEntry[]> {
    await this.flush();
    let query = this.db.selectFrom("audit").select("entry").where("at", ">=", since);
    if (name !== undefined) query = query.where("name", "=", name);
    const rows = await this.guard(() => query.orderBy("at", "desc").limit(limit).execute());
    return rows.map(({ entry }) => JSON.parse(entry));
  }

  /** The callers since a time, most recent first. */
  async callersSince(since: number): Promise<{ name: string; calls: number; lastAt: number }[]> {
    await this.flush();
    const query = this.db
      .selectFrom("audit")
      .select(({ fn }) => ["name", fn.countAll().as("calls"), fn.max("at").as("last_at")])
      .where("at", ">=", since)
      .groupBy("name")
      .orderBy("last_at", "desc")
      .limit(MAX_CALLERS);
    const rows = await this.guard(() => query.execute());
    return rows.map(({ name, calls, last_at }) => ({ name, calls: Number(calls), lastAt: last_at }));
  }

  async forgetBefore(time: number): Promise<void> {
    await this.guard(() => this.db.deleteFrom("audit").where("at", "<", time).execute());
  }

  async close(): Promise<void> {
    await this.flush();
    clearTimeout(this.timer);
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.flush();
    }, FLUSH_AFTER_MS).unref();
  }

  /** Entries that cannot be written stay queued for a retry. */
  private flush(): Promise<void> {
    this.flushing = this.flushing
      .then(async () => {
        while (this.waiting.length > 0) {
          const rows = this.waiting.slice(0, BATCH).map((entry) => ({
            at: entry.at,
            name: entry.name ?? entry.caller,
            entry: JSON.stringify(entry),
          }));
          await this.guard(() => this.db.insertInto("audit").values(rows).execute());
          this.waiting.splice(0, rows.length);
        }
      })
      .catch(() => this.flushSoon());
    return this.flushing;
  }
}
