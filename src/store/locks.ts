import { createHash } from "node:crypto";
import { sql } from "kysely";
import { Backlog } from "./backlog.ts";
import type { Guard } from "./guard.ts";
import type { Database, SqlDialect } from "./tables.ts";

export interface Lease {
  runner: string;
  leaseUntil: number;
}

export interface LastLock extends Lease {
  /** Absent until its holder has ended it. */
  endedMsAgo?: number;
}

/** Who is writing to which upstream record, and who did last. Each update states whom it expects to find. */
export class Locks {
  private readonly backlog = new Backlog();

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

  /** False if the turn was taken or renewed since `last` was read. */
  take(record: string, { runner, leaseUntil }: Lease, last: Lease | undefined): Promise<boolean> {
    const turn = { runner, lease_until: leaseUntil, ended_at: null };
    const upsert = this.db
      .insertInto("turns")
      .values({ record: keyOf(record), ...turn })
      .onConflict((conflict) =>
        conflict
          .column("record")
          .doUpdateSet(turn)
          .where("turns.runner", "=", last?.runner ?? "")
          .where("turns.lease_until", "=", last?.leaseUntil ?? 0),
      );
    return this.guard(async () => Boolean((await upsert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows));
  }

  /** False if the lease ran out and somebody else has had the turn since. */
  renew(record: string, { runner, leaseUntil }: Lease): Promise<boolean> {
    const update = this.heldBy(record, runner).set({ lease_until: leaseUntil });
    return this.guard(async () => (await update.executeTakeFirstOrThrow()).numUpdatedRows > 0);
  }

  /** Never fails: while the database is away it is tried again, and at worst the lease runs out. */
  async end(record: string, runner: string): Promise<void> {
    const end = () => this.heldBy(record, runner).set({ ended_at: this.now() }).execute();
    await end().catch(() => this.backlog.add(runner, end));
  }

  /** Ends a turn as `end` does, for a record that is used once and whose row would only pile up. */
  async forget(record: string, runner: string): Promise<void> {
    const row = this.db.deleteFrom("turns").where("record", "=", keyOf(record)).where("runner", "=", runner);
    await row.execute().catch(() => this.backlog.add(runner, () => row.execute()));
  }

  close(): Promise<void> {
    return this.backlog.close();
  }

  private heldBy(record: string, runner: string) {
    return this.db
      .updateTable("turns")
      .where("record", "=", keyOf(record))
      .where("runner", "=", runner)
      .where("ended_at", "is", null);
  }

  /** Replicas' clocks differ, so they go by the database's. */
  private now() {
    return this.dialect === "postgres"
      ? sql<number>`floor(extract(epoch from clock_timestamp()) * 1000)::bigint`
      : sql.val(Date.now());
  }
}

/** A record's name can be long, and can hold what PostgreSQL does not take. */
function keyOf(record: string): string {
  return createHash("sha256").update(record).digest("base64url");
}
