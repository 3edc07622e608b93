import { createHash } from "node:crypto";
import { sql } from "kysely";
import type { Guard } from "./guard.ts";
import { RetryQueue } from "./retry-queue.ts";
import type { Database, SqlDialect } from "./tables.ts";

export interface Lease {
  runner: string;
  leaseUntil: number;
}

export interface LastLock extends Lease {
  /** Undefined until the lock is released. */
  endedMsAgo?: number;
}

/** Locks on providers' resources, and who held each last. Every update is a compare-and-swap. */
export class Locks {
  private readonly retryQueue = new RetryQueue();

  constructor(
    private readonly db: Database,
    private readonly dialect: SqlDialect,
    private readonly guard: Guard,
  ) {}

  async last(record: string): Promise<LastLock | undefined> {
    const query = this.db
      .selectFrom("turns")
      .select(["runner", "lease_until", sql<number | null>`${this.now()} - ended_at`.as("age")])
      .where("record", "=", keyOf(record));
    const row = await this.guard(() => query.executeTakeFirst());
    return row && { runner: row.runner, leaseUntil: row.lease_until, endedMsAgo: row.age ?? undefined };
  }

  /** False if the lock was taken or renewed since `last` was read. */
  take(record: string, { runner, leaseUntil }: Lease, last: Lease | undefined): Promise<boolean> {
    const lock = { runner, lease_until: leaseUntil, ended_at: null };
    const upsert = this.db
      .insertInto("turns")
      .values({ record: keyOf(record), ...lock })
      .onConflict((conflict) =>
        conflict
          .column("record")
          .doUpdateSet(lock)
          .where("turns.runner", "=", last?.runner ?? "")
          .where("turns.lease_until", "=", last?.leaseUntil ?? 0),
      );
    return this.guard(async () => Boolean((await upsert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows));
  }

  /** False if the lease expired and another runner has taken the lock since. */
  renew(record: string, { runner, leaseUntil }: Lease): Promise<boolean> {
    const update = this.heldBy(record, runner).set({ lease_until: leaseUntil });
    return this.guard(async () => (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0);
  }

  /** Releases a lock. Never throws: a failed release is retried, and at worst the lease expires. */
  async end(record: string, runner: string): Promise<void> {
    const end = () => this.heldBy(record, runner).set({ ended_at: this.now() }).execute();
    await end().catch(() => this.retryQueue.add(runner, end));
  }

  /** Releases a lock and deletes its row, for single-use locks whose rows would accumulate. */
  async forget(record: string, runner: string): Promise<void> {
    const row = this.db.deleteFrom("turns").where("record", "=", keyOf(record)).where("runner", "=", runner);
    await row.execute().catch(() => this.retryQueue.add(runner, () => row.execute()));
  }

  close(): Promise<void> {
    return this.retryQueue.close();
  }

  private heldBy(record: string, runner: string) {
    return this.db
      .updateTable("turns")
      .where("record", "=", keyOf(record))
      .where("runner", "=", runner)
      .where("ended_at", "is", null);
  }

  /** Uses the database's clock, since replicas' clocks differ. */
  private now() {
    return this.dialect === "postgres"
      ? sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::bigint`
      : sql.val(Date.now());
  }
}

/** Hashed, because a name can be long or contain characters that PostgreSQL rejects. */
function keyOf(record: string): string {
  return createHash("sha256").update(record).digest("base64url");
}
