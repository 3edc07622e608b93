import { sql } from "kysely";
import type { Database, SqlDialect } from "./tables.ts";

/** The table is shared with the gateway's limits. */
const PREFIX = "upstream:";
/** `points` is a whole number, so a share is kept in billionths. */
const WHOLE = 1e9;
/** SQLite waits for a lock without yielding, and a read is not worth stalling the process for. */
const BUSY_TIMEOUT_MS = 250;
const SWEEP_EVERY_MS = 60 * 60_000;

interface Usage {
  share: number;
  until: number;
}

/** How much of each upstream's request allowance is used. Losing the last counts harms nothing, so none is synced to disk. */
export class RequestUsage {
  private sweptAt = 0;

  constructor(
    private readonly db: Database,
    private readonly dialect: SqlDialect,
  ) {}

  async read(name: string): Promise<Usage | undefined> {
    const row = await this.db
      .selectFrom("rate_limits")
      .select(["points", "expire"])
      .where("key", "=", PREFIX + name)
      .executeTakeFirst();
    return row && usageOf(row);
  }

  update(name: string, change: (stored: Usage) => Usage): Promise<Usage> {
    const key = PREFIX + name;
    return this.withoutSync(async (db) => {
      // Writing first takes the lock, on both databases, and whether or not the row was there.
      const row = await db
        .insertInto("rate_limits")
        .values({ key, points: 0, expire: 0 })
        .onConflict((conflict) => conflict.column("key").doUpdateSet({ key }))
        .returning(["points", "expire"])
        .executeTakeFirstOrThrow();
      const usage = change(usageOf(row));
      await db
        .updateTable("rate_limits")
        .set({ points: Math.round(usage.share * WHOLE), expire: Math.round(usage.until) })
        .where("key", "=", key)
        .execute();
      await this.sweep(db);
      return usage;
    });
  }

  /** Callers that bring their own tokens leave a row each. */
  private async sweep(db: Database): Promise<void> {
    const now = Date.now();
    if (now - this.sweptAt < SWEEP_EVERY_MS) return;
    this.sweptAt = now;
    await db
      .deleteFrom("rate_limits")
      .where("key", "like", `${PREFIX}%`)
      .where("expire", "<", now - SWEEP_EVERY_MS)
      .execute();
  }

  private withoutSync<Value>(work: (db: Database) => Promise<Value>): Promise<Value> {
    if (this.dialect === "postgres") {
      return this.db.transaction().execute(async (db) => {
        await sql`set local synchronous_commit = off`.execute(db);
        return work(db);
      });
    }
    // The one connection is held throughout, so no write of the journal runs under these settings.
    return this.db.connection().execute((db) =>
      // With a write-ahead log, 1 ("normal") syncs only at checkpoints, and cannot corrupt the file.
      withPragma(db, "synchronous", 1, () =>
        withPragma(db, "busy_timeout", BUSY_TIMEOUT_MS, () => db.transaction().execute(work)),
      ),
    );
  }
}

function usageOf({ points, expire }: { points: number; expire: number | null }): Usage {
  return { share: points / WHOLE, until: expire ?? 0 };
}

async function withPragma<Value>(db: Database, name: string, value: number, work: () => Promise<Value>) {
  const { rows } = await sql.raw<Record<string, number>>(`pragma ${name}`).execute(db);
  const [usual] = Object.values(rows[0] ?? {});
  await sql.raw(`pragma ${name} = ${value}`).execute(db);
  try {
    return await work();
  } finally {
    await sql.raw(`pragma ${name} = ${usual}`).execute(db);
  }
}
